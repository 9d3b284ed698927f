import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { DataType } from '../../types/data-type.js';
import { both, selectBits } from '../column/bitmap.js';
import { bitmapBytes, type Column, makeColumn, makeStruct, type Selection, withValidity } from '../column/column.js';
import { bothValid, type Datum, maskOf, nullColumn } from '../column/operand.js';
import { take, takeBits, takeRows } from '../column/take.js';

/** At most one item of each list: a bit for whether there is one, and its position among all items, or 0. */
export interface Picks extends Selection {
  readonly found: Address;
}

function allocatePicks(arena: Arena, count: number): Picks {
  return { rows: arena.allocate(4 * count), count, found: arena.allocate(bitmapBytes(count)) };
}

/** Picks each list's item at an int32 index, which counts from the end if negative. */
export function pickAt(arena: Arena, list: Column, index: Datum): Picks {
  const { length, offsets } = list;
  const picks = allocatePicks(arena, length);
  const validity = bothValid(arena, list, index, length);
  arena.kernels.findItemsAt(picks.rows, picks.found, offsets, validity, index.values, maskOf(index), length);
  return picks;
}

/** Picks each list's last item whose bit is set. */
export function pickLast(arena: Arena, { length, offsets, validity }: Column, marks: Address): Picks {
  const picks = allocatePicks(arena, length);
  arena.kernels.findLastMarked(picks.rows, picks.found, offsets, validity, marks, length);
  return picks;
}

/** The picked items, and null where there is none. */
export function takePicks(arena: Arena, items: Column, type: DataType, picks: Picks): Column {
  if (items.length === 0) return nullColumn(arena, type, picks.count);
  const column = gather(arena, items, picks);
  return withValidity(column, both(arena, column.validity, picks.found, picks.count));
}

/** A row without a pick gets the first item where that is small, and otherwise stays empty: the first may be huge. */
function gather(arena: Arena, items: Column, picks: Picks): Column {
  const { kernels } = arena;
  const { storage } = items;
  const { count, found } = picks;
  if (storage !== StorageType.Struct && items.offsets === 0) return take(arena, items, picks);
  const validity = takeBits(arena, items.validity, picks);
  if (storage === StorageType.Struct) {
    const fields = items.children.map((field) => gather(arena, field, picks));
    return makeStruct(count, validity, fields);
  }
  const dense = take(arena, withValidity(items, 0), takeRows(arena, picks, selectBits(arena, found, count)));
  const picksBefore = arena.allocate(4 * (count + 1));
  kernels.bitsToIntegers(picksBefore, found, count);
  kernels.sizesToOffsets(picksBefore, count);
  const offsets = arena.allocate(4 * (count + 1));
  kernels.take(4, offsets, dense.offsets, picksBefore, count + 1);
  return makeColumn(storage, count, validity, dense.values, offsets, undefined, dense.children);
}
