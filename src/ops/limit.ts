import type { Batches } from '../compute/column/column.js';
import { sliceBatch } from '../compute/column/take.js';
import type { Context } from '../compute/context.js';
import { workspaces } from './workspaces.js';

/** Passes over `offset` rows, then keeps the next `count`. */
export async function* limit(input: Batches, context: Context, count: number, offset: number): Batches {
  if (count === 0) return;
  let toSkip = offset;
  let remaining = count;
  for await (const { batch, arena } of workspaces(input, context, [])) {
    const start = Math.min(toSkip, batch.length);
    const length = Math.min(remaining, batch.length - start);
    toSkip -= start;
    remaining -= length;
    if (length > 0) yield sliceBatch(arena, batch, start, length);
    if (remaining === 0) return; // Leaving the loop closes the input and cancels its reads.
  }
}
