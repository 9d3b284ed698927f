import { countBits, selectBits } from '../../compute/bitmap.js';
import { type Batch, type Batches, type Column, laneOf, type Selection, widthOf } from '../../compute/column.js';
import { conform } from '../../compute/conform.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import { take } from '../../compute/take.js';
import { locate, quote, SpillwayError } from '../../errors.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { columnsOf } from '../../plan/expressions.js';
import type { Field } from '../../plan/types.js';
import type { ByteSource } from '../range-cursor.js';
import { type ColumnReader, FlatReader } from './flat-reader.js';
import { PageReader } from './pages.js';
import type { Origin, ScanTask, Unit } from './unit.js';

/** A store's errors name the file already. */
const STORE_ERRORS = new Set(['IO', 'NOT_FOUND', 'ACCESS_DENIED', 'OBJECT_CHANGED']);

/** A unit, and the means to get its bytes. */
export interface ReadableUnit {
  readonly unit: Unit;
  readonly bytes: ByteSource;
}

/** As many rows as fit a batch, going by their average size. */
function batchRows({ limits }: Context, { fields }: ScanTask, { origins }: Unit): number {
  const rowBytes = origins.reduce((sum, origin, position) => {
    const stored = origin.kind === 'chunk' ? origin.chunk.decodedSize / origin.chunk.valueCount : 0;
    return sum + Math.max(stored, widthOf(laneOf(fields[position]!.type)));
  }, 1);
  return Math.max(1, Math.min(limits.rows, Math.floor(limits.bytes / rowBytes)));
}

function openColumn(
  context: Context,
  evaluator: Evaluator,
  { unit, bytes }: ReadableUnit,
  origin: Origin,
  field: Field,
): ColumnReader {
  if (origin.kind === 'constant') {
    const literal = { op: 'literal', value: origin.value, type: field.type, nullable: true } as const;
    return {
      read: async (arena, count, selection) =>
        evaluator.over(arena, { length: selection?.count ?? count, columns: [] }).evaluate(literal),
      skip() {},
      async close() {},
    };
  }
  const pages = new PageReader(context.account, bytes, origin.chunk, unit.alwaysCompressed);
  const reader = new FlatReader(context.account, origin.leaf, pages, origin.chunk.valueCount);
  pages.warm();
  return {
    async read(arena, count, selection) {
      try {
        return conform(arena, await reader.read(arena, count, selection), origin.leaf.type, field);
      } catch (error) {
        if (error instanceof SpillwayError && STORE_ERRORS.has(error.code)) throw error;
        throw locate(error, `${unit.place}, column ${quote(field.name)}`);
      }
    },
    skip: (count) => reader.skip(count),
    close: () => reader.close(),
  };
}

/**
 * Decodes and filters row groups. Each filter's columns are decoded only while some row of the batch is still alive, and
 * the other columns only at the rows that passed. A unit is finished with once the next is asked for.
 */
export async function* readUnits(context: Context, task: ScanTask, units: AsyncIterable<ReadableUnit>): Batches {
  const { fields, filters, outputCount } = task;
  const arena = new Arena(context.account);
  const evaluator = new Evaluator(context.account, fields);
  const positions = new Map(fields.map(({ name }, position) => [name, position]));
  const needs = filters.map((filter) => [...columnsOf(filter)].map((name) => positions.get(name)!));

  async function readBatch(readers: readonly ColumnReader[], length: number): Promise<Omit<Batch, 'ordinal'>> {
    const decoded: (Column | undefined)[] = [];
    const frame = evaluator.overLazy(arena, length, (position) => decoded[position]!);
    let live: Address = 0;
    let count = length;
    for (let index = 0; index < filters.length && count > 0; index++) {
      for (const position of needs[index]!) decoded[position] ??= await readers[position]!.read(arena, length);
      live = frame.test(filters[index]!, live);
      count = countBits(arena, live, length);
    }
    const selection: Selection | undefined =
      count < length && outputCount > 0 ? selectBits(arena, live, length) : undefined;
    const columns: Column[] = [];
    for (const [position, reader] of readers.entries()) {
      const column = decoded[position];
      if (count === 0 || position >= outputCount) {
        if (!column) reader.skip(length);
      } else if (!column) columns.push(await reader.read(arena, length, selection));
      else columns.push(selection ? take(arena, column, selection) : column);
    }
    return { length: count, columns };
  }

  try {
    for await (const readable of units) {
      const { unit } = readable;
      const readers = unit.origins.map((origin, position) =>
        openColumn(context, evaluator, readable, origin, fields[position]!),
      );
      const size = batchRows(context, task, unit);
      try {
        for (let row = 0, index = 0; row < unit.rows; row += size, index++) {
          await context.pause();
          arena.reset();
          const { length, columns } = await readBatch(readers, Math.min(size, unit.rows - row));
          if (length > 0) yield { length, columns, ordinal: { unit: unit.index, index } };
        }
      } finally {
        arena.reset();
        for (const reader of readers) await reader.close();
      }
    }
  } finally {
    arena.clear();
    evaluator.free();
  }
}
