import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import type { Batches } from '../../compute/column/column.js';
import { type Context, mustSpill, roomOf } from '../../compute/context.js';
import { readSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { bitsForGroups, GroupTable } from './groups.js';

/** The part of a driver's room that a table may fill, so that it can still double. */
const TABLE_SHARE = 0.6;
/** Hashing this many times has parted any keys that can be parted. */
const LAST_LEVEL = 12;

/** The second phase of grouping: turns all the states of some keys into their results. */
export async function* finalAggregate(
  context: Context,
  plan: Aggregation,
  spillable: SpillableBatches,
  level = 1,
): Batches {
  const groups = new GroupTable(context, plan, {
    level,
    bits: bitsForGroups(plan, spillable.bytes, roomOf(context) / 8, 2),
  });
  const { table } = groups;
  const scratch = new Arena(context.account);
  try {
    for (const states of readSpillable(context, spillable, 'last')) {
      await context.pause();
      if (groups.overflowed) await groups.partition(scratch, states);
      else table.merge(scratch, states);
      scratch.reset();
      // A table the size of a batch is mostly room for the next batch's keys.
      const divisible = table.groupCount > context.limits.rows / 64 + 1 || table.bytes > 4 * context.limits.bytes;
      if (divisible && table.groupCount > 1 && level < LAST_LEVEL && mustSpill(context, table.bytes / TABLE_SHARE))
        await groups.overflow();
    }
    scratch.clear();
    if (!groups.overflowed) {
      for (const { arena, states } of groups.export()) {
        yield table.finish(arena, states);
        await context.pause();
      }
      return;
    }
    context.counters.add('extraPasses', 1);
    for (const part of await groups.partitions())
      if (part.rows > 0) yield* finalAggregate(context, plan, part, level + 1);
  } finally {
    scratch.clear();
    groups.free();
  }
}
