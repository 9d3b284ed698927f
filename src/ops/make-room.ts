import type { Batches } from '../compute/column.js';
import type { Context } from '../compute/context.js';
import { canGrow, rowBytes } from '../compute/functions/growth.js';
import { flatBytes, splitRows } from '../compute/split.js';
import { sliceBatch } from '../compute/take.js';
import { Arena } from '../memory/arena.js';
import type { BoundExpression } from '../plan/bound.js';
import { argumentsOf, columnsOf } from '../plan/expressions.js';
import { postOrder } from '../plan/post-order.js';
import type { Schema } from '../plan/types.js';
import { bounded } from './reshape.js';

/** What a row takes in each step of an expression: a value, and now and then a wider one or a selection. */
const NODE_BYTES = 12;
/** Working memory is reused for each batch and passed on to no one, so it may be this many times a batch's size. */
const WORKING_BATCHES = 2;

/**
 * The same rows, in batches small enough that what some expressions make of them is no larger than a batch should be.
 * `rowCost` is any further memory that the step takes for each row.
 */
export function makeRoom(
  input: Batches,
  context: Context,
  schema: Schema,
  expressions: readonly BoundExpression[],
  rowCost = 0,
): Batches {
  const computed = postOrder(expressions, argumentsOf).filter(({ op }) => op !== 'column' && op !== 'literal');
  const rows = Math.ceil((WORKING_BATCHES * context.limits.bytes) / (NODE_BYTES * computed.length + rowCost));
  const narrow = rows < context.limits.rows ? atMost(input, context, rows) : input;
  const growing = expressions.filter(canGrow);
  return growing.length === 0 ? narrow : cut(narrow, context, schema, growing);
}

function atMost(input: Batches, context: Context, rows: number): Batches {
  return bounded(input, { ...context, limits: { rows, bytes: Infinity } });
}

async function* cut(input: Batches, context: Context, schema: Schema, growing: readonly BoundExpression[]): Batches {
  const names = [...new Set(growing.flatMap((expression) => [...columnsOf(expression)]))];
  const positions = names.map((name) => schema.findIndex((field) => field.name === name));
  const arena = new Arena(context.account);
  try {
    for await (const batch of input) {
      const { length } = batch;
      const columns = positions.map((position) => batch.columns[position]!);
      const sizes = columns.map((column) => flatBytes(arena, column, 0, length) / length);
      const known = (part: BoundExpression) => (part.op === 'column' ? sizes[names.indexOf(part.name)] : undefined);
      const made = growing.reduce((sum, expression) => sum + rowBytes(expression, known), 1);
      const read = sizes.reduce((sum, size) => sum + size, 1);
      // The rows suit the average, and the bytes keep a run of long ones from coming together.
      const rows = Math.ceil(context.limits.bytes / made);
      for (const { start, count } of splitRows(arena, { length, columns }, { rows, bytes: rows * read })) {
        yield sliceBatch(arena, batch, start, count);
        arena.reset();
      }
    }
  } finally {
    arena.clear();
  }
}
