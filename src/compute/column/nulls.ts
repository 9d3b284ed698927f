import type { Arena } from '../../memory/arena.js';
import { both, invert, selectBits } from './bitmap.js';
import { bytesOf, type Column, makeList, offsetSpan, widthOf, withValidity } from './column.js';
import { take, trimList } from './take.js';

/** A column of numbers, with zero in its null rows. */
export function clearNulls(arena: Arena, column: Column): Column {
  const { storage, length, validity } = column;
  if (validity === 0) return column;
  const values = arena.allocate(bytesOf(storage, length));
  arena.kernels.clearNullValues(widthOf(storage), values, column.values, validity, length);
  return { ...column, values };
}

/** The positions of a column's null rows. */
export function nullRows(arena: Arena, { validity, length }: Column): Iterable<number> {
  if (validity === 0) return [];
  const { rows, count } = selectBits(arena, invert(arena, validity, length), length);
  return arena.heap.view(Uint32Array, rows, count);
}

/** A struct's fields, each of them null wherever the struct is. */
export function maskedFields(arena: Arena, { validity, length, children }: Column): Column[] {
  return children.map((field) => withValidity(field, both(arena, field.validity, validity, length)));
}

/** The same lists, with offsets that start at 0 and no items but those of the rows that are not null. */
export function compactList(arena: Arena, column: Column): Column {
  const { heap, kernels } = arena;
  const { length, validity } = column;
  if (validity === 0) return trimList(arena, column);
  const offsets = arena.allocate(4 * (length + 1));
  const count = kernels.validOffsets(offsets, column.offsets, 0, validity, length);
  if (count === offsetSpan(heap, column)) return trimList(arena, column);
  const lists = selectBits(arena, validity, length);
  const items = { rows: arena.allocate(4 * count), count };
  kernels.listItems(items.rows, column.offsets, lists.rows, lists.count);
  return makeList(length, validity, offsets, take(arena, column.children[0]!, items));
}
