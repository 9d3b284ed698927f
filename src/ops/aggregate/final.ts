import { type Aggregation, Aggregator } from '../../compute/aggregate/aggregator.js';
import type { Batches } from '../../compute/column/column.js';
import { type Context, mustSpill, roomOf } from '../../compute/context.js';
import { readSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import { HashPartitioner, type HashPartitioning } from '../hash-partitioner.js';
import { bitsForGroups, statesOf } from './states.js';

/** The part of a driver's room that a table may fill, so that it can still double. */
const TABLE_SHARE = 0.6;
/** Hashing this many times has parted any keys that can be parted. */
const LAST_LEVEL = 12;

/** Merges all the states of some keys, which `partitioning` has brought together, and puts out their results. */
export async function* finalAggregate(
  context: Context,
  plan: Aggregation,
  partitioning: HashPartitioning,
  rows: SpillableBatches,
): Batches {
  const level = partitioning.level + 1;
  const finer = { ...partitioning, level, bits: bitsForGroups(plan, rows.bytes, roomOf(context) / 8, 2) };
  using table = new Aggregator(context.account, plan, context.constantHash);
  using scratch = new Arena(context.account);
  using scope = new Composite();
  let overflow: HashPartitioner | undefined;
  for (const batch of readSpillable(context, rows, 'last')) {
    await context.pause();
    if (overflow) await overflow.add(batch);
    else table.merge(scratch, batch);
    scratch.reset();
    // A table the size of a batch is mostly room for the next batch's keys.
    const divisible = table.groupCount > context.limits.rows / 64 + 1 || table.bytes > 4 * context.limits.bytes;
    if (!divisible || table.groupCount <= 1 || level >= LAST_LEVEL) continue;
    if (!mustSpill(context, table.bytes / TABLE_SHARE)) continue;
    scratch.free();
    overflow = scope.own(new HashPartitioner(context, finer));
    for (const { states } of statesOf(table, context)) await overflow.add(states);
    table.free();
  }
  scratch.free();
  if (!overflow) {
    for (const { arena, states } of statesOf(table, context)) {
      yield table.finish(arena, states);
      await context.pause();
    }
    return;
  }
  context.counters.add('extraPasses', 1);
  const parts = await overflow.finish();
  overflow.free();
  for (const part of parts) if (part.rows > 0) yield* finalAggregate(context, plan, finer, part);
}
