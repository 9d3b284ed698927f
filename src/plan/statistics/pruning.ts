import { resolutionOf } from '../../types/casts.js';
import type { DataType } from '../../types/data-type.js';
import { compare } from '../bound/conditions.js';
import { constant, MIRRORED } from '../bound/expressions.js';
import type { BoundExpression, Comparison } from '../bound/plan.js';
import { asPrefixed, asRising } from '../functions/ranges.js';
import { floatText } from '../literals/literals.js';
import { type Ascending, isLong, type LongList } from '../literals/long-list.js';
import type { Scalar } from '../literals/scalars.js';
import { columnPathOf } from './column-paths.js';

/** A value that can be ordered: a stored integer (a bool is 0 or 1), a float, or bytes. */
export type Ordered = bigint | number | Uint8Array;

/** What is known of a column over some rows. Whatever is not known must be left possible. */
export interface ColumnBounds {
  /** Bounds of the values other than NaN. They need not be values themselves. */
  readonly min?: Ordered | undefined;
  readonly max?: Ordered | undefined;
  readonly mayBeNull: boolean;
  readonly mayHaveValue: boolean;
  readonly mayBeNaN: boolean;
  /** A further test, such as a bloom filter's. */
  readonly mayEqual?: ((value: Ordered) => boolean) | undefined;
}

/** The bounds of a column, or of the field that `fields` lead to through its structs. */
export type BoundsLookup = (column: string, fields: readonly string[]) => ColumnBounds | undefined;

interface Outcomes {
  readonly canBeTrue: boolean;
  readonly canBeFalse: boolean;
}

const ANYTHING: Outcomes = { canBeTrue: true, canBeFalse: true };
const ONLY_NULL: Outcomes = { canBeTrue: false, canBeFalse: false };

/** The kinds of literal that `toOrdered` cannot express. */
const WITHOUT_BOUNDS: ReadonlySet<DataType['kind']> = new Set(['interval', 'variant', 'list', 'map', 'struct']);

export function toOrdered(scalar: NonNullable<Scalar>, type: DataType): Ordered {
  if (typeof scalar === 'boolean') return BigInt(scalar);
  if (type.kind === 'float') return Number(scalar);
  if (type.kind === 'string') return Buffer.from(scalar);
  return type.kind === 'binary' || type.kind === 'uuid' ? Buffer.from(scalar, 'hex') : BigInt(scalar);
}

/** The inverse of `toOrdered`. */
export function fromOrdered(value: Ordered, type: DataType): NonNullable<Scalar> {
  if (typeof value === 'object') return Buffer.from(value).toString(type.kind === 'string' ? 'utf8' : 'hex');
  if (typeof value === 'number') return floatText(value);
  return type.kind === 'bool' ? value !== 0n : String(value);
}

/** A stored value as the type that it is read as, which holds it exactly if the row is readable at all. */
export function convertOrdered(value: Ordered, from: DataType, to: DataType): Ordered {
  if (typeof value !== 'bigint') return value;
  if (to.kind === 'float') return Number(value);
  const [source, target] = [resolutionOf(from), resolutionOf(to)];
  return (value * target.numerator * source.denominator) / (target.denominator * source.numerator);
}

/** The bounds of a column that has one value throughout. */
export function boundsOfConstant(scalar: Scalar, type: DataType): ColumnBounds {
  if (scalar === null) return { mayBeNull: true, mayHaveValue: false, mayBeNaN: false };
  const value = toOrdered(scalar, type);
  if (Number.isNaN(value)) return { mayBeNull: false, mayHaveValue: true, mayBeNaN: true };
  return { min: value, max: value, mayBeNull: false, mayHaveValue: true, mayBeNaN: false };
}

/** False only if no row that fits the bounds can pass the condition. */
export function mayMatch(condition: BoundExpression, boundsOf: BoundsLookup): boolean {
  return outcomesOf(condition, boundsOf).canBeTrue;
}

/** False only if no row that fits the bounds can fail the condition, other than by being null. */
export function mayDiffer(condition: BoundExpression, boundsOf: BoundsLookup): boolean {
  return outcomesOf(condition, boundsOf).canBeFalse;
}

