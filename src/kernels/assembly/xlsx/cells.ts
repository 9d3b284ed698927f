// A cell's address depends on the rows before it, and its style on the whole column, so the XML of a sheet is made in
// two steps. The first makes each cell's contents, and `sheetRows` puts the markup around those:
//
//   <row r="7"><c r="A7" s="4"><v>12.50</v></c><c r="C7" s="1" t="inlineStr"><is><t>north</t></is></c></row>
//                                 ^^^^^                                            ^^^^^^
//
// Columns of text are described as in `nested-text.ts`, and the same convention holds: with a target of 0, a kernel
// only measures.
import { MAX_CELL_LENGTH } from '../../codes';
import { isValid, putBit } from '../shared/inline/bits';
import { copyPadded, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { floorQuotient, SECONDS_PER_DAY } from '../shared/text/calendar';
import { Char, LOWER_CASE } from '../shared/text/characters';
import { writeChar, writeDigits, writeHex } from '../shared/text/writing';
import { offsetAt } from '../shared/text/zone';
import { GREATER_THAN, isText } from './contents';

const PART_SIZE: usize = 12;
const AMPERSAND: u32 = 0x26;
const LESS_THAN: u32 = 0x3c;
/** U+FFFE and U+FFFF, which XML forbids, start with this byte. */
const LEAD_OF_FORBIDDEN: u32 = 0xef;

const LEAST_NORMAL: f64 = 2.2250738585072014e-308;

/** Days are numbered from 1899-12-30. Before 1900-03-01, Excel's calendar has a day too many and others' do not. */
const UNIX_EPOCH: i64 = 25569;
const FIRST_DAY: i64 = 61;
const LAST_DAY: i64 = 2958465;
/** From this day on, in 2079, a double no longer tells microseconds apart. */
const FIRST_COARSE_DAY: i64 = 65536;
const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;
const EIGHT_DIGITS: i64 = 100_000_000;

/** Sets a bit for each double that a spreadsheet has: zero and the finite ones that are not subnormal. */
export function markNormalFloats(marks: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const magnitude = abs(load<f64>(values + (row << 3)));
    putBit(marks, row, magnitude === 0 || (magnitude >= LEAST_NORMAL && magnitude < Infinity));
  }
}

function writeSerial(at: usize, day: i64, microseconds: i64): usize {
  at = writeDigits(at, day, 1);
  if (microseconds === 0) return at;
  const scaled = microseconds * EIGHT_DIGITS;
  at = writeDigits(writeChar(at, Char.Point), scaled / MICROSECONDS_PER_DAY, 8);
  at = writeDigits(at, ((scaled % MICROSECONDS_PER_DAY) * EIGHT_DIGITS) / MICROSECONDS_PER_DAY, 8);
  // A reader takes a serial with fewer decimals to be in milliseconds.
  if (microseconds % 1000 === 0) while (i32(load<u8>(at - 1)) === Char.Zero) at--;
  return at;
}

/**
 * Writes i64 points in time as the days, with a fraction, that a spreadsheet counts by the clocks of `zone`, and marks
 * the valid rows that it could write: without loss, or if it `mayCut`, without the digits of a second that do not fit.
 * Dates have 0 ticks to the second. `text` needs 24 bytes a row.
 */
export function formatSerials(
  text: usize,
  offsets: usize,
  marks: usize,
  values: usize,
  validity: usize,
  count: u32,
  ticksPerSecond: u32,
  hasDay: bool,
  mayCut: bool,
  zone: usize,
): void {
  const rate = i64(ticksPerSecond);
  for (let row: u32 = 0, at = text; row < count; row++) {
    let fits = false;
    if (isValid(validity, row)) {
      const ticks = load<i64>(values + (row << 3));
      const second = rate === 0 ? ticks * SECONDS_PER_DAY : floorQuotient(ticks, rate);
      const nanoseconds = rate === 0 ? 0 : (ticks - second * rate) * (1_000_000_000 / rate);
      const clock = second + offsetAt(zone, second);
      const days = floorQuotient(clock, SECONDS_PER_DAY);
      const day = hasDay ? days + UNIX_EPOCH : days;
      const isInRange = hasDay ? day >= FIRST_DAY && day <= LAST_DAY : day === 0;
      const lost = nanoseconds % (day < FIRST_COARSE_DAY ? 1000 : 1_000_000);
      fits = isInRange && (lost === 0 || mayCut);
      if (fits) at = writeSerial(at, day, (clock - days * SECONDS_PER_DAY) * 1_000_000 + (nanoseconds - lost) / 1000);
    }
    putBit(marks, row, fits);
    setU32(offsets, row + 1, at - text);
  }
}

