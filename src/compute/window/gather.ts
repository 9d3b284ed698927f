import { Arena } from '../../memory/arena.js';
import type { DataType } from '../../types/data-type.js';
import { splitRows } from '../column/batch-limits.js';
import { both, countBits } from '../column/bitmap.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Column, holdColumn, storageOf, withValidity } from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { take } from '../column/take.js';
import { compareWithZero } from '../elementwise/compare.js';
import type { Reader } from '../spill/row-buffer.js';
import { asIntegers, type RowNumbers, rowAt } from './row-numbers.js';

/** A row buffer of one column, and about how large a piece of what is gathered from it may be. */
export interface GatherSource {
  readonly read: Reader;
  readonly type: DataType;
  readonly pieceBytes: number;
}

/** The values at some rows of a row buffer, in pieces, with null for row -1. It is quick if the rows ascend. */
export async function* gather(
  arena: Arena,
  source: GatherSource,
  rows: RowNumbers,
  length: number,
): AsyncGenerator<Column, void> {
  const { account, heap, kernels } = arena;
  const limits = { rows: length, bytes: source.pieceBytes };
  const places = arena.allocate(4 * length);
  using scratch = new Arena(account);
  using piece = new ColumnBuilder(account, storageOf(source.type));
  for (let done = 0; done < length; ) {
    const next = kernels.nextPresentRow(rows, done, length);
    if (next === length) {
      piece.append(scratch, nullColumn(scratch, source.type, length - done));
      break;
    }
    const { start: first, columns } = (await source.read(rowAt(heap, rows, next)))!;
    const values = columns[0]!;
    const order = {
      rows: places,
      count: kernels.placeRows(places, rows + 8 * done, first, values.length, length - done),
    };
    for (const { start, count } of splitRows(scratch, { length: values.length, columns }, limits, order)) {
      const taken = take(scratch, values, { rows: places + 4 * start, count });
      const present = compareWithZero(scratch, 'gte', asIntegers(rows + 8 * done, count), count).values;
      const complete = countBits(scratch, present, count) === count;
      piece.append(scratch, withValidity(taken, both(scratch, taken.validity, complete ? 0 : present, count)));
      scratch.reset();
      done += count;
      if (piece.bytes < limits.bytes) continue;
      yield piece.column;
      piece.free();
    }
  }
  if (piece.length > 0) yield piece.column;
}

/** The first piece that `gather` gives, kept for as long as the arena's own blocks. */
export async function gatherSome(
  arena: Arena,
  source: GatherSource,
  rows: RowNumbers,
  length: number,
): Promise<Column> {
  for await (const piece of gather(arena, source, rows, length)) return holdColumn(arena, piece);
  return nullColumn(arena, source.type, 0);
}
