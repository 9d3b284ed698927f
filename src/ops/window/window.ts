// Computes window functions over rows that are sorted by their keys. Each function records what it needs of the rows in
// row buffers, which spill, and drops it once no frame can reach it. The input is read only as far as some frame looks
// ahead, and the rows wait in a buffer of their own meanwhile. So memory holds a few chunks of each buffer, and disk at
// most a partition.

import type { Batches, Column } from '../../compute/column/column.js';
import { slice } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { Runs } from '../../compute/window/runs.js';
import { type RowSpan, type WindowEvaluator, WindowInput } from '../../compute/window/window-input.js';
import { Arena } from '../../memory/arena.js';
import { keyOfAll } from '../../plan/bound/aggregates.js';
import type { BoundExpression, BoundStep } from '../../plan/bound/plan.js';
import { positionsIn, type Schema } from '../../types/data-type.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';
import { createFunction } from './functions.js';

/** A function's largest arrays take this much for each row. It has several, and a batch's worth of memory for each. */
const BYTES_PER_ROW = 64;

/** Every function holds a few chunks, so the more there are, the smaller those must be. */
function withChunkLimits(context: Context, functions: number): Context {
  const bytes = context.limits.bytes / Math.ceil(functions / 2);
  return { ...context, limits: { bytes, rows: Math.min(context.limits.rows, Math.ceil(bytes / BYTES_PER_ROW)) } };
}

/** A span's columns and results side by side, in as many batches as it takes for the pieces of all to line up. */
async function* sideBySide(span: RowSpan, columns: readonly Column[], functions: readonly WindowEvaluator[]): Batches {
  using arena = new Arena(span.arena.account);
  const streams = functions.map((compute) => compute(span));
  const pieces = columns.map((column) => ({ column, start: 0, end: span.length }));
  try {
    for (let done = 0; done < span.length; arena.reset()) {
      for (const [index, stream] of streams.entries()) {
        if ((pieces[columns.length + index]?.end ?? 0) > done) continue;
        const column = (await stream.next()).value!;
        pieces[columns.length + index] = { column, start: done, end: done + column.length };
      }
      const length = Math.min(...pieces.map(({ end }) => end)) - done;
      yield { length, columns: pieces.map(({ column, start }) => slice(arena, column, done - start, length)) };
      done += length;
    }
  } finally {
    for (const stream of streams) await stream.return();
  }
}

/** Puts out some columns of the input, and then the result of each window. */
export async function* computeWindows(
  input: Batches,
  outer: Context,
  schema: Schema,
  { windows, schema: output }: Pick<BoundStep<'window'>, 'windows' | 'schema'>,
): Batches {
  const carried = positionsIn(schema, output.slice(0, output.length - windows.length));
  const context = withChunkLimits(outer, windows.length);
  const windowInput = new WindowInput(context, workspaces(bounded(input, context), context, schema));
  const arena = windowInput.own(new Arena(context.account));
  const runs = new Map<string, Runs>();
  const runsOf = (keys: readonly BoundExpression[]): Runs => {
    const name = keyOfAll(...keys);
    if (!runs.has(name)) runs.set(name, new Runs(windowInput, keys));
    return runs.get(name)!;
  };
  try {
    const rows = windowInput.rowBuffer(({ batch }) => ({
      ...batch,
      columns: carried.map((place) => batch.columns[place]!),
    }));
    const read = rows.reader();
    const functions = windows.map((window) =>
      createFunction(windowInput, window, {
        partitions: runsOf(window.partitionBy),
        peers: () => runsOf([...window.partitionBy, ...window.orderBy.map(({ expression }) => expression)]),
      }),
    );
    for (let chunk = await read(0); chunk; chunk = await read(chunk.end)) {
      const { start, end, columns } = chunk;
      const span = { start, end, length: end - start, arena };
      for (const each of runs.values()) each.moveTo(span);
      yield* sideBySide(span, columns, functions);
      rows.dropBefore(end);
      arena.reset();
    }
  } finally {
    await windowInput.close();
  }
}
