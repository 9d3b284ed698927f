// A join is a hybrid grace hash join.
//
// 1. Build. The drivers materialize the build side. If it fits, it becomes one hash table. If not, it is partitioned to
//    disk by the hash of its keys, and the first partitions, as many as fit, are read back to become the table.
// 2. Probe. The drivers stream the other side past the table. Rows of the other partitions are partitioned to disk.
// 3. Each pair of partitions is joined by itself, on any thread. One whose build side is still too large is partitioned
//    again with a fresh hash. Where that does not help, as with one giant key, it is joined a block at a time.
//
// So a driver holds one table or one buffer at a time, whatever the size and skew of the input.
import { countBits } from '../../compute/column/bitmap.js';
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { keysOf, tableBytes } from '../../compute/join/table.js';
import type { HashPartitioning } from '../hash-partitioner.js';
import { type Repartitioned, type RowsSize, repartition } from '../repartition.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';

/** One driver's part of the build side. */
export interface BuildRows extends Repartitioned {
  readonly hasNullKey: boolean;
}

/** Whether rows of this size can be made into a table while they are still held. */
export function fitsWhole(size: RowsSize, allowance: number): boolean {
  return size.bytes + tableBytes(size) <= allowance;
}

/** Materializes the build side. Only with `watchNulls` does it look for a null key. */
export async function collectBuildSide(
  input: Batches,
  context: Context,
  partitioning: HashPartitioning,
  watchNulls: boolean,
): Promise<BuildRows> {
  const { account, limits } = context;
  let hasNullKey = false;

  async function* watched(batches: Batches): Batches {
    for await (const { batch, arena, evaluation } of workspaces(batches, context, partitioning.schema)) {
      const { length } = batch;
      hasNullKey ||= countBits(arena, keysOf(arena, evaluation, partitioning, length).validity, length) < length;
      yield batch;
    }
  }

  function staysWhole({ rows, bytes }: RowsSize): boolean {
    // The other drivers have about as many rows, and the account shows the bytes of all.
    const all = { rows: rows * context.drivers(), bytes: Math.max(bytes, account.used - 2 * limits.bytes) };
    return fitsWhole(all, account.allowance) && !(bytes > 4 * limits.bytes && account.underPressure);
  }

  const batches = bounded(input, context);
  const rows = await repartition(watchNulls ? watched(batches) : batches, context, partitioning, staysWhole);
  return { ...rows, hasNullKey };
}