/** Whether every row that fits the bounds passes a condition. It answers only for a comparison of a column. */
export function allMatch(condition: BoundExpression, boundsOf: BoundsLookup): boolean {
  if (condition.op !== 'compare' || condition.args[0].op !== 'column') return false;
  const { canBeTrue, canBeFalse } = outcomesOf(condition, boundsOf);
  return canBeTrue && !canBeFalse && boundsOf(condition.args[0].name, [])?.mayBeNull === false;
}

export function compareOrdered(left: Ordered, right: Ordered): number {
  if (typeof left === 'object' || typeof right === 'object')
    return Buffer.compare(left as Uint8Array, right as Uint8Array);
  return left < right ? -1 : Number(left > right);
}

function negate({ canBeTrue, canBeFalse }: Outcomes): Outcomes {
  return { canBeTrue: canBeFalse, canBeFalse: canBeTrue };
}

function boundsOfLeaf(operand: BoundExpression, boundsOf: BoundsLookup): ColumnBounds | undefined {
  if (operand.op === 'column') return boundsOf(operand.name, []);
  if (operand.op === 'literal')
    return WITHOUT_BOUNDS.has(operand.type.kind) ? undefined : boundsOfConstant(operand.value, operand.type);
  const rising = asRising(operand);
  if (rising) {
    const input = boundsOfLeaf(rising.input, boundsOf);
    const mapped = (bound: Ordered | undefined, side: -1 | 1) =>
      typeof bound === 'bigint' ? rising.bound(bound, side) : undefined;
    return input && { ...input, min: mapped(input.min, -1), max: mapped(input.max, 1), mayEqual: undefined };
  }
  const path = columnPathOf(operand);
  const bounds = path && boundsOf(path.column, path.fields);
  // A field is null wherever its struct is, and writers disagree on whether to count that.
  return bounds && path.fields.length > 0 && operand.nullable ? { ...bounds, mayBeNull: true } : bounds;
}

/** How a value can stand to another, as bits, and which of those pass each comparison. */
const [BELOW, EQUAL, ABOVE] = [1, 2, 4];
const PASSING = { eq: EQUAL, neq: BELOW | ABOVE, lt: BELOW, lte: BELOW | EQUAL, gt: ABOVE, gte: ABOVE | EQUAL };

function compareOutcomes(
  how: Comparison,
  { min, max, mayHaveValue, mayBeNaN, mayEqual }: ColumnBounds,
  value: Ordered,
): Outcomes {
  if (!mayHaveValue) return ONLY_NULL;
  // NaN is greater than every other value, and bounds say nothing of it.
  const isNaNValue = Number.isNaN(value);
  const low = min === undefined ? -1 : compareOrdered(min, value);
  const high = max === undefined ? 1 : compareOrdered(max, value);
  const below = isNaNValue || low < 0;
  const above = !isNaNValue && (mayBeNaN || high > 0);
  const equal = isNaNValue ? mayBeNaN : low <= 0 && high >= 0 && (mayEqual?.(value) ?? true);
  const possible = (below ? BELOW : 0) | (equal ? EQUAL : 0) | (above ? ABOVE : 0);
  return { canBeTrue: (possible & PASSING[how]) !== 0, canBeFalse: (possible & ~PASSING[how]) !== 0 };
}

/** The values of an `isIn` that have an order, and whether NaN and null are listed beside them. */
interface Listed {
  readonly ascending: Ascending<Ordered>;
  readonly hasNaN: boolean;
  readonly hasNull: boolean;
}

/** With more listed values than this within its bounds, a row group is read sooner than each of them is looked for. */
const MOST_SOUGHT = 4096;

const listed = new WeakMap<object, Listed>();

/** Undefined for a long list that is not stored. */
function listedIn(scalars: readonly Scalar[] | LongList, type: DataType): Listed | undefined {
  if (!isLong(scalars)) {
    const values = scalars.flatMap((scalar) => (scalar === null ? [] : [toOrdered(scalar, type)]));
    const ascending = values.filter((value) => !Number.isNaN(value)).sort(compareOrdered);
    return { ascending, hasNaN: ascending.length < values.length, hasNull: values.length < scalars.length };
  }
  const stored = scalars.ascending;
  if (!stored) return undefined;
  const at = (index: number): Ordered => toOrdered(stored.at(index)!, type);
  const length = countBefore({ length: stored.length, at }, Number.isNaN);
  return { ascending: { length, at }, hasNaN: length < stored.length, hasNull: scalars.hasNull };
}

