// Rows are copied into growing columns beside their byte keys; the keys are radix-sorted; and rows are gathered in that
// order. All of it is held in memory, and past the budget that is OUT_OF_MEMORY.
import { ColumnBuilder } from '../compute/builder.js';
import { type Batches, laneOf } from '../compute/column.js';
import type { Context } from '../compute/context.js';
import { encodeSortKeys, keyPartOf, sortRows } from '../compute/sort-keys.js';
import { takeInBatches } from '../compute/split.js';
import { Lane } from '../kernels/codes.js';
import { Arena } from '../memory/arena.js';
import type { BoundSortKey } from '../plan/bound.js';
import type { Schema } from '../plan/types.js';
import { workspaces } from './workspaces.js';

/** Sorts rows. Those with equal keys keep their order. */
export async function* sort(input: Batches, context: Context, schema: Schema, keys: readonly BoundSortKey[]): Batches {
  const { account, limits, pause } = context;
  const columns = schema.map(({ type }) => new ColumnBuilder(account, laneOf(type)));
  const sortKeys = new ColumnBuilder(account, Lane.Bytes);
  const sorting = new Arena(account);
  try {
    for await (const { batch, arena, frame } of workspaces(input, context, schema)) {
      const values = keys.map(({ expression }) => frame.evaluate(expression));
      sortKeys.append(arena, encodeSortKeys(arena, keys.map(keyPartOf), values, batch.length));
      for (const [position, builder] of columns.entries()) builder.append(arena, batch.columns[position]!);
    }
    const order = await sortRows(sorting, sortKeys.column, pause);
    sortKeys.free();
    const rows = { length: order.count, columns: columns.map(({ column }) => column) };
    for (const batch of takeInBatches(account, rows, order, limits)) {
      yield batch;
      await pause();
    }
  } finally {
    sorting.clear();
    for (const builder of [sortKeys, ...columns]) builder.free();
  }
}
