import { Grouper } from '../compute/aggregate/grouper.js';
import type { Batches } from '../compute/column/column.js';
import type { Context } from '../compute/context.js';
import { SpillwayError } from '../errors/spillway-error.js';
import type { BoundStep } from '../plan/bound/plan.js';
import type { Schema } from '../types/data-type.js';
import { workspaces } from './workspaces.js';

/** Passes its rows on, and fails once they have shown too many different values. Each driver counts by itself. */
export async function* limitValues(
  input: Batches,
  context: Context,
  schema: Schema,
  { value, most, message }: Pick<BoundStep<'limit values'>, 'value' | 'most' | 'message'>,
): Batches {
  const grouper = new Grouper(context.account, [value.type], false);
  try {
    for await (const { batch, arena, evaluation } of workspaces(input, context, schema)) {
      grouper.group(arena, [evaluation.evaluate(value)], batch.length);
      if (grouper.table.size > most) throw new SpillwayError('LIMIT_EXCEEDED', message);
      yield batch;
    }
  } finally {
    grouper.free();
  }
}