// Each `put` function takes the size of the text so far, and returns the new one.

// @inline
function putBytes(text: usize, size: u64, source: usize, length: u32): u64 {
  if (text !== 0) copyPadded(text + usize(size), source, length);
  return size + u64(length);
}

// @inline
function putPart(text: usize, size: u64, part: usize, row: u32): u64 {
  const offsets = u32At(part, 1);
  return putBytes(text, size, u32At(part, 0) + u32At(offsets, row), lengthAt(offsets, row));
}

/** Puts up to 16 ASCII characters. */
// @inline
function putMarkup(text: usize, size: u64, markup: string): u64 {
  const units = changetype<usize>(markup);
  if (text !== 0) v128.store(text + usize(size), i8x16.narrow_i16x8_u(v128.load(units), v128.load(units, 16)));
  return size + u64(markup.length);
}

/** How many bytes from `at` on certainly stand for themselves. */
// @inline
function plainLength(at: usize, length: u32): u32 {
  let plain: u32 = 0;
  for (let run: u32 = 16; run === 16 && plain < length; plain += run) {
    const bytes = v128.load(at + plain);
    let marks = i8x16.lt_u(bytes, i8x16.splat(i8(Char.Space)));
    marks = v128.or(marks, i8x16.eq(bytes, i8x16.splat(i8(AMPERSAND))));
    marks = v128.or(marks, i8x16.eq(bytes, i8x16.splat(i8(LESS_THAN))));
    marks = v128.or(marks, i8x16.eq(bytes, i8x16.splat(i8(GREATER_THAN))));
    marks = v128.or(marks, i8x16.eq(bytes, i8x16.splat(i8(Char.Underscore))));
    marks = v128.or(marks, i8x16.eq(bytes, i8x16.splat(i8(LEAD_OF_FORBIDDEN))));
    run = ctz(i8x16.bitmask(marks) | 0x10000);
  }
  return min(plain, length);
}

/** Whether XML has no way to say the character at an address, which must then be written as `_xHHHH_`. */
function isForbidden(at: usize): bool {
  const char = i32(load<u8>(at));
  if (char === LEAD_OF_FORBIDDEN) return (load<u16>(at, 1) | 0x100) === 0xbfbf;
  return char < Char.Space && char !== Char.Tab && char !== Char.LineFeed && char !== Char.Return;
}

/** Whether the underscore at an address would be read as the start of `_xHHHH_`, which another escape may complete. */
function startsEscape(at: usize, end: usize): bool {
  if (end - at < 7 || load<u8>(at, 1) !== 0x78) return false;
  for (let digit = at + 2; digit < at + 6; digit++) {
    const char = u32(load<u8>(digit));
    if (u32(char - Char.Zero) > 9 && u32((char | LOWER_CASE) - Char.LowerA) > 5) return false;
  }
  return i32(load<u8>(at, 6)) === Char.Underscore || isForbidden(at + 6);
}

