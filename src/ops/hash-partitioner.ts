import type { Batch, Column } from '../compute/column/column.js';
import { partitionOrder } from '../compute/column/partition-order.js';
import { take, takeBatch } from '../compute/column/take.js';
import type { Context } from '../compute/context.js';
import { Evaluator } from '../compute/expression/evaluator.js';
import { keysOf } from '../compute/join/keys.js';
import { Partitioner, type Partitioning, partitionsOf } from '../compute/spill/partitioner.js';
import { readSpillable, type SpillableBatches } from '../compute/spill/spillable-batches.js';
import { Arena } from '../memory/arena.js';
import { Composite } from '../memory/freeable.js';
import type { BoundExpression } from '../plan/bound/plan.js';
import type { Schema } from '../types/data-type.js';

/** Ordering a batch by partition is worth its copy if that gives runs of this many rows. */
const LEAST_RUN = 8;

/** How rows are partitioned by the hash of their keys. */
export interface HashPartitioning extends Partitioning {
  /** The columns that the keys use. The rows may have more after these. */
  readonly schema: Schema;
  readonly keys: readonly BoundExpression[];
  /** Null keys are equal in a grouping. In a join they match nothing, so their rows are spread evenly. */
  readonly purpose: 'grouping' | 'join';
}

/** Writes rows to the partitions of their keys. */
export class HashPartitioner extends Composite {
  readonly arena: Arena;
  readonly #context: Context;
  readonly #partitioning: HashPartitioning;
  readonly #partitioner: Partitioner;
  readonly #evaluator: Evaluator;

  constructor(context: Context, partitioning: HashPartitioning) {
    super();
    // A grouping is first partitioned so that all threads can merge it. Any other reason is a lack of memory.
    const mayStayInHeap = partitioning.purpose === 'grouping' && partitioning.level === 0;
    this.arena = this.own(new Arena(context.account));
    this.#context = context;
    this.#partitioning = partitioning;
    this.#partitioner = this.own(new Partitioner(context, partitioning, mayStayInHeap));
    this.#evaluator = this.own(new Evaluator(context.account, partitioning.schema));
  }

  /** Each row's partition, good until the next call. */
  partitionsOf(batch: Batch): Column {
    const { arena } = this;
    const partitioning = this.#partitioning;
    arena.reset();
    const { columns, validity } = keysOf(arena, this.#evaluator.over(arena, batch), partitioning, batch.length);
    const types = partitioning.keys.map(({ type }) => type);
    if (partitioning.purpose === 'grouping') return partitionsOf(arena, columns, types, batch.length, partitioning);
    return partitionsOf(arena, this.#context.constantHash ? [] : columns, types, batch.length, partitioning, validity);
  }

  add(batch: Batch, partitions = this.partitionsOf(batch)): Promise<void> {
    const { arena } = this;
    const { purpose, bits } = this.#partitioning;
    if (purpose === 'join' || batch.length < LEAST_RUN << bits) return this.#partitioner.add(arena, batch, partitions);
    // Rows that are put in order here, in the cache, are later read from the large buffer in runs.
    const order = partitionOrder(arena, partitions, 2 ** bits);
    return this.#partitioner.add(arena, takeBatch(arena, batch, order), take(arena, partitions, order));
  }

  async addAll(rows: SpillableBatches): Promise<void> {
    for (const batch of readSpillable(this.#context, rows, 'last')) await this.add(batch);
  }

  /** Hands over the rows of each partition. */
  finish(): Promise<SpillableBatches[]> {
    return this.#partitioner.finish();
  }
}

/** Partitions rows that have been materialized already. */
export async function partitionAll(
  context: Context,
  partitioning: HashPartitioning,
  rows: SpillableBatches,
): Promise<SpillableBatches[]> {
  using partitioner = new HashPartitioner(context, partitioning);
  await partitioner.addAll(rows);
  return await partitioner.finish();
}
