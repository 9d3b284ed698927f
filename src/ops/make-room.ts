import type { Batches } from '../compute/column/column.js';
import { sliceBatch } from '../compute/column/take.js';
import type { Context } from '../compute/context.js';
import { Slicer } from '../compute/expression/slicer.js';
import { Arena } from '../memory/arena.js';
import type { BoundExpression } from '../plan/bound/plan.js';
import { runWithPauses } from '../streams/run-with-pauses.js';
import type { Schema } from '../types/data-type.js';

/**
 * The same rows, in batches small enough that some expressions take neither much memory nor much time over one.
 * `rowCost` is any further memory that the step takes for each row.
 */
export function makeRoom(
  input: Batches,
  context: Context,
  schema: Schema,
  expressions: readonly BoundExpression[],
  rowCost = 0,
): Batches {
  const slicer = new Slicer(expressions, rowCost);
  return slicer.isIdle(context.limits) ? input : cut(input, context, schema, slicer);
}

async function* cut(input: Batches, { account, limits, pause }: Context, schema: Schema, slicer: Slicer): Batches {
  const positions = new Map(schema.map(({ name }, position) => [name, position]));
  using arena = new Arena(account);
  for await (const batch of input) {
    await runWithPauses(slicer.prepare(), pause);
    const columnNamed = (name: string) => batch.columns[positions.get(name)!]!;
    for (const { start, count } of slicer.slices(arena, batch.length, columnNamed, limits)) {
      if (start > 0) await pause();
      yield sliceBatch(arena, batch, start, count);
      arena.reset();
    }
  }
}