function putEscaped(text: usize, size: u64, at: usize, end: usize): u64 {
  while (at < end) {
    const plain = plainLength(at, end - at);
    size = putBytes(text, size, at, plain);
    at += plain;
    if (at === end) break;
    const char = i32(load<u8>(at));
    if (char === AMPERSAND) size = putMarkup(text, size, '&amp;');
    else if (char === LESS_THAN) size = putMarkup(text, size, '&lt;');
    else if (char === GREATER_THAN) size = putMarkup(text, size, '&gt;');
    else if (char === Char.Return) size = putMarkup(text, size, '&#13;');
    else if (char === Char.Underscore && startsEscape(at, end)) size = putMarkup(text, size, '_x005F_');
    else if (!isForbidden(at)) size = putBytes(text, size, at, 1);
    else if (char === LEAD_OF_FORBIDDEN) {
      at += 2;
      size = putMarkup(text, size, load<u8>(at) === 0xbe ? '_xFFFE_' : '_xFFFF_');
    } else {
      size = putMarkup(text, size, '_x00');
      if (text !== 0) writeHex(text + usize(size), at, 1);
      size = putMarkup(text, size + 2, '_');
    }
    at++;
  }
  return size;
}

/** In UTF-16 units, as a spreadsheet counts. */
function isTooLong(at: usize, length: u32): bool {
  if (length <= u32(MAX_CELL_LENGTH)) return false;
  let units: u32 = 0;
  for (const end = at + length; at < end; at++)
    units += u32((load<u8>(at) & 0xc0) !== 0x80) + u32(load<u8>(at) >= 0xf0);
  return units > u32(MAX_CELL_LENGTH);
}

function putText(text: usize, size: u64, at: usize, length: u32): u64 {
  const end = at + length;
  if (length > 0 && min(i32(load<u8>(at)), i32(load<u8>(end - 1))) <= Char.Space) {
    size = putMarkup(text, putMarkup(text, size, ' xml:space='), '"preserve"');
  }
  return putEscaped(text, putMarkup(text, size, '>'), at, end);
}

/**
 * Writes the contents of each row's cell. There are two parts: the rows' numbers, and the text for those whose number is
 * null. Returns the size of it all, or for the first text that no cell can hold, -1 minus its row.
 */
export function sheetCells(text: usize, ends: usize, parts: usize, count: u32): f64 {
  const texts = parts + PART_SIZE;
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(u32At(parts, 2), row)) size = putPart(text, size, parts, row);
    else if (isValid(u32At(texts, 2), row)) {
      const at = u32At(texts, 0) + u32At(u32At(texts, 1), row);
      const length = lengthAt(u32At(texts, 1), row);
      if (isTooLong(at, length)) return -1 - f64(row);
      size = putText(text, size, at, length);
    }
    if (text !== 0) setU32(ends, row + 1, u32(size));
  }
  return f64(size);
}

/** The places of a column's pieces of markup. */
enum Piece {
  BeforeRowNumber,
  BeforeNumber,
  AfterNumber,
  BeforeText,
  AfterText,
  Count,
}

/**
 * Writes rows of cells, numbered from `first` on, and returns their size. The parts are the pieces of markup of all the
 * columns, and then the contents of each column's cells. `scratch` needs 8 bytes.
 */
export function sheetRows(text: usize, parts: usize, columnCount: u32, first: u32, count: u32, scratch: usize): f64 {
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const length = writeChar(writeDigits(scratch, first + row, 1), Char.Quote) - scratch;
    size = putMarkup(text, putBytes(text, putMarkup(text, size, '<row r="'), scratch, length), '>');
    for (let column: u32 = 0; column < columnCount; column++) {
      const cells = parts + (column + 1) * PART_SIZE;
      if (!isValid(u32At(cells, 2), row)) continue;
      const pieces = column * Piece.Count;
      const asText = isText(u32At(cells, 0) + u32At(u32At(cells, 1), row));
      size = putBytes(text, putPart(text, size, parts, pieces + Piece.BeforeRowNumber), scratch, length);
      size = putPart(text, size, parts, pieces + (asText ? Piece.BeforeText : Piece.BeforeNumber));
      size = putPart(text, size, cells, row);
      size = putPart(text, size, parts, pieces + (asText ? Piece.AfterText : Piece.AfterNumber));
    }
    size = putMarkup(text, size, '</row>');
  }
  return f64(size);
}
