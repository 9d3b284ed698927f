import type { Batches } from '../compute/column/column.js';
import type { Context } from '../compute/context.js';
import type { Projection } from '../plan/bound/plan.js';
import { positionsIn, type Schema } from '../types/data-type.js';
import { workspaces } from './workspaces.js';

/** Puts out each batch once for each variant: the columns of `output` that the input has, and then the variant's. */
export async function* expand(
  input: Batches,
  context: Context,
  schema: Schema,
  output: Schema,
  variants: readonly Projection[],
): Batches {
  const carried = positionsIn(schema, output.slice(0, output.length - variants[0]!.length));
  async function* repeated(): Batches {
    for await (const batch of input) for (const _ of variants) yield batch;
  }
  // A workspace for each repeat, so that memory does not grow with the number of variants.
  let repeats = 0;
  for await (const { batch, evaluation } of workspaces(repeated(), context, schema)) {
    const added = variants[repeats++ % variants.length]!.map((value) => evaluation.evaluate(value));
    yield { length: batch.length, columns: [...carried.map((position) => batch.columns[position]!), ...added] };
    await context.pause();
  }
}

/** The input, or if it has no rows, these rows of literals. */
export async function* ifEmpty(input: Batches, context: Context, rows: readonly Projection[]): Batches {
  async function* oneRow(): Batches {
    yield { length: 1, columns: [] };
  }
  let isEmpty = true;
  for await (const batch of input) {
    isEmpty = false;
    yield batch;
  }
  if (isEmpty) yield* expand(oneRow(), context, [], [], rows);
}
