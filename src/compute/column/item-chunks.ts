import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BatchLimits } from './batch-limits.js';
import { bitmapBytes, type Column, makeColumn, type Selection } from './column.js';

/** What an item takes in a chunk. */
const ENTRY_BYTES = 16;

/** Some consecutive items: the row of each, where it is among all items, and its place in its list, or null if none. */
export interface ItemChunk {
  readonly owners: Selection;
  readonly items: Selection;
  readonly places: Column;
}

/** The items of a list column, a chunk at a time. Each is good until the next is asked for. */
export function* itemChunksOf(parent: Arena, list: Column, outer: boolean, limits: BatchLimits): Generator<ItemChunk> {
  const { offsets, validity, length } = list;
  const most = list.children[0]!.length + length;
  const capacity = Math.min(most, limits.rows, Math.ceil(limits.bytes / ENTRY_BYTES));
  const cursor = parent.filled(8, 0);
  // A consumer may retain the places, so no chunk writes over those of another.
  using arena = new Arena(parent.account);
  for (; ; arena.reset()) {
    const allocate = (width: number): Address => arena.allocate(width * capacity);
    const [owners, items, places] = [allocate(4), allocate(4), allocate(8)];
    const found = arena.allocate(bitmapBytes(capacity));
    const count = arena.kernels.explodeLists(
      owners,
      items,
      places,
      found,
      capacity,
      cursor,
      offsets,
      validity,
      length,
      outer,
    );
    if (count === 0) return;
    yield {
      owners: { rows: owners, count },
      items: { rows: items, count },
      places: makeColumn(StorageType.I64, count, found, places),
    };
  }
}
