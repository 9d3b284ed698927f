import { countBits, invert } from '../../compute/column/bitmap.js';
import { type Batch, type Batches, storageOf } from '../../compute/column/column.js';
import { integerConstant } from '../../compute/column/operand.js';
import { filterBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { compare } from '../../compute/elementwise/compare.js';
import { type JoinSpec, Prober } from '../../compute/join/prober.js';
import type { JoinTable } from '../../compute/join/table.js';
import type { Partitioning } from '../../compute/spill/partitioner.js';
import { StorageType } from '../../kernels/codes.js';
import { bounded } from '../reshape.js';
import { JoinPartitioner } from './partitioner.js';

/** Says that the table has only the first `held` partitions of the build side. */
export interface Overflow extends Partitioning {
  readonly held: number;
}

/** Passes on the batches that a prober makes, pausing after each step. Returns what the steps return. */
export async function* paced<Result>(
  { pause }: Context,
  steps: Generator<Batch | undefined, Result>,
): AsyncGenerator<Batch, Result> {
  try {
    for (let step = steps.next(); ; step = steps.next()) {
      if (step.done) return step.value;
      if (step.value) yield step.value;
      await pause();
    }
  } finally {
    steps.return(undefined as Result);
  }
}

/** Streams the probe side past the table. With an `overflow`, it delivers a spillable list of the other rows for each partition. */
export async function* probe(
  input: Batches,
  context: Context,
  spec: JoinSpec,
  table: JoinTable,
  overflow?: Overflow,
): Batches {
  const prober = new Prober(context, spec);
  const partitioner = overflow && new JoinPartitioner(context, spec.probe, overflow);
  // Hashing writes keys out in full, as dealing does whole rows, and a dictionary can stand for far more than it holds.
  const expands = partitioner || spec.probe.keys.some(({ type }) => storageOf(type) >= StorageType.Bytes);
  try {
    for await (let batch of expands ? bounded(input, context) : input) {
      if (partitioner) {
        const { arena } = partitioner;
        const { length } = batch;
        const partitions = partitioner.partitionsOf(batch);
        const now = compare(
          arena,
          'lt',
          partitions,
          integerConstant(arena, BigInt(overflow.held), StorageType.I32),
          length,
        ).values;
        const [laterPartitions, ...columns] = filterBatch(
          arena,
          { length, columns: [partitions, ...batch.columns] },
          invert(arena, now, length),
        ).columns;
        if (countBits(arena, now, length) < length)
          await partitioner.add({ length: laterPartitions!.length, columns }, laterPartitions);
        batch = filterBatch(arena, batch, now);
      }
      if (batch.length > 0) yield* paced(context, prober.join(table, batch));
    }
    if (partitioner) context.deliver(await partitioner.finish());
  } finally {
    prober.free();
    partitioner?.free();
  }
}

/** The rows of a table that come out alone, once every thread has probed it. */
export async function* leftovers(context: Context, spec: JoinSpec, table: JoinTable): Batches {
  const prober = new Prober(context, spec);
  try {
    yield* paced(context, prober.buildRows(table));
  } finally {
    prober.free();
  }
}
