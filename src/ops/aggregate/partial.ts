import { type Aggregation, Aggregator } from '../../compute/aggregate/aggregator.js';
import type { Batches } from '../../compute/column/column.js';
import { type Context, mustSpill } from '../../compute/context.js';
import { MIB } from '../../memory/sizes.js';
import { operandsOf } from '../../plan/bound/aggregates.js';
import type { Schema } from '../../types/data-type.js';
import { makeRoom } from '../make-room.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';
import { STATE_BYTES, statesOf } from './states.js';

/** The part of a driver's room that its table may fill. It must be able to double, beside the partitions' buffer. */
const TABLE_SHARE = 1 / 3;
/** A larger table misses the cache on every row, which costs more than merging twice. */
const LARGEST_TABLE = 16 * MIB;
/** If this part of a `sample` of rows makes new groups, the table is a waste, and `times` as many rows bypass it. */
const BYPASS = { newGroups: 0.9, sample: 100_000, times: 16 };

/** Puts out batches of keys and states. One key may come out several times. */
export async function* partialAggregate(input: Batches, context: Context, schema: Schema, plan: Aggregation): Batches {
  using table = new Aggregator(context.account, plan, context.constantHash);
  const keyed = plan.keys.length > 0;
  const expressions = [...plan.keys, ...plan.aggregates.flatMap(operandsOf)];
  const rowCost = keyed ? STATE_BYTES * plan.aggregates.length : 0;
  const batches = makeRoom(bounded(input, context), context, schema, expressions, rowCost);
  let [rows, bypassing] = [0, 0];
  for await (const { batch, arena, evaluation } of workspaces(batches, context, schema)) {
    if (bypassing > 0) {
      yield table.exportRows(arena, evaluation, batch.length);
      table.free();
      bypassing -= batch.length;
      continue;
    }
    table.update(arena, evaluation, batch.length);
    rows += batch.length;
    const futile = table.groupCount > BYPASS.newGroups * rows;
    const full = table.bytes > LARGEST_TABLE || mustSpill(context, table.bytes / TABLE_SHARE);
    if (!keyed || table.groupCount === 1 || !(full || (futile && rows > BYPASS.sample))) continue;
    for (const { states } of statesOf(table, context)) yield states;
    table.free();
    [rows, bypassing] = [0, futile ? BYPASS.times * rows : 0];
  }
  for (const { states } of statesOf(table, context)) yield states;
}
