// What the contents of a column's cells say of the whole column: how wide it must be, and whether its digits are kept.

import { SPREADSHEET_DIGITS } from '../../xlsx-codes';
import { isValid } from '../shared/inline/bits';
import { lengthAt, u32At } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';

export const GREATER_THAN: u32 = 0x3e;

/** Text starts with the rest of its opening tag, as no numeral does. */
// @inline
export function isText(contents: usize): bool {
  const first = u32(load<u8>(contents));
  return first === GREATER_THAN || first === u32(Char.Space);
}

/** The first row with more digits than a spreadsheet keeps, or -1. They are numerals without an exponent. */
export function findLongNumeral(data: usize, offsets: usize, validity: usize, count: u32): i32 {
  for (let row: u32 = 0; row < count; row++) {
    if (lengthAt(offsets, row) <= u32(SPREADSHEET_DIGITS) || !isValid(validity, row)) continue;
    let digits = 0;
    let inFraction = false;
    for (let at = data + u32At(offsets, row), end = data + u32At(offsets, row + 1); at < end; at++) {
      const char = i32(load<u8>(at));
      if (char === Char.Point) inFraction = true;
      if (char > Char.Zero || (char === Char.Zero && digits > 0)) digits++;
      if (digits > SPREADSHEET_DIGITS && (char > Char.Zero || !inFraction)) return i32(row);
    }
  }
  return -1;
}

/** The most digits that any of the numbers has before its point, once it is written without an exponent. */
export function mostWholeDigits(data: usize, offsets: usize, validity: usize, count: u32): i32 {
  let most = 0;
  for (let row: u32 = 0; row < count; row++) {
    let at = data + u32At(offsets, row);
    const end = data + u32At(offsets, row + 1);
    if (!isValid(validity, row) || isText(at)) continue;
    let digits = 0;
    for (let inFraction = false; at < end && i32(load<u8>(at)) !== Char.LowerE; at++) {
      const char = i32(load<u8>(at));
      if (char === Char.Point) inFraction = true;
      else if (!inFraction && char !== Char.Minus) digits++;
    }
    let exponent = 0;
    if (at < end && i32(load<u8>(at, 1)) === Char.Plus) {
      for (at += 2; at < end; at++) exponent = 10 * exponent + i32(load<u8>(at)) - Char.Zero;
    }
    most = max(most, digits + exponent);
  }
  return most;
}

/** The row whose text has the most bytes, or -1 if none has text. */
export function findLongestText(data: usize, offsets: usize, validity: usize, count: u32): i32 {
  let found = -1;
  for (let row: u32 = 0, most: u32 = 0; row < count; row++) {
    const length = lengthAt(offsets, row);
    if (length <= most || !isValid(validity, row) || !isText(data + u32At(offsets, row))) continue;
    most = length;
    found = i32(row);
  }
  return found;
}
