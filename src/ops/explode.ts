// A batch is exploded a chunk of items at a time, and each chunk is cut by the bytes that it would copy. So neither a
// long list nor a wide row beside it makes a large batch.

import { type BatchLimits, splitRows } from '../compute/column/batch-limits.js';
import type { Batch, Batches, Column, Selection } from '../compute/column/column.js';
import { type ItemChunk, itemChunksOf } from '../compute/column/item-chunks.js';
import { slice, takeBatch } from '../compute/column/take.js';
import type { Context } from '../compute/context.js';
import { takePicks } from '../compute/elementwise/items.js';
import { Arena } from '../memory/arena.js';
import type { BoundStep } from '../plan/bound/plan.js';
import { childFields, positionsIn, type Schema } from '../types/data-type.js';
import { workspaces } from './workspaces.js';

/** Puts out a row for each item, in order: the carried columns, the item, and perhaps its place. */
export async function* explode(
  input: Batches,
  context: Context,
  schema: Schema,
  step: Omit<BoundStep<'explode'>, 'input'>,
): Batches {
  const listAt = schema.findIndex(({ name }) => name === step.column);
  const carriedAt = positionsIn(schema, step.schema.slice(0, step.position ? -2 : -1));
  const { limits } = context;
  const itemType = childFields(schema[listAt]!.type)[0]!.type;
  using output = new Arena(context.account);
  for await (const { batch, arena } of workspaces(input, context, schema)) {
    const list = batch.columns[listAt]!;
    const items = list.children[0]!;
    const carried = { length: batch.length, columns: carriedAt.map((position) => batch.columns[position]!) };
    for (const chunk of itemChunksOf(arena, list, step.outer, limits)) {
      for (const { start, count } of cut(arena, carried, items, chunk, limits)) {
        const places = slice(output, chunk.places, start, count);
        const picks = { ...partOf(chunk.items, start, count), found: places.validity };
        const { columns } = takeBatch(output, carried, partOf(chunk.owners, start, count));
        const item = takePicks(output, items, itemType, picks);
        yield { length: count, columns: [...columns, item, ...(step.position ? [places] : [])] };
        output.reset();
        await context.pause();
      }
    }
  }
}

/** Runs of a chunk in which both the repeated rows and the items are within the limits. */
function* cut(
  arena: Arena,
  carried: Batch,
  items: Column,
  chunk: ItemChunk,
  limits: BatchLimits,
): Generator<{ start: number; count: number }> {
  const itemBatch = { length: items.length, columns: items.length > 0 ? [items] : [] };
  for (const run of splitRows(arena, carried, limits, chunk.owners)) {
    for (const { start, count } of splitRows(arena, itemBatch, limits, partOf(chunk.items, run.start, run.count)))
      yield { start: run.start + start, count };
  }
}

function partOf({ rows }: Selection, start: number, count: number): Selection {
  return { rows: rows + 4 * start, count };
}
