import type { Batches } from '../compute/column/column.js';
import { type Context, canKeep } from '../compute/context.js';
import { type SpillableBatches, SpillableWriter } from '../compute/spill/spillable-batches.js';
import { bounded } from './reshape.js';
import { workspaces } from './workspaces.js';

/** Copies all batches into a spillable list: in the heap while there is room, and then on disk. */
export async function materialize(input: Batches, context: Context): Promise<SpillableBatches> {
  const writer = new SpillableWriter(context);
  try {
    for await (const { batch, arena } of workspaces(bounded(input, context), context, [])) {
      writer.add(arena, batch, writer.rows === 0 || canKeep(context));
    }
    return writer.finish();
  } finally {
    writer.free();
  }
}
