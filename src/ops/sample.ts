import type { Batches } from '../compute/column/column.js';
import { sampleRows } from '../compute/column/select-rows.js';
import { takeBatch } from '../compute/column/take.js';
import type { Context } from '../compute/context.js';
import { workspaces } from './workspaces.js';

/** Keeps each row with the chance `fraction`. It goes by their places, so it must be given all rows, in order, from the `first` on. */
export async function* sample(input: Batches, context: Context, fraction: number, seed: number, first = 0): Batches {
  let before = first;
  for await (const { batch, arena } of workspaces(input, context, [])) {
    const kept = sampleRows(arena, batch.length, before, fraction, seed);
    before += batch.length;
    if (kept.count > 0) yield kept.count === batch.length ? batch : takeBatch(arena, batch, kept);
  }
}
