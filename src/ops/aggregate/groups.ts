// Grouping has two phases. In the first, each thread folds its batches into a table of its own; whenever that outgrows
// the thread's room, its keys and states are dealt out to partitions by hash, which stay in the heap while they fit and
// go to disk after that. In the second, each partition is merged and finished by itself, on any thread. A partition that is
// still too large is dealt out again with a fresh hash. A thread holds one table and one buffer, whatever the input.
import { type Aggregation, Aggregator } from '../../compute/aggregate/aggregator.js';
import { splitRows } from '../../compute/column/batch-limits.js';
import type { Batch } from '../../compute/column/column.js';
import { sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { bitsFor, Partitioner, type Partitioning, partitionsOf } from '../../compute/spill/partitioner.js';
import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';

/** About what an aggregate takes for each group, with room to grow. */
export const STATE_BYTES = 32;
/** Each column of a block has a fixed cost, which fewer rows than this do not repay. */
const LEAST_BLOCK_ROWS = 64;

/** As `bitsFor`, but so few for many aggregates that a buffer of about `size` still gives each partition a good block. */
export function bitsForGroups({ aggregates }: Aggregation, bytes: number, size: number, least: number): number {
  const blocks = size / (LEAST_BLOCK_ROWS * STATE_BYTES * aggregates.length);
  return Math.min(bitsFor(bytes, size, least), Math.max(2, Math.ceil(Math.log2(blocks))));
}

/** A table of groups, and the partitions that it overflows into. */
export class GroupTable {
  readonly table: Aggregator;
  readonly #context: Context;
  readonly #plan: Aggregation;
  readonly #partitioning: Partitioning;
  #partitioner: Partitioner | undefined;

  constructor(context: Context, plan: Aggregation, partitioning: Partitioning) {
    this.table = new Aggregator(context.account, plan, context.constantHash);
    this.#context = context;
    this.#plan = plan;
    this.#partitioning = partitioning;
  }

  get overflowed(): boolean {
    return this.#partitioner !== undefined;
  }

  /** The table's keys and states, in batches. */
  *export(): Generator<{ arena: Arena; states: Batch }> {
    const { account, limits } = this.#context;
    const { groupCount, bytes } = this.table;
    const step = Math.max(1, Math.min(limits.rows, Math.floor((groupCount * limits.bytes) / (bytes + 1))));
    const arena = new Arena(account);
    try {
      for (let first = 0; first < groupCount; first += step) {
        const all = this.table.export(arena, first, Math.min(step, groupCount - first));
        for (const { start, count } of splitRows(arena, all, limits))
          yield { arena, states: sliceBatch(arena, all, start, count) };
        arena.reset();
      }
    } finally {
      arena.clear();
    }
  }

  /** Sends keys and states to their partitions. */
  async partition(arena: Arena, states: Batch): Promise<void> {
    const types = this.#plan.keys.map(({ type }) => type);
    this.#partitioner ??= new Partitioner(this.#context, this.#partitioning, this.#partitioning.level === 0);
    const partitions = partitionsOf(
      arena,
      states.columns.slice(0, types.length),
      types,
      states.length,
      this.#partitioning,
    );
    await this.#partitioner.add(arena, states, partitions);
  }

  /** Empties the table into the partitions. */
  async overflow(): Promise<void> {
    for (const { arena, states } of this.export()) await this.partition(arena, states);
    this.table.free();
  }

  /** Hands over all groups, as a spillable list for each partition. */
  async partitions(): Promise<SpillableBatches[]> {
    await this.overflow();
    return (await this.#partitioner?.finish()) ?? [];
  }

  free(): void {
    this.table.free();
    this.#partitioner?.free();
  }
}
