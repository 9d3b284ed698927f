import { splitRows } from '../compute/column/batch-limits.js';
import type { Batch, Batches } from '../compute/column/column.js';
import { sliceBatch } from '../compute/column/take.js';
import type { Context } from '../compute/context.js';
import { Arena } from '../memory/arena.js';

/** Applies a function that writes every value out in full, to as many rows at a time as keep its result small. */
export async function* reshape(
  input: Batches,
  context: Context,
  convert: (arena: Arena, batch: Batch) => Batch,
): Batches {
  using arena = new Arena(context.account);
  // Batches are sized by an estimate, so one that is only somewhat large is not worth cutting.
  const limits = { ...context.limits, bytes: 2 * context.limits.bytes };
  for await (const batch of input) {
    for (const { start, count } of splitRows(arena, batch, limits)) {
      yield convert(arena, sliceBatch(arena, batch, start, count));
      arena.reset();
      // A small batch over a dictionary of long values can stand for gigabytes.
      if (start + count < batch.length) await context.pause();
    }
  }
}

/** The same rows, in batches that stay small when they are copied out in full. */
export function bounded(input: Batches, context: Context): Batches {
  return reshape(input, context, (_, batch) => batch);
}