/** How many of some ascending values come before the first that `isPast`. */
function countBefore(values: Ascending<Ordered>, isPast: (value: Ordered) => boolean): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(values.at(middle)!)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A list may be long and is put to every page, so only the values within the bounds are looked at. */
function listOutcomes(bounds: ColumnBounds, scalars: readonly Scalar[] | LongList, type: DataType): Outcomes {
  if (!bounds.mayHaveValue) return ONLY_NULL;
  const list = listed.get(scalars) ?? listedIn(scalars, type);
  if (!list) return ANYTHING;
  listed.set(scalars, list);
  const { ascending, hasNaN, hasNull } = list;
  const { min, max } = bounds;
  const equals = (value: Ordered): Outcomes => compareOutcomes('eq', bounds, value);
  const first = min === undefined ? 0 : countBefore(ascending, (value) => compareOrdered(value, min) >= 0);
  const end = max === undefined ? ascending.length : countBefore(ascending, (value) => compareOrdered(value, max) > 0);
  let canBeTrue = end - first > MOST_SOUGHT || (hasNaN && equals(Number.NaN).canBeTrue);
  for (let at = first; at < end && !canBeTrue; at++) canBeTrue = equals(ascending.at(at)!).canBeTrue;
  // Only a column with one value can be known to be in the list, and that value is the first within its bounds.
  return { canBeTrue, canBeFalse: !hasNull && (first >= end || equals(ascending.at(first)!).canBeFalse) };
}

function outcomesOf(node: BoundExpression, boundsOf: BoundsLookup): Outcomes {
  switch (node.op) {
    case 'literal':
      return { canBeTrue: node.value === true, canBeFalse: node.value === false };
    case 'not':
      return negate(outcomesOf(node.args[0], boundsOf));
    case 'and':
    case 'or': {
      const parts = node.args
        .map((arg) => outcomesOf(arg, boundsOf))
        .map((part) => (node.op === 'or' ? negate(part) : part));
      const all = {
        canBeTrue: parts.every((part) => part.canBeTrue),
        canBeFalse: parts.some((part) => part.canBeFalse),
      };
      return node.op === 'or' ? negate(all) : all;
    }
    case 'column':
    case 'field': {
      const bounds = boundsOfLeaf(node, boundsOf);
      return bounds ? compareOutcomes('eq', bounds, 1n) : ANYTHING;
    }
    case 'isNull': {
      const bounds = boundsOfLeaf(node.args[0], boundsOf);
      return bounds ? { canBeTrue: bounds.mayBeNull, canBeFalse: bounds.mayHaveValue } : ANYTHING;
    }
    case 'isIn': {
      const bounds = boundsOfLeaf(node.args[0], boundsOf);
      return bounds ? listOutcomes(bounds, node.values, node.args[0].type) : ANYTHING;
    }
    case 'compare': {
      const mirror = node.args[0].op === 'literal';
      const literal = node.args[mirror ? 0 : 1];
      if (literal.op !== 'literal') return ANYTHING;
      if (literal.value === null) return ONLY_NULL;
      const bounds = boundsOfLeaf(node.args[mirror ? 1 : 0], boundsOf);
      const how = mirror ? MIRRORED[node.how] : node.how;
      return bounds ? compareOutcomes(how, bounds, toOrdered(literal.value, literal.type)) : ANYTHING;
    }
    case 'call': {
      const range = asPrefixed(node);
      const bounds = range && boundsOfLeaf(range.input, boundsOf);
      if (!bounds) return ANYTHING;
      const ends = [compareOutcomes('gte', bounds, range.from), compareOutcomes('lt', bounds, range.before)];
      return {
        canBeTrue: ends.every((end) => end.canBeTrue),
        canBeFalse: !range.isExact || ends.some((end) => end.canBeFalse),
      };
    }
    default:
      return ANYTHING;
  }
}

/** The conditions that statistics and indexes can use in place of a join's key bitmap. Others stay as they are. */
export function forPruning(condition: BoundExpression): BoundExpression[] {
  if (condition.op !== 'mayJoin') return [condition];
  const { args, type } = condition;
  const { known } = condition.keys!;
  if ('values' in known) return [{ op: 'isIn', args: [args[0]], values: known.values, type, nullable: true }];
  const bounds = Object.entries(known) as [Comparison, Scalar][];
  return bounds.map(([how, value]) => compare(how, args[0], constant(value, args[0].type)));
}
