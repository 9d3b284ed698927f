import type { Batches } from '../compute/column/column.js';
import type { Context } from '../compute/context.js';
import type { BoundExpression } from '../plan/bound/plan.js';
import type { Schema } from '../types/data-type.js';
import { makeRoom } from './make-room.js';
import { workspaces } from './workspaces.js';

/** Computes a column from each expression. A column that is only passed on is not copied. */
export async function* project(
  input: Batches,
  context: Context,
  schema: Schema,
  expressions: readonly BoundExpression[],
): Batches {
  const batches = makeRoom(input, context, schema, expressions);
  for await (const { batch, evaluation } of workspaces(batches, context, schema)) {
    yield { ...batch, columns: expressions.map((expression) => evaluation.evaluate(expression)) };
  }
}
