import type { DataType, Schema, Slot } from '../../types/data-type.js';
import { isUnreadable } from '../../types/unreadable.js';
import { ANY_JSON } from '../calls/nested.js';
import { argumentsOf, expressionKey, mapArguments } from './expressions.js';
import { isJsonParse, parsesJson } from './json-calls.js';
import type { BoundExpression } from './plan.js';

/**
 * How much of a value is looked at: all of it, or its shape and some of its parts. The shape is whether it is null and,
 * of a list or a map, how long it is. A struct's parts go by their names, and a variant's by its object's keys.
 */
export type Usage = 'whole' | ReadonlyMap<string, Usage>;

/** The usage of each column by its name, and of each variant that is parsed from JSON by its `parseKey`. */
export type ColumnUsage = Map<string, Usage>;

export const SHAPE: Usage = new Map();

// The parts of lists and maps. A list's items count as values.
const KEYS = 'keys';
const VALUES = 'values';

/** Adds to `columns` what an expression looks at when that much of its result is used. */
export function noteUsage(columns: ColumnUsage, expression: BoundExpression, wanted: Usage): void {
  // Even the shape of a variant is in its value.
  const usage = expression.type.kind === 'variant' && wanted !== 'whole' && wanted.size === 0 ? 'whole' : wanted;
  switch (expression.op) {
    case 'column':
      columns.set(expression.name, unite(columns.get(expression.name), usage));
      break;
    case 'field':
      noteUsage(columns, expression.args[0], new Map([[expression.name, usage]]));
      break;
    case 'get': {
      const [input, key] = expression.args;
      const entries = new Map<string, Usage>().set(KEYS, 'whole').set(VALUES, usage);
      noteUsage(columns, input, input.type.kind === 'variant' ? 'whole' : entries);
      noteUsage(columns, key, 'whole');
      break;
    }
    case 'size':
    case 'isNull':
      noteUsage(columns, expression.args[0], SHAPE);
      break;
    default:
      if (parsesVariant(expression)) columns.set(parseKey(expression), unite(columns.get(parseKey(expression)), usage));
      for (const argument of argumentsOf(expression)) noteUsage(columns, argument, 'whole');
  }
}

/** A value that no variant holds makes all of a `tryParseJson` null, whatever its key, so that must look at every key. */
function parsesVariant(node: BoundExpression): boolean {
  return isJsonParse(node) && node.fn === 'parseJson' && node.type.kind === 'variant';
}

function parseKey(node: BoundExpression): string {
  return `\0${expressionKey(node)}`;
}

/** The expression, making of each JSON text no more of a variant than is `used`. Equal calls stay equal. */
export function narrowParsing(expression: BoundExpression, used: ColumnUsage): BoundExpression {
  if (!parsesJson(expression)) return expression;
  const node = mapArguments(expression, (argument) => narrowParsing(argument, used));
  const usage = parsesVariant(expression) ? used.get(parseKey(expression)) : undefined;
  if (usage === undefined || usage === 'whole' || node.op !== 'call') return node;
  return { ...node, options: { into: narrow(node.options.into ?? ANY_JSON, usage) } };
}

/** The usage that covers both. */
export function unite(left: Usage | undefined, right: Usage): Usage {
  if (left === undefined) return right;
  if (left === 'whole' || right === 'whole') return 'whole';
  const parts = new Map(left);
  for (const [name, usage] of right) parts.set(name, unite(parts.get(name), usage));
  return parts;
}

/** The slot with no more in its type than the usage needs. */
export function narrow<Narrowed extends Slot>(slot: Narrowed, usage: Usage = SHAPE): Narrowed {
  return { ...slot, type: narrowType(slot.type, usage) };
}

function narrowType(type: DataType, usage: Usage = SHAPE): DataType {
  if (usage === 'whole') return type;
  switch (type.kind) {
    case 'struct': {
      const used = usage.size > 0 ? type.fields.filter(({ name }) => usage.has(name)) : cheapest(type.fields);
      return { ...type, fields: used.map((field) => narrow(field, usage.get(field.name))) };
    }
    case 'list':
      return { ...type, item: narrow(type.item, usage.get(VALUES)) };
    case 'map':
      return { ...type, key: narrowType(type.key, usage.get(KEYS)), value: narrow(type.value, usage.get(VALUES)) };
    case 'variant':
      return usage.size > 0 ? { ...type, paths: pathsOf(usage) } : type;
    default:
      return type;
  }
}

/** The usage with a field chosen for each struct of which only the shape is used, so that no wider usage drops it. */
export function pin(type: DataType, usage: Usage = SHAPE): Usage {
  if (usage === 'whole') return usage;
  const pinned = (name: string, part: DataType): [string, Usage] => [name, pin(part, usage.get(name))];
  const narrowed = narrowType(type, usage);
  switch (narrowed.kind) {
    case 'struct':
      return new Map(narrowed.fields.map(({ name, type }) => pinned(name, type)));
    case 'list':
      return new Map([pinned(VALUES, narrowed.item.type)]);
    case 'map':
      return new Map([pinned(KEYS, narrowed.key), pinned(VALUES, narrowed.value.type)]);
    default:
      return usage;
  }
}

function pathsOf(usage: Usage): string[][] {
  if (usage === 'whole') return [[]];
  return [...usage].flatMap(([key, inner]) => pathsOf(inner).map((path) => [key, ...path]));
}

/** Parquet keeps a struct's shape in each of its leaves, so one must be read. This is the field to read, if any. */
function cheapest(fields: Schema): Schema {
  const costs = fields.map(({ type }) => costOfShape(type));
  const least = costs.reduce((first, second) => Math.min(first, second), Infinity);
  return fields.filter((_, position) => costs[position] === least).slice(0, 1);
}

/** Guesses at the bytes that a row takes, which only have to rank the fields of a struct. */
const BYTES = { bool: 1, number: 8, text: 32, variant: 128 };
const ITEMS_PER_LIST = 8;

function costOfShape(type: DataType): number {
  if (isUnreadable(type)) return Infinity;
  switch (type.kind) {
    case 'null':
      // It is not read at all, which would leave the choice of a leaf to chance.
      return Infinity;
    case 'bool':
    case 'variant':
      return BYTES[type.kind];
    case 'string':
    case 'binary':
      return BYTES.text;
    case 'list':
      return ITEMS_PER_LIST * costOfShape(type.item.type);
    case 'map':
      return ITEMS_PER_LIST * (costOfShape(type.key) + costOfShape(type.value.type));
    case 'struct':
      return type.fields.reduce((least, field) => Math.min(least, costOfShape(field.type)), Infinity);
    default:
      return BYTES.number;
  }
}
