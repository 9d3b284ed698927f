import type { Context } from '../../compute/context.js';
import { concatSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { type HashPartitioning, partitionAll } from '../../ops/hash-partitioner.js';
import type { Repartitioned, RowsSize } from '../../ops/repartition.js';
import { HeldBlocks } from './held-blocks.js';

/** The calling thread's side of a `join build` or of a sort by partitions: the rows of all its drivers. */
export class PartitionMerger extends HeldBlocks {
  readonly #results: Repartitioned[] = [];

  merge(result: Repartitioned): void {
    this.#results.push(result);
    for (const rows of [result.whole, ...(result.partitions ?? [])]) this.add(rows);
  }

  /** Gives all the rows. They are partitioned if any driver's are, or if `staysWhole` does not hold. */
  async finish(
    context: Context,
    partitioning: HashPartitioning,
    staysWhole: (size: RowsSize) => boolean,
  ): Promise<{ all: SpillableBatches; partitions?: readonly SpillableBatches[] }> {
    const whole = concatSpillable(this.#results.map((result) => result.whole));
    const parted = this.#results.flatMap(({ partitions }) => (partitions ? [partitions] : []));
    if (parted.length === 0 && (whole.rows === 0 || staysWhole(whole))) return { all: whole };

    const rest = await partitionAll(context, partitioning, whole);
    this.release(whole);
    for (const rows of rest) this.add(rows);
    const partitions = rest.map((rows, index) => concatSpillable([...parted.map((all) => all[index]!), rows]));
    return { all: concatSpillable(partitions), partitions };
  }
}
