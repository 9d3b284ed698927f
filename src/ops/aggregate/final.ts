import { type Aggregation, Aggregator } from '../../compute/aggregate/aggregator.js';
import type { Batches } from '../../compute/column/column.js';
import { type Context, mustSpill, roomOf } from '../../compute/context.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import { MIB } from '../../memory/sizes.js';
import { HashPartitioner, type HashPartitioning } from '../hash-partitioner.js';
import { finishLargeGroup } from './large-group.js';
import { measureStates, readStates, type StateSplit } from './state-reader.js';
import { bitsForGroups, statesOf } from './states.js';

/** The part of a driver's room that a table may fill, so that it can still double. */
const TABLE_SHARE = 0.6;
/** Hashing this many times has parted any keys that can be parted. */
const LAST_LEVEL = 12;
/** A kernel cannot pause, and selecting among more values than fill this much would keep the event loop waiting. */
const MOST_VALUES = 64 * MIB;
/** States with quantiles are large if they take this part of the room, or more than a batch. */
const LARGE_SHARE = 1 / 8;
/** States with quantiles that take this part of the room would fill the table, where each value has its group beside it. */
const UNMERGED_SHARE = TABLE_SHARE / 2;
/** Slots are made at once for a group in each row of states, up to the `most`, and one for so many `bytes` of room. */
const RESERVED = { most: 150_000, bytes: 256 };
/** What a result takes, even one that is null. */
const RESULT_BYTES = 8;

/** Merges all the states of some keys, which `partitioning` has brought together, and puts out their results. */
export async function* finalAggregate(
  context: Context,
  plan: Aggregation,
  partitioning: HashPartitioning,
  split: StateSplit,
): Batches {
  const level = partitioning.level + 1;
  using table = new Aggregator(context.account, plan, context.constantHash);
  const size = measureStates(context, split, table.quantiles.length > 0);
  const finer = { ...partitioning, level, bits: bitsForGroups(plan, size.bytes, roomOf(context) / 8, 2) };
  using scratch = new Arena(context.account);
  using scope = new Composite();
  const isLarge =
    table.quantiles.length > 0 && size.bytes > Math.min(context.limits.bytes, LARGE_SHARE * roomOf(context));
  let overflow: HashPartitioner | undefined;
  if (isLarge) {
    const results = await finishLargeGroup(context, scratch, table, split);
    if (results) return yield results;
    table.free();
    // A full table could have most of its values in one group, and that is handed on as one row, in several copies.
    if (level < LAST_LEVEL && size.bytes > Math.max(context.limits.bytes, UNMERGED_SHARE * roomOf(context)))
      overflow = scope.own(new HashPartitioner(context, finer));
  }
  if (!overflow) table.reserve(Math.min(size.rows, RESERVED.most, roomOf(context) / RESERVED.bytes));
  for (const batch of readStates(context, split, 'last')) {
    const turn = context.pause();
    if (turn) await turn;
    if (overflow) await overflow.add(batch);
    else table.merge(scratch, batch);
    scratch.reset();
    // A table the size of a batch is mostly room for the next batch's keys.
    const divisible = table.groupCount > context.limits.rows / 64 + 1 || table.bytes > 4 * context.limits.bytes;
    // Large states are known to have further groups, even while the table has one.
    if (overflow || !divisible || (table.groupCount <= 1 && !isLarge) || level >= LAST_LEVEL) continue;
    if (!mustSpill(context, table.bytes / TABLE_SHARE) && !(isLarge && table.bytes > MOST_VALUES)) continue;
    scratch.free();
    overflow = scope.own(new HashPartitioner(context, finer));
    for (const { states } of statesOf(table, context)) await overflow.add(states);
    table.free();
  }
  scratch.free();
  if (!overflow) {
    for (const { arena, states } of statesOf(table, context, RESULT_BYTES * plan.aggregates.length)) {
      yield table.finish(arena, states);
      await context.pause();
    }
    return;
  }
  context.counters.add('extraPasses', 1);
  const parts = await overflow.finish();
  overflow.free();
  for (const rows of parts)
    if (rows.rows > 0) yield* finalAggregate(context, plan, finer, { ...split, blocks: [], rows });
}
