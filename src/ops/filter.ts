import type { Batches } from '../compute/column.js';
import type { Context } from '../compute/context.js';
import { filterBatch } from '../compute/take.js';
import type { BoundExpression } from '../plan/bound.js';
import type { Schema } from '../plan/types.js';
import { runWithPauses } from '../streams/run-with-pauses.js';
import { workspaces } from './workspaces.js';

/** Keeps the rows for which the condition is true. */
export async function* filter(input: Batches, context: Context, schema: Schema, condition: BoundExpression): Batches {
  for await (const { batch, arena, frame } of workspaces(input, context, schema)) {
    const passed = await runWithPauses(frame.testInSlices(condition, 0, context.limits), context.pause);
    const kept = filterBatch(arena, batch, passed);
    if (kept.length > 0) yield kept;
  }
}
