import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { type Batch, bytesOf, type Column, offsetSpan, type Selection } from './column.js';

/** The most that one batch should hold. A single row may pass `bytes`. */
export interface BatchLimits {
  readonly rows: number;
  readonly bytes: number;
}

/** Where no string is longer, going by their average length cannot be far out. */
export const SHORT_STRING = 128;
/** A dictionary with more entries than this for each row takes longer to survey than the rows do to measure. */
const SURVEYED_ENTRIES_PER_ROW = 8;

const stringLengths = new WeakMap<Column, { longest: number; average: number }>();

function lengthsOf({ heap, kernels }: Arena, strings: Column): { longest: number; average: number } {
  const { offsets, length } = strings;
  const lengths = stringLengths.get(strings) ?? {
    longest: kernels.longestString(offsets, length),
    average: offsetSpan(heap, strings) / Math.max(1, length),
  };
  stringLengths.set(strings, lengths);
  return lengths;
}

const averages = new WeakMap<Column, number>();

function averageBytes(arena: Arena, column: Column): number {
  const average = averages.get(column) ?? flatBytes(arena, column, 0, column.length) / Math.max(1, column.length);
  averages.set(column, average);
  return average;
}

const evenness = new WeakMap<Column, boolean>();

/** Whether no value is so much larger than the rest that going by their average size could be far out. */
function isEven(arena: Arena, column: Column): boolean {
  const spans = column.dictionary ?? column;
  const even =
    evenness.get(column) ??
    ((spans.offsets === 0 || lengthsOf(arena, spans).longest <= SHORT_STRING) &&
      column.children.every((child) => isEven(arena, child)));
  evenness.set(column, even);
  return even;
}

/** The bytes that some rows of a column take once they are copied out, without a dictionary. */
export function flatBytes(arena: Arena, column: Column, start: number, count: number, order?: Selection): number {
  const { heap, kernels } = arena;
  const fixed = bytesOf(column.storage, count);
  if (column.storage === StorageType.Struct)
    return column.children.reduce((sum, field) => sum + flatBytes(arena, field, start, count, order), 0);
  if (column.storage === StorageType.List) {
    if (!order) {
      const [first, end] = [heap.u32(column.offsets + 4 * start), heap.u32(column.offsets + 4 * (start + count))];
      return fixed + flatBytes(arena, column.children[0]!, first, end - first);
    }
    if (!isEven(arena, column.children[0]!)) {
      const rows = heap.view(Uint32Array, order.rows + 4 * start, count);
      return rows.reduce((sum, row) => sum + flatBytes(arena, column, row, 1), 0);
    }
    // Taking items to have the average size is far cheaper than visiting each list.
    const items = kernels.sumLengths(column.offsets, 0, order.rows + 4 * start, count);
    return fixed + items * averageBytes(arena, column.children[0]!);
  }
  const strings = column.dictionary ?? column;
  if (strings.offsets === 0) return fixed;
  if (!column.dictionary && !order) {
    return fixed + heap.u32(column.offsets + 4 * (start + count)) - heap.u32(column.offsets + 4 * start);
  }
  // A join's whole table can be a dictionary, and it is a new object for each batch that has crossed threads.
  if (strings.length <= SURVEYED_ENTRIES_PER_ROW * column.length) {
    const lengths = lengthsOf(arena, strings);
    if (lengths.longest <= SHORT_STRING) return fixed + count * lengths.average;
  }
  const codes = column.dictionary ? column.values + (order ? 0 : 4 * start) : 0;
  return fixed + kernels.sumLengths(strings.offsets, codes, order ? order.rows + 4 * start : 0, count);
}

/**
 * Cuts a batch, or its rows in the given order, into runs within the limits. Dictionaries and repeated rows can make a
 * copy far larger than its source, so whatever copies byte strings asks this first.
 */
export function* splitRows(
  arena: Arena,
  batch: Batch,
  limits: BatchLimits,
  order?: Selection,
): Generator<{ start: number; count: number; bytes: number }> {
  const total = order?.count ?? batch.length;
  let guess = limits.rows;
  for (let start = 0; start < total; ) {
    const count = Math.min(guess, total - start);
    const bytes = batch.columns.reduce((sum, column) => sum + flatBytes(arena, column, start, count, order), 0);
    // Aiming a little low keeps the next run from just missing.
    guess = Math.max(1, Math.min(limits.rows, Math.floor((0.9 * count * limits.bytes) / (bytes + 1))));
    if (bytes > limits.bytes && count > 1) continue;
    yield { start, count, bytes };
    start += count;
  }
}

/** The bytes that a batch takes without dictionaries. */
export function flatSizeOf(arena: Arena, { columns, length }: Batch): number {
  return columns.reduce((sum, column) => sum + flatBytes(arena, column, 0, length), 0);
}
