// A grouping has three phases.
//
// 1. Partial aggregate. Each driver aggregates its batches into a table of its own. It puts out the table's keys and
//    states as batches whenever the table outgrows the driver's room, and at the end.
// 2. Repartition. Those batches are partitioned by the hash of their keys. They stay in the heap while they fit, as
//    `compute/spill/ordered-blocks.ts` tells, and go to disk after that.
// 3. Final aggregate. Each range of partitions is merged and finished by itself, on any thread. One that is still too
//    large is partitioned again with a fresh hash. The values of quantiles can make a single group too large, and
//    `large-group.ts` finishes that.
//
// So a driver holds one table and one buffer, whatever the input.
import type { Aggregation, Aggregator } from '../../compute/aggregate/aggregator.js';
import { splitRows } from '../../compute/column/batch-limits.js';
import type { Batch } from '../../compute/column/column.js';
import { sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { bitsFor } from '../../compute/spill/partitioner.js';
import { Arena } from '../../memory/arena.js';

/** About what an aggregate takes for each group, with room to grow. */
export const STATE_BYTES = 32;
/** Each column of a block has a fixed cost, which fewer rows than this do not repay. */
const LEAST_BLOCK_ROWS = 64;

/** As `bitsFor`, but fewer for many aggregates, so that a buffer of `size` still gives each partition a good block. */
export function bitsForGroups({ aggregates }: Aggregation, bytes: number, size: number, least: number): number {
  const blocks = size / (LEAST_BLOCK_ROWS * STATE_BYTES * aggregates.length);
  return Math.min(bitsFor(bytes, size, least), Math.max(2, Math.ceil(Math.log2(blocks))));
}

/**
 * A table's keys and states, in batches. Each lies in `arena` until the next is asked for. `rowBytes` is the least that
 * a group will take in what is made of them.
 */
export function* statesOf(
  table: Aggregator,
  { account, limits }: Context,
  rowBytes = 0,
): Generator<{ arena: Arena; states: Batch }> {
  const { groupCount } = table;
  const bytes = Math.max(table.bytes, rowBytes * groupCount);
  const step = Math.max(1, Math.min(limits.rows, Math.floor((groupCount * limits.bytes) / (bytes + 1))));
  using arena = new Arena(account);
  for (let first = 0; first < groupCount; first += step) {
    const all = table.export(arena, first, Math.min(step, groupCount - first));
    for (const { start, count } of splitRows(arena, all, limits))
      yield { arena, states: sliceBatch(arena, all, start, count) };
    arena.reset();
  }
}
