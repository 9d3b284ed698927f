// Taking variants apart, or putting them together, needs several times their size. Doing so for a few rows at a time
// keeps that out of a batch's memory.
import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Column, holdColumn } from '../column/column.js';
import { slice } from '../column/take.js';

/** Enough to make the cost of each call small, and little enough to stay in the cache once it is taken apart. */
const PIECE_BYTES = 64 * 1024;

/** How many rows of a variant column make a piece. */
export function pieceRows({ kernels }: Arena, { length, values, offsets, dictionary }: Column): number {
  const bytes = kernels.sumLengths(dictionary?.offsets ?? offsets, dictionary ? values : 0, 0, length);
  return Math.ceil(length / Math.max(1, bytes / PIECE_BYTES));
}

/** Calls `visit` for each run of `rows` rows, with an arena that lasts only for that call. */
export function forEachPiece(
  arena: Arena,
  column: Column,
  rows: number,
  visit: (scratch: Arena, piece: Column) => void,
): void {
  using scratch = new Arena(arena.account);
  for (let start = 0; start < column.length; start += rows) {
    visit(scratch, slice(scratch, column, start, Math.min(rows, column.length - start)));
    scratch.reset();
  }
}

/** The byte strings that `convert` makes of each piece, end to end. */
export function mapPieces(
  arena: Arena,
  column: Column,
  rows: number,
  convert: (scratch: Arena, piece: Column) => Column,
): Column {
  if (column.length <= rows) return convert(arena, column);
  using builder = new ColumnBuilder(arena.account, StorageType.Bytes);
  forEachPiece(arena, column, rows, (scratch, piece) => builder.append(scratch, convert(scratch, piece)));
  return holdColumn(arena, builder.column);
}
