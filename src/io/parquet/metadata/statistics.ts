import { validRange } from '../../../compute/column/value-ranges.js';
import { type ColumnBounds, compareOrdered, convertOrdered, type Ordered } from '../../../plan/statistics/pruning.js';
import type { DataType } from '../../../types/data-type.js';
import { ColumnOrder, DICTIONARY_ENCODINGS, Physical } from '../format.js';
import type { FileMetadata, RowGroup } from './metadata.js';
import type { Leaf } from './schema.js';
import { storedWidth } from './stored-values.js';
import { isSigned, type StatisticsScope } from './writer-quirks.js';

/** What a file says of some rows of one leaf. Anything may be missing. */
export interface Statistics {
  readonly of: StatisticsScope;
  readonly min: Buffer | undefined;
  readonly max: Buffer | undefined;
  readonly nullCount: number | undefined;
  readonly nanCount: number | undefined;
  readonly rows: number;
}

function halfToNumber(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? Number.NaN : sign * Infinity;
  return sign * (fraction + (exponent && 1024)) * 2 ** ((exponent || 1) - 25);
}

/** A bound as a value of the leaf's type, unless it is malformed. */
function decodeBound(leaf: Leaf, bytes: Buffer): Ordered | undefined {
  const { physical, type } = leaf;
  const { length } = bytes;
  if (physical >= Physical.BYTE_ARRAY && type.kind !== 'decimal' && type.kind !== 'float') return bytes;
  if (length === 0 || (physical !== Physical.BYTE_ARRAY && length !== (storedWidth(leaf) || 1))) return undefined;
  if (type.kind === 'float') {
    if (length === 2) return halfToNumber(bytes.readUInt16LE());
    return length === 4 ? bytes.readFloatLE() : bytes.readDoubleLE();
  }
  const isUnsigned = type.kind === 'int' && !type.signed;
  if (physical === Physical.INT32) return BigInt(isUnsigned ? bytes.readUInt32LE() : bytes.readInt32LE());
  if (physical === Physical.INT64) return isUnsigned ? bytes.readBigUInt64LE() : bytes.readBigInt64LE();
  const bits = BigInt(`0x${(physical >= Physical.BYTE_ARRAY ? bytes : Buffer.from(bytes).reverse()).toString('hex')}`);
  return isUnsigned ? bits : BigInt.asIntN(8 * length, bits);
}

/** Up to here, a float64 holds every integer. */
const LAST_EXACT_FLOAT = 2n ** 53n;

/** Whether an integer may be one that a float64 does not hold. */
function mayRound(value: Ordered | undefined): boolean {
  return typeof value === 'bigint' && (value > LAST_EXACT_FLOAT || value < -LAST_EXACT_FLOAT);
}

/** Whether the file defines the order of its newer bounds, which page indexes share. */
export function hasOrder({ orders }: FileMetadata, { index, type }: Leaf): boolean {
  const order = orders[index];
  return order === ColumnOrder.TYPE_ORDER || (order === ColumnOrder.IEEE_754_TOTAL_ORDER && type.kind === 'float');
}

/** The bounds as values of the leaf's type, where its writer can be trusted with them. */
function trustedBounds({ quirks }: FileMetadata, leaf: Leaf, { of, min, max }: Statistics): (Ordered | undefined)[] {
  const trusted =
    leaf.ordered &&
    leaf.type.kind !== 'null' &&
    !quirks.wrongBounds(leaf, of) &&
    (!quirks.signedBounds || isSigned(leaf) || (min && max && min.equals(max)));
  if (!trusted) return [];
  // A page index has no way to leave out a bound that is too long, so some writers give an empty one.
  const bounds = [min, max?.length ? max : undefined].map((bytes) => bytes && decodeBound(leaf, bytes));
  return bounds.some(Number.isNaN) ? [] : bounds;
}

/** Bounds are impossible if they are the wrong way round, or outside the type, which filters take for granted. */
function arePossible({ type }: Leaf, [min, max]: readonly (Ordered | undefined)[]): boolean {
  const isLimited = type.kind === 'int' || type.kind === 'decimal' || type.kind === 'time';
  const [least, greatest] = isLimited ? validRange(type) : [];
  const rising = [least, min, max, greatest].filter((bound) => bound !== undefined);
  return rising.every((bound, at) => at === 0 || compareOrdered(rising[at - 1]!, bound) <= 0);
}

/** What can be trusted of some statistics, in terms of the table's type. Of impossible ones, nothing can. */
export function boundsOfStatistics(
  file: FileMetadata,
  leaf: Leaf,
  type: DataType,
  statistics: Statistics,
): ColumnBounds | undefined {
  const { min, nanCount, rows } = statistics;
  const bounds = trustedBounds(file, leaf, statistics);
  if (!arePossible(leaf, bounds)) return undefined;
  // Such a value is an error to read, which must not turn into a missing row when a filter asks for it.
  if (type.kind === 'float' && bounds.some(mayRound)) return undefined;
  const [low, high] = bounds.map((bound) => (bound === undefined ? undefined : convertOrdered(bound, leaf.type, type)));
  const nullCount = file.quirks.wrongNullCounts(leaf) ? undefined : statistics.nullCount;
  const optional = leaf.maxDefinition > 0 || leaf.type.kind === 'null';
  return {
    min: low,
    max: high,
    mayBeNull: optional && nullCount !== 0,
    mayHaveValue: !optional || nullCount !== rows || !!min?.length,
    mayBeNaN: leaf.type.kind === 'float' && nanCount !== 0,
  };
}

/** Whether a chunk has any value that is not null, if its statistics say so and can be trusted to. */
export function chunkHasValues(group: RowGroup, leaf: Leaf): boolean | undefined {
  const details = group.details(leaf);
  const stored = details.struct(12);
  const nullCount = stored?.int(3);
  if (!stored || nullCount === undefined || group.file.quirks.wrongNullCounts(leaf)) return undefined;
  const hasBounds = [1, 2, 5, 6].some((field) => stored.bytes(field)?.length);
  if (nullCount === details.int(5)) return hasBounds ? undefined : false;
  // Writers differ on whether an empty list or a null struct around a leaf counts as a null of it.
  return hasBounds || undefined;
}

/** The bounds of the row index, for the rows of a file from `start` up to `end`. */
export function boundsOfRowIndex(start: number, end: number): ColumnBounds {
  return { min: BigInt(start), max: BigInt(end - 1), mayBeNull: false, mayHaveValue: true, mayBeNaN: false };
}

/** The bounds of a leaf over a whole row group. */
export function boundsOfChunk(group: RowGroup, leaf: Leaf, type: DataType): ColumnBounds | undefined {
  const details = group.details(leaf);
  const stored = details.struct(12);
  if (!stored) return undefined;
  const isOrdered = hasOrder(group.file, leaf);
  let min = isOrdered ? stored.bytes(6) : undefined;
  let max = isOrdered ? stored.bytes(5) : undefined;
  if (!min && !max) {
    const [oldMin, oldMax] = [stored.bytes(2), stored.bytes(1)];
    if (oldMin && oldMax && (isSigned(leaf) || oldMin.equals(oldMax))) [min, max] = [oldMin, oldMax];
  }
  return boundsOfStatistics(group.file, leaf, type, {
    of: details.ints(2).some((encoding) => DICTIONARY_ENCODINGS.includes(encoding)) ? 'encoded chunk' : 'chunk',
    min,
    max,
    nullCount: stored.int(3),
    nanCount: stored.int(9),
    rows: group.rows,
  });
}
