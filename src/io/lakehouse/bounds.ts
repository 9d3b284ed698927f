// What a table's log says of one column in one file.
import { columnOfScalars } from '../../compute/column/scalars.js';
import { bucketsOf } from '../../compute/functions/partition.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import {
  type ColumnBounds,
  compareOrdered,
  convertOrdered,
  fromOrdered,
  type Ordered,
  toOrdered,
} from '../../plan/statistics/pruning.js';
import { BINARY, type DataType, isExact, isTemporal, rangeOf } from '../../types/data-type.js';

export interface FileBounds extends Omit<ColumnBounds, 'mayEqual'> {
  /** Of so many buckets, the values lie in those from `first` to `last`. */
  readonly buckets?: readonly [count: number, first: number, last: number] | undefined;
}

/** Above every text and every run of bytes that starts with this one, as far as valid UTF-8 goes. */
export function pastPrefix(prefix: Uint8Array): Uint8Array {
  return Buffer.concat([prefix, Buffer.of(0xff)]);
}

/** What two sources say together. */
export function intersectBounds(left: FileBounds | undefined, right: FileBounds | undefined): FileBounds | undefined {
  if (!left || !right) return left ?? right;
  const tighter = (one: Ordered | undefined, other: Ordered | undefined, side: 1 | -1): Ordered | undefined =>
    one === undefined || (other !== undefined && side * compareOrdered(other, one) > 0) ? other : one;
  return {
    min: tighter(left.min, right.min, 1),
    max: tighter(left.max, right.max, -1),
    mayBeNull: left.mayBeNull && right.mayBeNull,
    mayHaveValue: left.mayHaveValue && right.mayHaveValue,
    mayBeNaN: left.mayBeNaN && right.mayBeNaN,
    buckets: left.buckets ?? right.buckets,
  };
}

/** Bounds in a form that survives JSON. */
export type PackedBounds = readonly [min: Scalar, max: Scalar, flags: number, buckets: FileBounds['buckets'] | null];

/** A bound of text need not be text itself. */
const packedType = (type: DataType): DataType => (type.kind === 'string' ? BINARY : type);

export function packBounds(bounds: FileBounds, type: DataType): PackedBounds {
  const { min, max, mayBeNull, mayHaveValue, mayBeNaN, buckets = null } = bounds;
  const pack = (bound: Ordered | undefined): Scalar =>
    bound === undefined ? null : fromOrdered(bound, packedType(type));
  return [pack(min), pack(max), Number(mayBeNull) + 2 * Number(mayHaveValue) + 4 * Number(mayBeNaN), buckets];
}

export function unpackBounds([min, max, flags, buckets]: PackedBounds, type: DataType): FileBounds {
  const unpack = (bound: Scalar): Ordered | undefined =>
    bound === null ? undefined : toOrdered(bound, packedType(type));
  const [mayBeNull, mayHaveValue, mayBeNaN] = [(flags & 1) !== 0, (flags & 2) !== 0, (flags & 4) !== 0];
  return { min: unpack(min), max: unpack(max), mayBeNull, mayHaveValue, mayBeNaN, buckets: buckets ?? undefined };
}

/** So many values' buckets are remembered, since each value is put to every file. */
const MOST_REMEMBERED = 8192;

/** Gives bounds of a table's type in terms of the type that the column is read as, and with a test of their buckets. */
export function boundsReader(account: Account, from: DataType, to: DataType): (bounds: FileBounds) => ColumnBounds {
  const known = new Map<string, number>();

  function bucketOf(value: Ordered, count: number): number {
    const scalar = fromOrdered(value, packedType(from));
    const key = `${count} ${scalar}`;
    if (!known.has(key)) {
      if (known.size === MOST_REMEMBERED) known.clear();
      using arena = new Arena(account);
      known.set(
        key,
        arena.heap.u32(bucketsOf(arena, columnOfScalars(arena, packedType(from), [scalar]), from, count).values),
      );
    }
    return known.get(key)!;
  }

  const [least, greatest] = isExact(from) || isTemporal(from) ? rangeOf(from) : [];
  function isIn([count, first, last]: NonNullable<FileBounds['buckets']>, value: Ordered): boolean {
    const stored = convertOrdered(value, to, from);
    if (typeof stored === 'number') return true;
    if (typeof stored === 'bigint' && (stored < least! || stored > greatest!)) return false;
    const bucket = bucketOf(stored, count);
    return first <= bucket && bucket <= last;
  }

  return (bounds) => {
    const { min, max, buckets } = bounds;
    // Bounds that are the wrong way round say nothing.
    const areSound = min === undefined || max === undefined || compareOrdered(min, max) <= 0;
    const [low, high] = [min, max].map((end) =>
      end === undefined || !areSound ? undefined : convertOrdered(end, from, to),
    );
    return { ...bounds, min: low, max: high, mayEqual: buckets && ((value) => isIn(buckets, value)) };
  };
}
