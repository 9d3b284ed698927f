// One frame whose values are too many for a batch. They are sorted as any rows are, on disk if need be, and only those
// that decide the result are held.
import { quantileSpan, quantilesOf } from '../../compute/aggregate/quantiles.js';
import { asOneList } from '../../compute/aggregate/sorted-groups.js';
import { countBits } from '../../compute/column/bitmap.js';
import { ColumnBuilder } from '../../compute/column/builder.js';
import { type Batch, type Batches, type Column, storageOf, visitBlocks } from '../../compute/column/column.js';
import { repeatScalar } from '../../compute/column/operand.js';
import { filterBatch, sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import type { Reader } from '../../compute/spill/row-buffer.js';
import { modeFinder } from '../../compute/window/modes.js';
import { RunMarker } from '../../compute/window/run-marker.js';
import { Arena } from '../../memory/arena.js';
import { columnReference } from '../../plan/bound/expressions.js';
import type { BoundWindow } from '../../plan/bound/window.js';
import { sortHere } from '../sort/sort-here.js';

async function* readRange(arena: Arena, read: Reader, start: number, end: number): Batches {
  for (let row = start; row < end; ) {
    const chunk = (await read(row))!;
    const count = Math.min(end, chunk.end) - row;
    yield sliceBatch(arena, { length: chunk.end - chunk.start, columns: chunk.columns }, row - chunk.start, count);
    row += count;
  }
}

/** The result for the values of a row buffer from `start` up to `end`, as a column of one row in `arena`. */
export async function aggregateLargeFrame(
  context: Context,
  arena: Arena,
  { fn, input, fraction, type }: BoundWindow,
  read: Reader,
  start: number,
  end: number,
): Promise<Column> {
  const { account } = context;
  const field = { name: 'value', type: input!.type, nullable: true };
  const key = { expression: columnReference(field), descending: false, nullsFirst: false };
  const values = readRange(arena, read, start, end);
  using scratch = new Arena(account);
  using kept = new ColumnBuilder(account, storageOf(field.type));
  using marker = new RunMarker(account, [field.type]);
  const span = fn === 'quantile' ? quantileSpan(end - start, fraction!) : undefined;
  const findMode = fn === 'mode' ? modeFinder(arena) : undefined;
  let count = 0;

  /** Counts the values that take part, and gives those that the result is made of. */
  function decisiveValues(batch: Batch): Batch | undefined {
    if (fn === 'list') return batch;
    if (span) {
      const [from, to] = [Math.max(0, span.start - count), Math.min(batch.length, span.end - count)];
      count += batch.length;
      return from < to ? sliceBatch(scratch, batch, from, to - from) : undefined;
    }
    const firsts = marker.mark(scratch, batch.columns, batch.length);
    if (findMode) {
      const row = findMode(firsts, batch.length);
      if (row < 0) return undefined;
      kept.free();
      return sliceBatch(scratch, batch, row, 1);
    }
    count += countBits(scratch, firsts, batch.length);
    return fn === 'set' ? filterBatch(scratch, batch, firsts) : undefined;
  }

  // The row buffers may have half of the step's room.
  const sorting = { ...context, drivers: () => 2 * context.drivers() };
  for await (const batch of fn === 'list' ? values : sortHere(values, sorting, [field], [key])) {
    const wanted = decisiveValues(batch);
    if (wanted?.length) kept.append(scratch, wanted.columns[0]!);
    scratch.reset();
  }
  if (kept.length === 0) return repeatScalar(arena, type, String(count), 1);
  visitBlocks(kept.column, (address) => arena.hold(address));
  if (fn === 'mode') return kept.column;
  const list = asOneList(arena, kept.column);
  return span ? quantilesOf(arena, list, span.fraction, type) : list;
}
