import type { Arena } from '../memory/arena.js';
import { invert, selectBits } from './bitmap.js';
import { bytesOf, type Column, widthOf } from './column.js';

/** A column of numbers, with zero in its null rows. */
export function clearNulls(arena: Arena, column: Column): Column {
  const { lane, length, validity } = column;
  if (validity === 0) return column;
  const values = arena.allocate(bytesOf(lane, length));
  arena.kernels.clearNullValues(widthOf(lane), values, column.values, validity, length);
  return { ...column, values };
}

/** The positions of a column's null rows. */
export function nullRows(arena: Arena, { validity, length }: Column): Iterable<number> {
  if (validity === 0) return [];
  const { rows, count } = selectBits(arena, invert(arena, validity, length), length);
  return arena.heap.view(Uint32Array, rows, count);
}
