import { invert } from '../../../compute/column/bitmap.js';
import { type Batch, type Batches, bitmapBytes, type Column, type Selection } from '../../../compute/column/column.js';
import type { Context } from '../../../compute/context.js';
import { Evaluator } from '../../../compute/expression/evaluator.js';
import { RowSelection } from '../../../compute/expression/row-selection.js';
import { SpillwayError } from '../../../errors/spillway-error.js';
import { Arena } from '../../../memory/arena.js';
import type { Counters } from '../../../memory/counters.js';
import type { Address } from '../../../memory/heap.js';
import { columnsOf } from '../../../plan/bound/expressions.js';
import { isPending } from '../../../streams/maybe-promise.js';
import type { FileBytes } from '../../fetch/range-cursor.js';
import { type BatchSize, batchSizeOf } from './batch-size.js';
import { ColumnReader } from './column-reader.js';
import { FilterOrder } from './filter-order.js';
import type { RowGroupSplit, ScanTask } from './split.js';

/** A split, and the means to get its bytes. */
export interface ReadableSplit {
  readonly split: RowGroupSplit;
  readonly bytes: FileBytes;
}

/** Some rows of a row group, and those of them that passed the filters, if any did. */
interface Progress {
  readonly rows: number;
  readonly batch: Batch | undefined;
}

/** Readers must not be closed while they load, so a failure waits for the others. */
async function allSettledOrThrow(loads: readonly Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(loads);
  await Promise.all(loads);
}

/** The same rows, counted from the first of them, and how many rows they span. */
function tighten(arena: Arena, passed: Selection): { first: number; span: number; selection: Selection | undefined } {
  const { rows, count } = passed;
  const first = arena.heap.u32(rows);
  const span = arena.heap.u32(rows + 4 * (count - 1)) + 1 - first;
  if (span === count || first === 0) return { first, span, selection: span === count ? undefined : passed };
  const shifted = arena.allocate(4 * count);
  arena.kernels.shift(shifted, rows, -first, count);
  return { first, span, selection: { ...passed, rows: shifted } };
}

/** A bit for each of some rows of a file that is not deleted. */
function liveRows(arena: Arena, deleted: Address, first: number, length: number): Address {
  const bits = arena.allocate(bitmapBytes(length));
  arena.kernels.copyBits(bits, 0, deleted, first, length);
  return invert(arena, bits, length);
}

/**
 * Decodes and filters row groups. Each filter's columns are decoded only while some row of the batch is still alive,
 * and the other columns only at the rows that passed. A split is finished with once the next is asked for.
 */
export async function* readSplits(
  context: Context,
  counters: Counters,
  task: ScanTask,
  splits: AsyncIterable<ReadableSplit>,
): Batches {
  const { fields, filters, outputCount } = task;
  using arena = new Arena(context.account);
  using evaluator = new Evaluator(context.account, fields);
  const positions = new Map(fields.map(({ name }, position) => [name, position]));
  const needs = filters.map((filter) => [...columnsOf(filter)].map((name) => positions.get(name)!));
  const order = new FilterOrder(filters);

  /** Where a column cannot give all `length` rows, it starts again with fewer. What was loaded is not decoded twice. */
  async function readBatch(
    split: RowGroupSplit,
    readers: readonly ColumnReader[],
    size: BatchSize,
    row: number,
    length: number,
  ): Promise<Progress> {
    arena.reset();
    const rowSelection = new RowSelection(arena, evaluator, length, (position, selection) =>
      readers[position]!.read(arena, row, length, selection),
    );
    if (split.deleted !== 0) rowSelection.keep(liveRows(arena, split.deleted, split.firstRow + row, length));
    if (rowSelection.count === 0) return { rows: length, batch: undefined };
    for (const index of order.next()) {
      if (split.passed.includes(index)) continue;
      let ready = length;
      for (const position of needs[index]!) {
        const loading = rowSelection.has(position) ? ready : readers[position]!.load(row, ready, size);
        ready = isPending(loading) ? await loading : loading;
      }
      if (ready < length) return readBatch(split, readers, size, row, ready);
      const before = rowSelection.count;
      try {
        await rowSelection.filter(filters[index]!, needs[index]!, context);
      } catch (error) {
        // A value that cannot be read, such as invalid text, may be in a row that the written order drops first.
        if (!(error instanceof SpillwayError && order.restore())) throw error;
        return readBatch(split, readers, size, row, length);
      }
      order.note(index, before, rowSelection.count);
      if (rowSelection.count === 0) return { rows: length, batch: undefined };
    }
    if (outputCount > 0) rowSelection.narrow();
    const passed = outputCount > 0 ? rowSelection.selection : undefined;
    const { first, span, selection } = passed
      ? tighten(arena, passed)
      : { first: 0, span: length, selection: undefined };
    let ready = span;
    if (split.deferred.length > 0) {
      // Columns that have yet to be fetched wait for the network together.
      const unread = readers.filter((_, position) => position < outputCount && !rowSelection.has(position));
      await allSettledOrThrow(unread.map(async (reader) => reader.load(row + first, span, size)));
    }
    for (let position = 0; position < outputCount; position++) {
      const loading = rowSelection.has(position) ? ready : readers[position]!.load(row + first, ready, size);
      ready = isPending(loading) ? await loading : loading;
    }
    if (ready < span) return readBatch(split, readers, size, row, first + ready);
    counters.add('rowsSpanned', span);
    counters.add('spans', 1);
    const columns: Column[] = [];
    for (let position = 0; position < outputCount; position++) {
      if (rowSelection.has(position)) columns.push(rowSelection.column(position));
      else columns.push(readers[position]!.read(arena, row + first, span, selection));
    }
    return { rows: length, batch: { length: rowSelection.count, columns } };
  }

  for await (const { split, bytes } of splits) {
    const readers = fields.map(({ name }, position) => new ColumnReader(context.account, split, bytes, position, name));
    const size = batchSizeOf(context.limits, split);
    try {
      for (const { start, end } of split.ranges) {
        for (let row = start; row < end; ) {
          await context.pause();
          // After a short batch comes the rest of a full one, so that columns which loaded more fall into step again.
          const length = Math.min(size.rows - ((row - start) % size.rows), end - row);
          const { rows, batch } = await readBatch(split, readers, size, row, length);
          counters.add('rowsFiltered', rows);
          row += rows;
          if (batch) yield batch;
        }
      }
    } finally {
      arena.reset();
      for (const reader of readers) {
        const skipped = reader.close();
        if (!split.isPart) counters.add('pagesSkipped', skipped);
      }
    }
  }
}
