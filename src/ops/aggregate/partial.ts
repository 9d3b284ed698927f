import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import type { Batches } from '../../compute/column/column.js';
import { type Context, canKeep, mustSpill } from '../../compute/context.js';
import type { Partitioning } from '../../compute/spill/partitioner.js';
import { type SpillableBatches, SpillableWriter } from '../../compute/spill/spillable-batches.js';
import { MIB } from '../../memory/sizes.js';
import { operandsOf } from '../../plan/bound/aggregates.js';
import type { Schema } from '../../types/data-type.js';
import { makeRoom } from '../make-room.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';
import { GroupTable, STATE_BYTES } from './groups.js';

/** The part of a driver's room that its table may fill. It must be able to double, beside the partitions' buffer. */
const TABLE_SHARE = 1 / 3;
/** A larger table misses the cache on every row, which costs more than merging twice. */
const LARGEST_TABLE = 16 * MIB;
/** When this many of the rows make new groups, hashing them twice is a waste, and the next so many times as many skip it. */
const BYPASS = { newGroups: 0.9, sample: 100_000, times: 16 };
/** Fewer groups than this are quicker merged on one thread than partitioned. */
const FEW_GROUPS = 50_000;

/** What each driver delivers: its groups in one spillable list if they are few, and otherwise in a spillable list for each partition. */
export type PartialGroups = { readonly loose: SpillableBatches } | { readonly partitions: readonly SpillableBatches[] };

/** The first phase of grouping. */
export async function partialAggregate(
  input: Batches,
  context: Context,
  schema: Schema,
  plan: Aggregation,
  partitioning: Partitioning,
): Promise<void> {
  const groups = new GroupTable(context, plan, partitioning);
  const loose = new SpillableWriter(context);
  const { table } = groups;
  const keyed = plan.keys.length > 0;
  const operands = plan.aggregates.flatMap(operandsOf);
  const batches = makeRoom(
    bounded(input, context),
    context,
    schema,
    [...plan.keys, ...operands],
    keyed ? STATE_BYTES * plan.aggregates.length : 0,
  );
  let [rows, bypassing] = [0, 0];
  try {
    for await (const { batch, arena, evaluation } of workspaces(batches, context, schema)) {
      if (bypassing > 0) {
        await groups.partition(arena, table.exportRows(arena, evaluation, batch.length));
        table.free();
        bypassing -= batch.length;
        context.counters.add('rows', batch.length);
        continue;
      }
      table.update(arena, evaluation, batch.length);
      rows += batch.length;
      const futile = table.groupCount > BYPASS.newGroups * rows;
      const full = table.bytes > LARGEST_TABLE || mustSpill(context, table.bytes / TABLE_SHARE);
      if (!keyed || table.groupCount === 1 || !(full || (futile && rows > BYPASS.sample))) continue;
      context.counters.add('rows', table.groupCount);
      await groups.overflow();
      [rows, bypassing] = [0, futile ? BYPASS.times * rows : 0];
    }
    context.counters.add('rows', table.groupCount);
    if (groups.overflowed || table.groupCount > FEW_GROUPS) {
      context.deliver({ partitions: await groups.partitions() } satisfies PartialGroups);
      return;
    }
    // Without keys the step never spills, so no file is open for it. Small tables add up when a union feeds the step.
    const stays = !keyed || (table.bytes < context.limits.bytes && !context.account.underPressure);
    for (const { arena, states } of groups.export()) loose.add(arena, states, stays || canKeep(context));
    context.deliver({ loose: loose.finish() } satisfies PartialGroups);
  } finally {
    groups.free();
    loose.free();
  }
}
