// The first phase of a hash join: each driver materializes its part of the build side, whole or in partitions.

import { countBits } from '../../compute/column/bitmap.js';
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { type JoinInput, keysOf } from '../../compute/join/keys.js';
import { tableBytes } from '../../compute/join/table.js';
import type { HashPartitioning } from '../hash-partitioner.js';
import { type Repartitioned, type RowsSize, repartition } from '../repartition.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';

/** One driver's part of the build side. */
export interface BuildRows extends Repartitioned {
  readonly hasNullKey: boolean;
}

/** Whether rows of this size can be made into a table while they are still held. */
export function fitsWhole(size: RowsSize, side: JoinInput, allowance: number): boolean {
  return size.bytes + tableBytes(size, side) <= allowance;
}

/** Materializes the build side. Only with `watchNulls` does it look for a null key. */
export async function collectBuildSide(
  input: Batches,
  context: Context,
  partitioning: HashPartitioning & JoinInput,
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
    return fitsWhole(all, partitioning, account.allowance) && !(bytes > 4 * limits.bytes && account.underPressure);
  }

  const batches = bounded(input, context);
  const rows = await repartition(watchNulls ? watched(batches) : batches, context, partitioning, staysWhole);
  return { ...rows, hasNullKey };
}
