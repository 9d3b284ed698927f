// A join is a hybrid grace hash join.
//
// 1. Build. Threads set the build side aside. If it fits, it becomes one table. If not, it is dealt out to partitions on
//    disk, and as many of those as fit become the table.
// 2. Probe. Threads stream the other side past the table. Rows of the other partitions are dealt out to disk in turn.
// 3. Each pair of partitions is joined by itself, on any thread. One whose build side is still too large is dealt out again
//    with a fresh hash; where that does not help, as with one giant key, it is joined a block at a time.
//
// So a thread holds one table or one buffer at a time, whatever the size and skew of the input.
import { countBits } from '../../compute/column/bitmap.js';
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { type JoinInput, keysOf, tableBytes } from '../../compute/join/table.js';
import type { Partitioning } from '../../compute/spill/partitioner.js';
import { releaseSpillable, type SpillableBatches, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';
import { JoinPartitioner } from './partitioner.js';

/** What each driver delivers: its rows in the heap if there was room, and otherwise in a spillable list for each partition. */
export interface Collected {
  readonly loose: SpillableBatches;
  readonly partitions: readonly SpillableBatches[] | undefined;
  readonly hasNullKey: boolean;
}

/** Whether rows of this size can be made into a table while they are still held. */
export function fitsWhole(size: Pick<SpillableBatches, 'rows' | 'bytes'>, allowance: number): boolean {
  return size.bytes + tableBytes(size) <= allowance;
}

export async function collectBuildSide(
  input: Batches,
  context: Context,
  side: JoinInput,
  partitioning: Partitioning,
  watchNulls: boolean,
): Promise<void> {
  const { account, limits } = context;
  const loose = new SpillableWriter(context);
  let partitioner: JoinPartitioner | undefined;
  let hasNullKey = false;
  try {
    for await (const { batch, arena, evaluation } of workspaces(bounded(input, context), context, side.schema)) {
      hasNullKey ||=
        watchNulls &&
        countBits(arena, keysOf(arena, evaluation, side, batch.length).validity, batch.length) < batch.length;
      if (partitioner) {
        await partitioner.add(batch);
        continue;
      }
      loose.add(arena, batch, true);
      const all = {
        rows: loose.rows * context.drivers(),
        bytes: Math.max(loose.bytes, account.used - 2 * limits.bytes),
      };
      if (fitsWhole(all, account.allowance) && !(loose.bytes > 4 * limits.bytes && account.underPressure)) continue;
      partitioner = new JoinPartitioner(context, side, partitioning);
      const held = loose.finish();
      await partitioner.addSpillable(held).finally(() => releaseSpillable(account.allocator, held));
    }
    context.deliver({ partitions: await partitioner?.finish(), loose: loose.finish(), hasNullKey } satisfies Collected);
  } finally {
    loose.free();
    partitioner?.free();
  }
}
