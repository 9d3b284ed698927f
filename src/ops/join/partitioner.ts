import type { Batch, Column } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import { type JoinInput, keysOf } from '../../compute/join/table.js';
import { Partitioner, type Partitioning, partitionsOf } from '../../compute/spill/partitioner.js';
import { readSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';

/** Deals the rows of one side of a join out to partitions on disk, by their keys. */
export class JoinPartitioner {
  readonly arena: Arena;
  readonly #context: Context;
  readonly #side: JoinInput;
  readonly #partitioning: Partitioning;
  readonly #partitioner: Partitioner;
  readonly #evaluator: Evaluator;

  constructor(context: Context, side: JoinInput, partitioning: Partitioning) {
    this.arena = new Arena(context.account);
    this.#context = context;
    this.#side = side;
    this.#partitioning = partitioning;
    this.#partitioner = new Partitioner(context, partitioning, false);
    this.#evaluator = new Evaluator(context.account, side.schema);
  }

  /** Each row's partition, good until the next call. A null key joins nothing, so its row can go anywhere. */
  partitionsOf(batch: Batch): Column {
    const { arena } = this;
    arena.reset();
    const { columns, validity } = keysOf(arena, this.#evaluator.over(arena, batch), this.#side, batch.length);
    const hashed = this.#context.constantHash ? [] : columns;
    return partitionsOf(
      arena,
      hashed,
      this.#side.keys.map(({ type }) => type),
      batch.length,
      this.#partitioning,
      validity,
    );
  }

  add(batch: Batch, partitions = this.partitionsOf(batch)): Promise<void> {
    return this.#partitioner.add(this.arena, batch, partitions);
  }

  async addSpillable(spillable: SpillableBatches): Promise<void> {
    for (const batch of readSpillable(this.#context, spillable, 'last')) await this.add(batch);
  }

  finish(): Promise<SpillableBatches[]> {
    return this.#partitioner.finish();
  }

  free(): void {
    this.arena.clear();
    this.#partitioner.free();
    this.#evaluator.free();
  }
}

export async function partitionSide(
  context: Context,
  side: JoinInput,
  partitioning: Partitioning,
  spillable: SpillableBatches,
): Promise<SpillableBatches[]> {
  const partitioner = new JoinPartitioner(context, side, partitioning);
  try {
    await partitioner.addSpillable(spillable);
    return await partitioner.finish();
  } finally {
    partitioner.free();
  }
}
