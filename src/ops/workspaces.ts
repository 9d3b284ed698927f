import type { Batch, Batches } from '../compute/column/column.js';
import type { Context } from '../compute/context.js';
import type { EvalContext } from '../compute/expression/eval-context.js';
import { Evaluator } from '../compute/expression/evaluator.js';
import { Arena } from '../memory/arena.js';
import type { Schema } from '../types/data-type.js';

/** A batch, with memory that lasts as long as it does and the means to evaluate expressions over it. */
export interface Workspace {
  readonly batch: Batch;
  readonly arena: Arena;
  readonly evaluation: EvalContext;
}

/** The batches of an operator's input, each ready to be computed on. */
export async function* workspaces(
  input: Batches,
  { account, split }: Context,
  schema: Schema,
): AsyncIterable<Workspace> {
  using arena = new Arena(account);
  using evaluator = new Evaluator(account, schema);
  let position = { split: -1, row: 0 };
  for await (const batch of input) {
    if (position.split !== split()) position = { split: split(), row: 0 };
    yield { batch, arena, evaluation: evaluator.over(arena, batch, position) };
    position = { split: position.split, row: position.row + batch.length };
    arena.reset();
  }
}
