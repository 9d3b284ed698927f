import { type Aggregation, Aggregator } from '../../compute/aggregate/aggregator.js';
import type { Batches } from '../../compute/column/column.js';
import { type Context, mustSpill } from '../../compute/context.js';
import { MIB } from '../../memory/sizes.js';
import type { Schema } from '../../types/data-type.js';
import { makeRoom } from '../make-room.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';
import { STATE_BYTES, statesOf } from './states.js';

/** The part of a driver's room that its table may fill. It must be able to double, beside the partitions' buffer. */
const TABLE_SHARE = 1 / 3;
/** A `large` table misses the cache on every row. That pays, up to the `most`, while its groups have so many `rows` each. */
const TABLE = { large: 16 * MIB, most: 64 * MIB, rows: 2 };
/**
 * The values of quantiles are handed on sooner, since one group's make one row, which is copied whole. That is when they
 * fill a `share` of the room, or so many `batches` and so many bytes `perGroup`, which outweigh its key.
 */
const VALUES = { share: 1 / 8, batches: 2, perGroup: 512 };
/** If this part of a `sample` of rows makes new groups, the table is a waste, and `times` as many rows bypass it. */
const BYPASS = { newGroups: 0.9, sample: 100_000, times: 16 };

/** Whether a table that has taken so many rows should be handed on. */
function isFull({ bytes, groupCount, quantiles, isAscending }: Aggregator, rows: number, context: Context): boolean {
  if (quantiles.length > 0) {
    const enough = Math.max(VALUES.batches * context.limits.bytes, VALUES.perGroup * groupCount);
    return bytes > Math.min(enough, TABLE.large) || mustSpill(context, bytes / VALUES.share);
  }
  if (groupCount === 1) return false;
  if (isAscending && bytes > context.limits.bytes / 2) return true;
  return bytes > (rows > TABLE.rows * groupCount ? TABLE.most : TABLE.large) || mustSpill(context, bytes / TABLE_SHARE);
}

/** Puts out batches of keys and states. One key may come out several times. */
export async function* partialAggregate(input: Batches, context: Context, schema: Schema, plan: Aggregation): Batches {
  using table = new Aggregator(context.account, plan, context.constantHash, true);
  const keyed = plan.keys.length > 0;
  const rowCost = keyed ? STATE_BYTES * Math.min(plan.aggregates.length, table.stateCount) : 0;
  const batches = makeRoom(bounded(input, context), context, schema, table.expressions, rowCost);
  let [rows, bypassing] = [0, 0];
  for await (const { batch, arena, evaluation } of workspaces(batches, context, schema)) {
    if (bypassing > 0) {
      yield table.narrow(arena, table.exportRows(arena, evaluation, batch.length));
      table.free();
      bypassing -= batch.length;
      continue;
    }
    table.update(arena, evaluation, batch.length);
    rows += batch.length;
    const futile = keyed && table.groupCount > BYPASS.newGroups * rows;
    if (!isFull(table, rows, context) && !(futile && rows > BYPASS.sample)) continue;
    for (const { arena, states } of statesOf(table, context)) yield table.narrow(arena, states);
    table.free();
    [rows, bypassing] = [0, futile ? BYPASS.times * rows : 0];
  }
  for (const { arena, states } of statesOf(table, context)) yield table.narrow(arena, states);
}
