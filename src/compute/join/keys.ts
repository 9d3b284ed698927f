import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { columnsOf } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import { splitRows } from '../column/batch-limits.js';
import { both } from '../column/bitmap.js';
import type { Batch, Column } from '../column/column.js';
import { slice, sliceBatch } from '../column/take.js';
import type { Context } from '../context.js';
import type { EvalContext } from '../expression/eval-context.js';
import { Evaluator } from '../expression/evaluator.js';
import type { RangeCondition } from './range-condition.js';
import type { TableSpan } from './steps.js';

/** One input of a join. */
export interface JoinInput {
  readonly schema: Schema;
  readonly keys: readonly BoundExpression[];
  /** On a build side, the inequalities that its table should have an index for. */
  readonly range?: RangeCondition | undefined;
}

/** All the rows of a table, in one batch, and their keys. */
export interface BuildSide {
  readonly side: JoinInput;
  readonly rows: Batch;
}

/** The keys of some rows, and the rows in which none is null. */
export interface KeyColumns {
  readonly columns: readonly Column[];
  readonly validity: Address;
}

export function keysOf(arena: Arena, evaluation: EvalContext, { keys }: JoinInput, length: number): KeyColumns {
  const columns: Column[] = [];
  let validity = 0;
  for (const key of keys) {
    const column = evaluation.evaluate(key);
    columns.push(column);
    validity = both(arena, validity, column.validity, length);
  }
  return { columns, validity };
}

/** Visits the keys of a span of rows, a batch at a time, and resets `arena` after each. */
export async function visitKeys(
  context: Context,
  arena: Arena,
  { side, rows }: BuildSide,
  span: TableSpan,
  visit: (keys: KeyColumns, start: number, count: number) => void,
  order: 'forward' | 'backward' = 'forward',
): Promise<void> {
  using evaluator = new Evaluator(context.account, side.schema);
  const names = columnsOf(side.keys);
  const used = { length: rows.length, columns: rows.columns.filter((_, at) => names.has(side.schema[at]!.name)) };
  const pieces = [...splitRows(arena, sliceBatch(arena, used, span.start, span.count), context.limits)];
  for (const piece of order === 'forward' ? pieces : pieces.reverse()) {
    const [start, count] = [span.start + piece.start, piece.count];
    const evaluation = evaluator.overLazy(arena, count, (at) => slice(arena, rows.columns[at]!, start, count));
    visit(keysOf(arena, evaluation, side, count), start, count);
    arena.reset();
    await context.pause();
  }
}
