import { type Batch, type Batches, storageOf } from '../../compute/column/column.js';
import { integerConstant } from '../../compute/column/operand.js';
import { filterBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { compare } from '../../compute/elementwise/compare.js';
import { type JoinSpec, Prober } from '../../compute/join/prober.js';
import type { JoinTable } from '../../compute/join/table.js';
import type { Partitioning } from '../../compute/spill/partitioner.js';
import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { StorageType } from '../../kernels/codes.js';
import { HashPartitioner } from '../hash-partitioner.js';
import { paced } from '../paced.js';
import { bounded } from '../reshape.js';

/** Says that the table has only the first `held` partitions of the build side. */
export interface Overflow extends Partitioning {
  readonly held: number;
}

/**
 * Streams the probe side past the table. With an `overflow`, the rows of the partitions that the table lacks go to
 * disk, and `merge` gets them at the end.
 */
export async function* probe(
  input: Batches,
  context: Context,
  { spec, table, overflow }: { spec: JoinSpec; table: JoinTable; overflow: Overflow | undefined },
  merge: (partitions: SpillableBatches[]) => void,
): Batches {
  using prober = new Prober(context, spec);
  using partitioner = overflow && new HashPartitioner(context, { ...overflow, ...spec.probe, purpose: 'join' });
  // Hashing and partitioning write values out in full, and a dictionary can stand for far more than it holds.
  const expands = partitioner || spec.probe.keys.some(({ type }) => storageOf(type) >= StorageType.Bytes);
  for await (const batch of expands ? bounded(input, context) : input) {
    const now = partitioner ? await spillUnheld(batch, partitioner, overflow!.held) : batch;
    if (!now?.length) continue;
    if (prober.givesOneBatch(table, now)) {
      const joined = prober.joinAtOnce(table, now);
      if (joined) yield joined;
    } else yield* paced(context, prober.join(table, now));
  }
  if (partitioner) merge(await partitioner.finish());
}

/** Gives the rows of the first `held` partitions, and writes the others to theirs. */
async function spillUnheld(batch: Batch, partitioner: HashPartitioner, held: number): Promise<Batch | undefined> {
  const { arena } = partitioner;
  const partitions = partitioner.partitionsOf(batch);
  await partitioner.add(batch, partitions);
  if (held === 0) return undefined;
  const first = integerConstant(arena, BigInt(held), StorageType.I32);
  return filterBatch(arena, batch, compare(arena, 'lt', partitions, first, batch.length).values);
}

/** The rows of a table that come out alone, once every thread has probed it. */
export async function* leftovers(context: Context, spec: JoinSpec, table: JoinTable): Batches {
  using prober = new Prober(context, spec);
  yield* paced(context, prober.buildRows(table));
}
