import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { DataType } from '../../types/data-type.js';
import type { Column } from '../column/column.js';
import { bytesAt, numberIn, scalarAt } from '../column/scalars.js';
import { filterBatch, flatten } from '../column/take.js';

/** Byte strings are compared by so many of their first bytes. */
const COMPARED_BYTES = 2048;

interface Bound {
  /** What `<` orders it by. */
  readonly order: number | bigint | string;
  /** It is undefined for a byte string that was too long to compare whole. */
  readonly value: Scalar | undefined;
}

/** The least and the greatest of some keys. It is plain data. */
export type KeyBounds = readonly [least: Bound, greatest: Bound];

const NAN: Bound = { order: Number.NaN, value: 'NaN' };

/** NaN follows all else. */
const isBelow = ({ order: a }: Bound, { order: b }: Bound): boolean => a < b || (Number.isNaN(b) && !Number.isNaN(a));

/** The bounds of a column, unless all its rows are null. */
export function keyBoundsOf(arena: Arena, column: Column, type: DataType): KeyBounds | undefined {
  const { heap, kernels } = arena;
  const valid = filterBatch(arena, { length: column.length, columns: [column] }, column.validity);
  if (valid.length === 0) return undefined;
  const keys = flatten(arena, valid.columns[0]!);
  const { storage, values, offsets, length } = keys;
  const rows = arena.allocate(8);
  kernels.findBounds(storage, rows, values, offsets, length);

  function boundAt(row: number): Bound {
    const bytes = bytesAt(heap, keys, row);
    return {
      order: storage === StorageType.Bytes ? bytes.toString('latin1', 0, COMPARED_BYTES) : numberIn(bytes, storage),
      value: bytes.length < COMPARED_BYTES ? scalarAt(heap, keys, type, row) : undefined,
    };
  }

  const hasNan = storage === StorageType.F64 && kernels.countNans(values, length) > 0;
  return [boundAt(heap.u32(rows)), hasNan ? NAN : boundAt(heap.u32(rows + 4))];
}

export function mergeKeyBounds(left: KeyBounds | undefined, right: KeyBounds | undefined): KeyBounds | undefined {
  if (!left || !right) return left ?? right;
  return [isBelow(right[0], left[0]) ? right[0] : left[0], isBelow(left[1], right[1]) ? right[1] : left[1]];
}
