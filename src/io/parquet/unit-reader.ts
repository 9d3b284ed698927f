import { countBits, selectBits } from '../../compute/bitmap.js';
import { type Batch, type Batches, type Column, laneOf, type Selection, widthOf } from '../../compute/column.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import { take } from '../../compute/take.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { Tally } from '../../memory/tally.js';
import { columnsOf } from '../../plan/expressions.js';
import type { ByteSource } from '../range-cursor.js';
import { ColumnReader } from './column-reader.js';
import { leavesOf } from './origins.js';
import { decodedLane } from './stored-values.js';
import type { ScanTask, Unit } from './unit.js';

/** What a nested leaf takes for each entry while it is decoded, beside the value: its levels, and offsets. */
const LEVEL_BYTES = 12;

/** A unit, and the means to get its bytes. */
export interface ReadableUnit {
  readonly unit: Unit;
  readonly bytes: ByteSource;
}

/** As many rows as fit a batch, going by their average size. */
function batchRows({ limits }: Context, { origins, chunks, rows }: Unit): number {
  const made = origins.reduce(
    (sum, origin) => sum + (origin.kind === 'leaf' ? 0 : widthOf(laneOf(origin.slot.type))),
    0,
  );
  const read = leavesOf(origins).reduce((sum, leaf) => {
    const { decodedSize, valueCount } = chunks[leaf.index]!;
    return (
      sum +
      Math.max(decodedSize, valueCount * (widthOf(decodedLane(leaf)) + (leaf.maxRepetition > 0 ? LEVEL_BYTES : 0)))
    );
  }, 0);
  return Math.max(1, Math.min(limits.rows, Math.floor(limits.bytes / (1 + made + read / rows))));
}

/** The same rows, counted from the first of them, and how many rows they span. */
function tighten(
  arena: Arena,
  { rows, count }: Selection,
): { first: number; span: number; selection: Selection | undefined } {
  const first = arena.heap.u32(rows);
  const span = arena.heap.u32(rows + 4 * (count - 1)) + 1 - first;
  if (span === count || first === 0) return { first, span, selection: span === count ? undefined : { rows, count } };
  const shifted = arena.allocate(4 * count);
  arena.kernels.shift(shifted, rows, -first, count);
  return { first, span, selection: { rows: shifted, count } };
}

/**
 * Decodes and filters row groups. Each filter's columns are decoded only while some row of the batch is still alive, and
 * the other columns only at the rows that passed. A unit is finished with once the next is asked for.
 */
export async function* readUnits(
  context: Context,
  tally: Tally,
  task: ScanTask,
  units: AsyncIterable<ReadableUnit>,
): Batches {
  const { fields, filters, outputCount } = task;
  const arena = new Arena(context.account);
  const evaluator = new Evaluator(context.account, fields);
  const positions = new Map(fields.map(({ name }, position) => [name, position]));
  const needs = filters.map((filter) => [...columnsOf(filter)].map((name) => positions.get(name)!));

  async function readBatch(readers: readonly ColumnReader[], row: number, length: number): Promise<Batch | undefined> {
    const decoded: (Column | undefined)[] = [];
    const frame = evaluator.overLazy(arena, length, (position) => decoded[position]!);
    let live: Address = 0;
    let count = length;
    tally.add('rowsFiltered', length);
    for (const [index, filter] of filters.entries()) {
      for (const position of needs[index]!) decoded[position] ??= await readers[position]!.read(arena, row, length);
      live = frame.test(filter, live);
      count = countBits(arena, live, length);
      if (count === 0) return undefined;
    }
    const passed = count < length && outputCount > 0 ? selectBits(arena, live, length) : undefined;
    const { first, span, selection } = passed
      ? tighten(arena, passed)
      : { first: 0, span: length, selection: undefined };
    tally.add('rowsSpanned', span);
    const columns: Column[] = [];
    for (let position = 0; position < outputCount; position++) {
      const column = decoded[position];
      if (column) columns.push(passed ? take(arena, column, passed) : column);
      else columns.push(await readers[position]!.read(arena, row + first, span, selection));
    }
    return { length: count, columns };
  }

  try {
    for await (const { unit, bytes } of units) {
      const readers = fields.map(
        ({ name }, position) => new ColumnReader(context.account, unit, bytes, position, name),
      );
      const size = batchRows(context, unit);
      try {
        for (const { start, end } of unit.ranges) {
          for (let row = start; row < end; row += size) {
            await context.pause();
            arena.reset();
            const batch = await readBatch(readers, row, Math.min(size, end - row));
            if (batch) yield batch;
          }
        }
      } finally {
        arena.reset();
        for (const reader of readers) tally.add('pagesSkipped', await reader.close());
      }
    }
  } finally {
    arena.clear();
    evaluator.free();
  }
}
