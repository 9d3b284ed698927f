import type { Batch, Column } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import { keysOf, type Side } from '../../compute/join/table.js';
import { Partitioner, type Partitioning, partitionsOf } from '../../compute/spill/partitioner.js';
import { type Pile, readPile } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';

/** Deals the rows of one side of a join out to partitions on disk, by their keys. */
export class Divider {
  readonly arena: Arena;
  readonly #context: Context;
  readonly #side: Side;
  readonly #partitioning: Partitioning;
  readonly #partitioner: Partitioner;
  readonly #evaluator: Evaluator;

  constructor(context: Context, side: Side, partitioning: Partitioning) {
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

  async addPile(pile: Pile): Promise<void> {
    for (const batch of readPile(this.#context, pile, 'last')) await this.add(batch);
  }

  finish(): Promise<Pile[]> {
    return this.#partitioner.finish();
  }

  free(): void {
    this.arena.clear();
    this.#partitioner.free();
    this.#evaluator.free();
  }
}

export async function divide(context: Context, side: Side, partitioning: Partitioning, pile: Pile): Promise<Pile[]> {
  const divider = new Divider(context, side, partitioning);
  try {
    await divider.addPile(pile);
    return await divider.finish();
  } finally {
    divider.free();
  }
}
