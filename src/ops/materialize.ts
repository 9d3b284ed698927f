import type { Batches } from '../compute/column/column.js';
import { type Context, canKeep } from '../compute/context.js';
import { readSpillable, type SpillableBatches, SpillableWriter } from '../compute/spill/spillable-batches.js';
import { paced } from './paced.js';
import { bounded } from './reshape.js';
import { workspaces } from './workspaces.js';

/** Copies all batches to the heap while there is room, and then to disk. */
export async function materialize(input: Batches, context: Context): Promise<SpillableBatches> {
  using writer = new SpillableWriter(context, { keepsDictionaries: true });
  for await (const { batch, arena } of workspaces(bounded(input, context), context, [])) {
    writer.add(arena, batch, writer.rows === 0 || canKeep(context));
  }
  return writer.finish();
}

/** Materialized rows as an operator's input. After the `'last'` reading, their place on disk is free. */
export function replay(context: Context, rows: SpillableBatches, reading: 'again' | 'last'): Batches {
  return paced(context, readSpillable(context, rows, reading));
}
