import type { Batches } from '../compute/column/column.js';
import { filterBatch } from '../compute/column/take.js';
import type { Context } from '../compute/context.js';
import type { BoundExpression } from '../plan/bound/plan.js';
import type { Schema } from '../types/data-type.js';
import { workspaces } from './workspaces.js';

/** Keeps the rows for which the condition is true. */
export async function* filter(input: Batches, context: Context, schema: Schema, condition: BoundExpression): Batches {
  for await (const { batch, arena, evaluation } of workspaces(input, context, schema)) {
    const passed = await evaluation.testWithPauses(condition, 0, context);
    const kept = filterBatch(arena, batch, passed);
    if (kept.length > 0) yield kept;
  }
}
