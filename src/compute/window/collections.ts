import { Lane } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundWindow } from '../../plan/bound-window.js';
import { type DataType, INT32 } from '../../plan/types.js';
import { quantilesOf } from '../aggregate/quantiles.js';
import { listsOrNull } from '../aggregate/sorted-groups.js';
import { selectBits } from '../bitmap.js';
import { type Column, makeColumn } from '../column.js';
import type { Context } from '../context.js';
import { exactArithmetic } from '../expression/arithmetic.js';
import { encodeSortKeys, type KeyPart, sortRows } from '../sort-keys.js';
import { take } from '../take.js';
import { RunMarker } from './run-marker.js';

const ascending = (type: DataType, nullable: boolean): KeyPart => ({
  type,
  nullable,
  descending: false,
  nullsFirst: false,
});

/** The values of some frames, end to end. `offsets` start at 0. */
export interface Collections {
  readonly count: number;
  readonly offsets: Address;
  readonly items: Column;
}

/** Sorts the items of each collection, and with `distinct` drops those that repeat. */
async function sortEach(
  { account, pause }: Context,
  arena: Arena,
  { count, offsets, items }: Collections,
  type: DataType,
  distinct: boolean,
): Promise<Collections> {
  const { length } = items;
  if (length === 0) return { count, offsets, items };
  const owners = makeColumn(Lane.I32, length, 0, arena.allocate(4 * length));
  arena.kernels.listsOfItems(owners.values, offsets, count);
  const keys = encodeSortKeys(arena, [ascending(INT32, false), ascending(type, true)], [owners, items], length);
  const sorted = take(arena, items, await sortRows(arena, keys, pause));
  if (!distinct) return { count, offsets, items: sorted };
  const marker = new RunMarker(account, [INT32, type]);
  try {
    const firsts = marker.mark(arena, [owners, sorted], length);
    const narrowed = arena.allocate(4 * (count + 1));
    arena.kernels.markedOffsets(narrowed, offsets, firsts, count);
    return { count, offsets: narrowed, items: take(arena, sorted, selectBits(arena, firsts, length)) };
  } finally {
    marker.free();
  }
}

/** The result of `list`, `set`, `quantile` or a distinct count for each collection. */
export async function summarize(
  context: Context,
  arena: Arena,
  window: BoundWindow,
  all: Collections,
): Promise<Column> {
  const { fn, input, fraction, type } = window;
  const { count, offsets, items } =
    fn === 'list' ? all : await sortEach(context, arena, all, input!.type, fn !== 'quantile');
  if (fn === 'list' || fn === 'set') return listsOrNull(arena, count, offsets, items);
  if (fn === 'quantile') return quantilesOf(arena, listsOrNull(arena, count, offsets, items), fraction!, type);
  const [starts, ends] = [makeColumn(Lane.I32, count, 0, offsets), makeColumn(Lane.I32, count, 0, offsets + 4)];
  return exactArithmetic(arena, 'sub', ends, starts, count).column;
}
