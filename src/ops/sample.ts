import type { Batches } from '../compute/column.js';
import type { Context } from '../compute/context.js';
import { takeBatch } from '../compute/take.js';
import { workspaces } from './workspaces.js';

/** Keeps each row with the chance `fraction`. It goes by their places, so it must be given all rows, in order. */
export async function* sample(input: Batches, context: Context, fraction: number, seed: number): Batches {
  let before = 0;
  for await (const { batch, arena } of workspaces(input, context, [])) {
    const rows = arena.allocate(4 * batch.length);
    const count = arena.kernels.sampleRows(rows, seed, fraction, before, batch.length);
    before += batch.length;
    if (count > 0) yield count === batch.length ? batch : takeBatch(arena, batch, { rows, count });
  }
}
