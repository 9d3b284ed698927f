// The columns of a batch, already text, are described by five u32 each:
//
//   | data | offsets | dictionary codes, or 0 | validity | a bit for each cell to guard as a formula, or 0 |
import { getBit, isValid } from '../shared/inline/bits';
import { copyPadded, indexAt, lengthAt, u32At } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';
import { writeChar } from '../shared/text/writing';

const COLUMN_SIZE: usize = 20;

// @inline
function needsQuotes(cell: usize, length: u32, delimiter: u32): bool {
  let first = length;
  for (let at: u32 = 0; at < length; at += 16) {
    const bytes = v128.load(cell + at);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(i8(delimiter))), i8x16.eq(bytes, i8x16.splat(i8(Char.Quote))));
    const breaks = v128.or(
      i8x16.eq(bytes, i8x16.splat(i8(Char.LineFeed))),
      i8x16.eq(bytes, i8x16.splat(i8(Char.Return))),
    );
    const found = i8x16.bitmask(v128.or(marks, breaks));
    if (found !== 0) {
      first = at + ctz(found);
      break;
    }
  }
  // Empty text is quoted, to tell it from null, and so are spaces that a reader could take for padding.
  const isPadded = length > 0 && (load<u8>(cell) === u8(Char.Space) || load<u8>(cell + length - 1) === u8(Char.Space));
  return first < length || length === 0 || isPadded;
}

/** Where a file has one column, nothing else shows a reader that these are not its delimiter. */
function mayDivide(cell: usize, length: u32): bool {
  for (const end = cell + length; cell < end; cell++) {
    const char = i32(load<u8>(cell));
    if (char === Char.Comma || char === Char.Semicolon || char === Char.Tab || char === Char.Pipe) return true;
  }
  return false;
}

function measureQuoted(cell: usize, length: u32, guarded: bool): u64 {
  let size = u64(length) + u64(guarded) + 2;
  for (const end = cell + length; cell < end; cell++) size += u64(i32(load<u8>(cell)) === Char.Quote);
  return size;
}

function writeQuoted(at: usize, cell: usize, length: u32, guarded: bool): void {
  at = writeChar(at, Char.Quote);
  if (guarded) at = writeChar(at, Char.Apostrophe);
  for (const end = cell + length; cell < end; cell++) {
    const char = i32(load<u8>(cell));
    at = writeChar(at, char);
    if (char === Char.Quote) at = writeChar(at, char);
  }
  writeChar(at, Char.Quote);
}

/** Returns the size of a cell that is not null, and writes it unless `at` is 0. */
// @inline
function putCell(at: usize, column: usize, row: u32, delimiter: u32, isAlone: bool): u64 {
  const offsets = u32At(column, 1);
  const index = indexAt(u32At(column, 2), row);
  const cell = u32At(column, 0) + u32At(offsets, index);
  const length = lengthAt(offsets, index);
  const guarded = u32At(column, 4) !== 0 && getBit(u32At(column, 4), row);
  const isUnclear = (guarded && i32(delimiter) === Char.Apostrophe) || (isAlone && mayDivide(cell, length));
  if (isUnclear || needsQuotes(cell, length, delimiter)) {
    if (at !== 0) writeQuoted(at, cell, length, guarded);
    return measureQuoted(cell, length, guarded);
  }
  if (at !== 0) copyPadded(guarded ? writeChar(at, Char.Apostrophe) : at, cell, length);
  return u64(length) + u64(guarded);
}

/** Returns the size of the rows as lines of CSV, and writes them unless `target` is 0. */
export function csvLines(target: usize, columns: usize, columnCount: u32, delimiter: u32, count: u32): f64 {
  const end = columns + columnCount * COLUMN_SIZE;
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    for (let column = columns; column < end; column += COLUMN_SIZE) {
      if (isValid(u32At(column, 3), row))
        size += putCell(target === 0 ? 0 : target + usize(size), column, row, delimiter, columnCount === 1);
      if (target !== 0) writeChar(target + usize(size), delimiter);
      size++;
    }
    // The line break takes the place of the last delimiter.
    if (columnCount === 0) size++;
    if (target !== 0) writeChar(target + usize(size) - 1, Char.LineFeed);
  }
  return f64(size);
}
