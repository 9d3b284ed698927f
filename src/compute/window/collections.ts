import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundWindow } from '../../plan/bound/window.js';
import { INT32 } from '../../types/data-type.js';
import { quantilesOf } from '../aggregate/quantiles.js';
import { listsOrNull } from '../aggregate/sorted-groups.js';
import { selectBits } from '../column/bitmap.js';
import { type Column, int32Column, type Selection } from '../column/column.js';
import { nullColumn, repeatScalar } from '../column/operand.js';
import { slice, take } from '../column/take.js';
import type { Context } from '../context.js';
import { exactArithmetic } from '../elementwise/arithmetic.js';
import { encodeSortKeys, keyPart, sortRows } from '../keys/sort-keys.js';
import { type GatherSource, gatherSome } from './gather.js';
import { modesOf } from './modes.js';
import type { RowNumbers } from './row-numbers.js';
import { RunMarker } from './run-marker.js';

/** What a value takes while it is gathered and sorted, beyond its own bytes. */
const BYTES_PER_VALUE = 64;

/** The values of some frames, end to end. `offsets` start at 0. */
interface Collections {
  readonly count: number;
  readonly offsets: Address;
  readonly items: Column;
}

/** The results of some frames in a row: each that differs, and which of those each frame has. */
export interface FrameResults {
  readonly results: Column;
  readonly order: Selection;
}

/** The number of the collection that each item is in. */
function ownersOf(arena: Arena, { count, offsets, items: { length } }: Collections): Column {
  const owners = int32Column(arena.allocate(4 * length), length);
  arena.kernels.listOwners(owners.values, offsets, count);
  return owners;
}

/** The result of `list`, `set`, `quantile`, `mode` or a distinct count for each collection. */
async function aggregateEach(context: Context, arena: Arena, window: BoundWindow, all: Collections): Promise<Column> {
  const { fn, input, fraction, type } = window;
  const { count, offsets, items } = all;
  const isCount = fn === 'countDistinct' || fn === 'approxCountDistinct';
  if (items.length === 0) return isCount ? repeatScalar(arena, type, '0', count) : nullColumn(arena, type, count);
  if (fn === 'list') return listsOrNull(arena, count, offsets, items);

  const { length } = items;
  const owners = ownersOf(arena, all);
  const keys = encodeSortKeys(arena, [keyPart(INT32, false), keyPart(input!.type, true)], [owners, items], length);
  const sorted = take(arena, items, await sortRows(arena, keys, context.pause));
  if (fn === 'quantile') return quantilesOf(arena, listsOrNull(arena, count, offsets, sorted), fraction!, type);

  using marker = new RunMarker(context.account, [INT32, input!.type]);
  const firsts = marker.mark(arena, [owners, sorted], length);
  if (fn === 'mode') return modesOf(arena, sorted, firsts, offsets, count);
  const distinct = arena.allocate(4 * (count + 1));
  arena.kernels.markedOffsets(distinct, offsets, firsts, count);
  if (fn === 'set') return listsOrNull(arena, count, distinct, take(arena, sorted, selectBits(arena, firsts, length)));
  return exactArithmetic(arena, 'sub', int32Column(distinct + 4, count), int32Column(distinct, count), count).column;
}

/** Aggregates as many of the first frames as fit in memory together, if any do. */
export async function aggregateSmallFrames(
  context: Context,
  arena: Arena,
  window: BoundWindow,
  source: GatherSource,
  starts: RowNumbers,
  ends: RowNumbers,
  length: number,
): Promise<FrameResults | undefined> {
  const { heap, kernels } = arena;
  const room = Math.ceil(context.limits.bytes / BYTES_PER_VALUE);
  const [rows, offsets, lists] = [
    arena.allocate(8 * room),
    arena.allocate(4 * (length + 1)),
    arena.allocate(4 * length),
  ];
  const list = (most: number) => {
    const done = kernels.listFrames(rows, offsets, lists, starts, ends, most, length);
    const count = done && heap.u32(lists + 4 * (done - 1)) + 1;
    return { done, count, size: heap.u32(offsets + 4 * count) };
  };
  const values = await gatherSome(arena, source, rows, list(room).size);
  // Long values may have filled the piece early.
  const { done, count, size } = list(values.length);
  if (done === 0) return undefined;
  const results = await aggregateEach(context, arena, window, { count, offsets, items: slice(arena, values, 0, size) });
  return { results, order: { rows: lists, count: done } };
}

/** Gives the first frame's result to it, and to those after it that are the same. */
export function repeatResult(
  arena: Arena,
  result: Column,
  starts: RowNumbers,
  ends: RowNumbers,
  length: number,
): FrameResults {
  const count = arena.kernels.countEqualFrames(starts, ends, length);
  return { results: result, order: { rows: arena.filled(4 * count, 0), count } };
}
