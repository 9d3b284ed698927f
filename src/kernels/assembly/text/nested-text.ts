// Each kernel returns the size of its rows' text. Unless `text` is 0, it also writes that text end to end, and where
// each row ends in `ends`, from the second entry on. Null rows are empty. Columns of text are described by three u32
// each:
//
//   | data | offsets | validity |
import { isValid } from '../shared/inline/bits';
import { copyPadded, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';
import { writeChar, writeHex } from '../shared/text/writing';

const PART_SIZE: usize = 12;
const BACKSLASH: u32 = 0x5c;

// Each `put` function takes the size of the text so far, and returns the new one.

// @inline
function putChar(text: usize, size: u64, char: u32): u64 {
  if (text !== 0) writeChar(text + usize(size), char);
  return size + 1;
}

// @inline
function putBytes(text: usize, size: u64, source: usize, length: u32): u64 {
  if (text !== 0) copyPadded(text + usize(size), source, length);
  return size + u64(length);
}

/** Puts a row of a column of text, or the word null. */
// @inline
function putPart(text: usize, size: u64, part: usize, row: u32): u64 {
  const offsets = u32At(part, 1);
  if (isValid(u32At(part, 2), row)) {
    return putBytes(text, size, u32At(part, 0) + u32At(offsets, row), lengthAt(offsets, row));
  }
  if (text !== 0) store<u32>(text + usize(size), 0x6c6c756e); // "null", little-endian
  return size + 4;
}

/** How many bytes from `at` on stand for themselves in a JSON string. */
// @inline
function plainLength(at: usize, length: u32): u32 {
  let plain: u32 = 0;
  for (let run: u32 = 16; run === 16 && plain < length; plain += run) {
    const bytes = v128.load(at + plain);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(i8(Char.Quote))), i8x16.eq(bytes, i8x16.splat(i8(BACKSLASH))));
    run = ctz(i8x16.bitmask(v128.or(marks, i8x16.lt_u(bytes, i8x16.splat(i8(Char.Space))))) | 0x10000);
  }
  return min(plain, length);
}

function putEscape(text: usize, size: u64, source: usize): u64 {
  const char = i32(load<u8>(source));
  size = putChar(text, size, BACKSLASH);
  if (char >= Char.Space) return putChar(text, size, char);
  // The controls from 8 to 13, but for 11, have letters: "btn fr", little-endian.
  if (char >= 8 && char <= 13 && char !== 11) return putChar(text, size, u32(0x7266206e7462 >> i64(8 * (char - 8))));
  if (text !== 0) {
    store<u32>(text + usize(size), 0x303075); // "u00"
    writeHex(text + usize(size) + 3, source, 1);
  }
  return size + 5;
}

/** Turns each string of a column into a JSON string. */
export function quoteStrings(text: usize, ends: usize, validity: usize, count: u32, data: usize, offsets: usize): f64 {
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      size = putChar(text, size, Char.Quote);
      const end = data + u32At(offsets, row + 1);
      for (let at = data + u32At(offsets, row); at < end; ) {
        const plain = plainLength(at, end - at);
        size = putBytes(text, size, at, plain);
        at += plain;
        if (at < end) size = putEscape(text, size, at++);
      }
      size = putChar(text, size, Char.Quote);
    }
    if (text !== 0) setU32(ends, row + 1, u32(size));
  }
  return f64(size);
}

/** Writes the items of each list between two brackets, with commas between them. */
export function joinItems(
  text: usize,
  ends: usize,
  validity: usize,
  count: u32,
  offsets: usize,
  items: usize,
  open: u32,
  close: u32,
): f64 {
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      size = putChar(text, size, open);
      for (let first = u32At(offsets, row), item = first; item < u32At(offsets, row + 1); item++) {
        size = putPart(text, item > first ? putChar(text, size, Char.Comma) : size, items, item);
      }
      size = putChar(text, size, close);
    }
    if (text !== 0) setU32(ends, row + 1, u32(size));
  }
  return f64(size);
}

/** Fills in a template for each row: the rows of `template` go before, between and after that row of the parts. */
export function fillTemplate(
  text: usize,
  ends: usize,
  validity: usize,
  count: u32,
  template: usize,
  parts: usize,
  partCount: u32,
): f64 {
  let size: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      for (let part: u32 = 0; part < partCount; part++) {
        size = putPart(text, putPart(text, size, template, part), parts + part * PART_SIZE, row);
      }
      size = putPart(text, size, template, partCount);
    }
    if (text !== 0) setU32(ends, row + 1, u32(size));
  }
  return f64(size);
}
