import { describeValue, invalidPlan, isPlainObject, suggest } from '../errors/messages.js';
import { locate, quote } from '../errors/spillway-error.js';
import {
  BINARY,
  BOOL,
  DATE,
  type DataType,
  decimal,
  type Field,
  INTEGER,
  MAX_PRECISION,
  NULL,
  type Schema,
  type Slot,
  STRING,
  TIMESTAMP,
  type TimeUnit,
  typeName,
  VARIANT,
} from './data-type.js';

const SIMPLE_TYPES: readonly DataType[] = [
  BOOL,
  STRING,
  INTEGER,
  DATE,
  TIMESTAMP,
  ...([64, 32, 16] as const).map((bits) => ({ kind: 'float', bits }) as const),
  ...[true, false].flatMap((signed) =>
    ([32, 64, 16, 8] as const).map((bits) => ({ kind: 'int', bits, signed }) as const),
  ),
  BINARY,
  { kind: 'uuid' },
  { kind: 'time', unit: 'us' },
  { kind: 'interval' },
  VARIANT,
  NULL,
];
const BY_NAME = new Map(SIMPLE_TYPES.map((type) => [typeName(type), type]));

/** What other systems call our types. These are not accepted, but make for a better message. */
const FOREIGN_NAMES = new Map([
  ['boolean', 'bool'],
  ['int', 'int32'],
  ['bigint', 'int64'],
  ['number', 'float64'],
  ['double', 'float64'],
  ['text', 'string'],
  ['varchar', 'string'],
  ['utf8', 'string'],
  ['datetime', 'timestamp'],
]);

/** A struct's field: a word or a JSON string, a colon, and a type. */
const FIELD = /^(?:(\w+)|("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")) *: *(.+)$/su;
const NESTED_ADVICE = 'Write "list<string>", "map<string, int32>" or "struct<id: int64, name: string>".';

/** Types are walked by recursion, and a schema that contains itself would never end. */
export const MAX_DEPTH = 100;

/**
 * The type with this name: the inverse of `typeName`.
 *
 * @example
 * parseType('decimal(12,2)'); // { kind: 'decimal', precision: 12, scale: 2 }
 */
export function parseType(name: string, depth = 0): DataType {
  if (typeof name !== 'string') throw invalidPlan(`A type is a name such as "int32", not ${describeValue(name)}.`);
  const simple = BY_NAME.get(name);
  if (simple) return simple;
  if (name.startsWith('decimal')) return parseDecimal(name);
  const nested = /^(list|map|struct)<(.*)>$/s.exec(name);
  if (nested) return parseNested(name, nested[1]!, splitParts(nested[2]!), deeper(depth));

  const time = /^time\((ms|us|ns)\)$/.exec(name);
  if (time) return { kind: 'time', unit: time[1] as TimeUnit };
  const timestamp = /^timestamp\((ms|us|ns)(?:, *(.+))?\)$/.exec(name);
  if (timestamp) {
    const [, unit, zone = 'UTC'] = timestamp;
    return { kind: 'timestamp', unit: unit as TimeUnit, zone: zone === 'local' ? null : zone };
  }
  throw invalidPlan(`No type ${quote(name)}. ${adviceFor(name)}`);
}

function deeper(depth: number): number {
  if (depth < MAX_DEPTH) return depth + 1;
  throw invalidPlan(`A type is nested more than ${MAX_DEPTH} deep.`);
}

/** Splits at the commas that are outside all brackets and quotes. */
function splitParts(text: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"|./gs)) {
    if (token === '<' || token === '(') depth++;
    if (token === '>' || token === ')') depth--;
    if (token === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += token;
  }
  return parts.map((part) => part.trim());
}

function parseNested(name: string, kind: string, parts: readonly string[], depth: number): DataType {
  const slot = (part: string): Slot => ({ type: parseType(part, depth), nullable: true });
  if (kind === 'list' && parts.length === 1) return { kind, item: slot(parts[0]!) };
  if (kind === 'map' && parts.length === 2) return { kind, key: slot(parts[0]!).type, value: slot(parts[1]!) };
  const matches = parts.map((part) => FIELD.exec(part));
  if (kind !== 'struct' || !matches.every((match) => match !== null)) {
    throw invalidPlan(`No type ${quote(name)}. ${NESTED_ADVICE}`);
  }
  const fields = matches.map(
    ([, word, quoted, type]): Field => ({ name: word ?? JSON.parse(quoted!), ...slot(type!) }),
  );
  if (new Set(fields.map((field) => field.name)).size === fields.length) return { kind, fields };
  throw invalidPlan(`No type ${quote(name)}. The fields of a struct need different names.`);
}

function adviceFor(name: string): string {
  if (/^(list|array|map|struct)\b/i.test(name)) return NESTED_ADVICE;
  if (/^time(stamp)?\(/.test(name)) return 'The unit is ms, us or ns, as in "time(ms)" or "timestamp(ns,local)".';
  return suggest(FOREIGN_NAMES.get(name.toLowerCase()) ?? name, ['decimal(p,s)', ...BY_NAME.keys()]);
}

function parseDecimal(name: string): DataType {
  const match = /^decimal\( *(\d+) *, *(\d+) *\)$/.exec(name);
  const precision = Number(match?.[1]);
  const scale = Number(match?.[2]);
  if (precision >= 1 && precision <= MAX_PRECISION && scale <= precision) return decimal(precision, scale);
  throw invalidPlan(
    `No type ${quote(name)}. Write decimal(p,s), with p digits in all (1 to ${MAX_PRECISION}) and s of them after the point.`,
  );
}

/**
 * The schema that a plain object describes. An array of one type is a list, and an object is a struct. A trailing `!`
 * declares a column, an item or a field not null.
 *
 * @example
 * parseSchema({ id: 'int64!', price: 'decimal(12,2)', tags: ['string'], user: { name: 'string' } });
 */
export function parseSchema(columns: unknown): Schema {
  if (!isPlainObject(columns)) {
    throw invalidPlan(`A schema is an object such as { id: 'int64' }, not ${describeValue(columns)}.`);
  }
  const schema = parseFields(columns, 0, (name) => `Column ${quote(name)} of the schema`);
  if (schema.length === 0) throw invalidPlan('A schema needs at least one column. Leave it out to read them all.');
  return schema;
}

function parseFields(fields: object, depth: number, placeOf: (name: string) => string): Schema {
  return Object.entries(fields).map(([name, description]) => {
    try {
      return { name, ...parseSlot(description, depth) };
    } catch (error) {
      throw locate(error, placeOf(name));
    }
  });
}

/** The type of one column of a plain schema, and whether it may be null. */
export function parseSlot(description: unknown, depth = 0): Slot {
  if (Array.isArray(description)) {
    if (description.length !== 1) throw invalidPlan("A list is an array of one type, such as ['string'].");
    return { type: { kind: 'list', item: parseSlot(description[0], deeper(depth)) }, nullable: true };
  }
  if (isPlainObject(description)) {
    const fields = parseFields(description, deeper(depth), (name) => `field ${quote(name)}`);
    if (fields.length === 0) throw invalidPlan("A struct needs at least one field, as in { name: 'string' }.");
    return { type: { kind: 'struct', fields }, nullable: true };
  }
  const required = typeof description === 'string' && description.endsWith('!');
  return { type: parseType(required ? description.slice(0, -1) : (description as string), depth), nullable: !required };
}
