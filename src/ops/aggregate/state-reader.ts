import { flatSizeOf } from '../../compute/column/batch-limits.js';
import type { Batch } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { type OrderedBlock, type PartitionRange, readRange } from '../../compute/spill/ordered-blocks.js';
import { readSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import type { RowsSize } from '../repartition.js';

/** All the states of some keys: a range of each ordered block, and some further `rows`. It is plain data. */
export interface StateSplit {
  readonly blocks: readonly OrderedBlock[];
  readonly range: PartitionRange;
  readonly rows: SpillableBatches;
}

/** Each batch is borrowed until the next. */
export function* readStates(context: Context, states: StateSplit, reading: 'last' | 'again'): Generator<Batch, void> {
  using arena = new Arena(context.account);
  for (const block of states.blocks) {
    const batch = readRange(arena, block, states.range);
    if (batch) yield batch;
    arena.reset();
  }
  yield* readSpillable(context, states.rows, reading);
}

/** The number of states, and about their size. */
export function measureStates({ account }: Context, { blocks, range, rows }: StateSplit, hasLists: boolean): RowsSize {
  const size = { rows: rows.rows, bytes: rows.bytes };
  using arena = new Arena(account);
  for (const block of blocks) {
    const count = account.heap.u32(block.starts + 4 * range.end) - account.heap.u32(block.starts + 4 * range.first);
    size.rows += count;
    // One list may be most of a block.
    size.bytes +=
      hasLists && count > 0 ? flatSizeOf(arena, readRange(arena, block, range)!) : (block.bytes * count) / block.rows;
    arena.reset();
  }
  return size;
}
