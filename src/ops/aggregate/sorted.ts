// Lists and quantiles need all of a group's values, so they are computed from rows that a sort has brought together.
// Groups that lie inside a batch are finished at once. The last of each batch may go on, so its values wait, in
// the heap while they fit and on disk after that. Only one group's finished lists must fit in memory.

import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import { groupStarts, resultsOf, valuesByGroup } from '../../compute/aggregate/sorted-groups.js';
import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { countBits } from '../../compute/column/bitmap.js';
import type { Batch, Batches, Column } from '../../compute/column/column.js';
import { slice, sliceBatch, takeBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { compare } from '../../compute/elementwise/compare.js';
import { encodeSortKeys } from '../../compute/keys/sort-keys.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import { gatherBy, keyOfAll } from '../../plan/bound/aggregates.js';
import type { BoundAggregate } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';
import { OpenGroup } from './open-group.js';

/** Aggregates rows that come group by group. For a quantile, the values of each group must ascend. */
export async function* aggregateSorted(input: Batches, context: Context, schema: Schema, plan: Aggregation): Batches {
  const keyParts = plan.keys.map(({ type }) => ({ type, nullable: true, descending: false, nullsFirst: false }));
  using scope = new Composite();
  const open = gatherBy(plan.aggregates, ({ fn, input, where }) => fn + keyOfAll(input, where)).map((alike) =>
    scope.own(new OpenGroup(context, alike)),
  );
  /** One row: the keys of the open group as one byte string, and then as they are. */
  using openKeys = new BatchBuilder(context.account);
  using closing = new Arena(context.account);

  function assemble({ length, columns: [, ...keys] }: Batch, results: readonly Column[]): Batch {
    const order: BoundAggregate[] = open.flatMap(({ aggregates }) => aggregates);
    return { length, columns: [...keys, ...plan.aggregates.map((aggregate) => results[order.indexOf(aggregate)]!)] };
  }

  async function* close(): Batches {
    const results: Column[] = [];
    for (const group of open) results.push(...(await group.close(closing)));
    yield assemble({ length: 1, columns: openKeys.batch.columns }, results);
    // The consumer may have retained the keys, so their memory cannot be written to again.
    openKeys.free();
    closing.free();
  }

  for await (const { batch, arena, evaluation } of workspaces(bounded(input, context), context, schema)) {
    const columns = plan.keys.map((key) => evaluation.evaluate(key));
    const encoded = encodeSortKeys(arena, keyParts, columns, batch.length);
    const starts = groupStarts(arena, encoded);
    const keys = takeBatch(arena, { length: batch.length, columns: [encoded, ...columns] }, starts);
    const lists = open.map(({ aggregates }) => valuesByGroup(arena, evaluation, aggregates[0]!, starts));
    const addToOpen = (row: number): void => {
      for (const [index, group] of open.entries()) group.add(arena, lists[index]!, row);
    };

    const [openKey] = openKeys.batch.columns;
    const continued = openKey ? countBits(arena, compare(arena, 'eq', encoded, openKey, 1).values, 1) : 0;
    if (continued > 0) addToOpen(0);
    if (continued === starts.count) continue;
    if (openKey) yield* close();

    const last = starts.count - 1;
    if (last > continued) {
      const results = open.flatMap(({ aggregates }, index) => {
        const whole = slice(arena, lists[index]!, continued, last - continued);
        return aggregates.map((aggregate) => resultsOf(arena, aggregate, whole));
      });
      yield assemble(sliceBatch(arena, keys, continued, last - continued), results);
    }
    openKeys.append(arena, sliceBatch(arena, keys, last, 1));
    addToOpen(last);
  }
  if (openKeys.length > 0 || plan.keys.length === 0) yield* close();
}
