// The quantiles of a group that is too large to be copied. Its other states are merged as usual, and its values stay
// where the repartition put them, in the heap or on disk, to be searched there.

import type { Aggregator } from '../../compute/aggregate/aggregator.js';
import { quantileSpan } from '../../compute/aggregate/quantiles.js';
import { pairOf, valuesAtRanks } from '../../compute/aggregate/rank-search.js';
import { selectQuantiles } from '../../compute/aggregate/selection.js';
import { type Batch, makeColumn, makeList, offsetSpan } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { readStates, type StateSplit } from './state-reader.js';

/**
 * If all the states are of one group, gives its results as a batch that lies in `arena`. Otherwise it gives nothing,
 * and the states can still be read. The table must be empty, and is left to be freed.
 */
export async function finishLargeGroup(
  context: Context,
  arena: Arena,
  table: Aggregator,
  split: StateSplit,
): Promise<Batch | undefined> {
  const counts = new Map(table.quantiles.map(({ column }) => [column, 0]));
  for (const { length, columns } of readStates(context, split, 'again')) {
    await context.pause();
    const noItems = arena.filled(4 * (length + 1), 0);
    const others = [...columns];
    for (const [column, count] of counts) {
      counts.set(column, count + offsetSpan(arena.heap, columns[column]!));
      others[column] = makeList(length, 0, noItems, columns[column]!.children[0]!);
    }
    table.merge(arena, { length, columns: others });
    arena.reset();
    if (table.groupCount > 1) return undefined;
  }

  const results = [...table.finish(arena, table.export(arena, 0, 1)).columns];
  for (const [column, count] of counts) {
    if (count === 0) continue;
    const wanted = table.quantiles
      .filter((quantile) => quantile.column === column)
      .map((quantile) => ({ ...quantile, ...quantileSpan(count, quantile.aggregate.fraction!) }));
    const ranks = new Set(wanted.flatMap(({ start, end }) => [start, end - 1]));
    const found = await valuesAtRanks(context, () => readStates(context, split, 'again'), column, count, [...ranks]);
    for (const { aggregate, result, start, end, fraction } of wanted) {
      const items = makeColumn(StorageType.I64, 2, 0, pairOf(arena, found.get(start)!, found.get(end - 1)!));
      results[result] = selectQuantiles(arena, makeList(1, 0, arena.words([0, 2]), items), fraction, aggregate.type);
    }
  }
  return { length: 1, columns: results };
}
