import type { Batches } from '../compute/column.js';
import type { Context } from '../compute/context.js';
import { canGrow, rowBytes } from '../compute/functions/growth.js';
import { flatBytes, splitRows } from '../compute/split.js';
import { sliceBatch } from '../compute/take.js';
import { Arena } from '../memory/arena.js';
import type { BoundExpression } from '../plan/bound.js';
import { columnsOf } from '../plan/expressions.js';
import type { Schema } from '../plan/types.js';

/** The same rows, in batches small enough that what some expressions make of them is no larger than a batch should be. */
export function makeRoom(
  input: Batches,
  context: Context,
  schema: Schema,
  expressions: readonly BoundExpression[],
): Batches {
  const growing = expressions.filter(canGrow);
  return growing.length === 0 ? input : cut(input, context, schema, growing);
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
