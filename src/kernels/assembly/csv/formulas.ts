// The guard against formulas in CSV: a leading apostrophe, which makes a spreadsheet take a cell as text.
//
// A reader drops the first apostrophe of any text that has apostrophes and then opens like a formula. So a writer
// guards such text too, though it is no formula, and all text comes back as it was.
import { isValid, setBit } from '../shared/inline/bits';
import { indexAt, setU32, u32At } from '../shared/inline/bytes';
import { Char, charAt, LOWER_CASE } from '../shared/text/characters';
import { isDigit } from '../shared/text/cursor';
import { findAny } from '../shared/text/search-characters';

/** The shortest international numbers have seven. With fewer, `+1-1` and `+1/2` would pass for them. */
const LEAST_PHONE_DIGITS = 7;

// @inline
function skipApostrophes(at: usize, end: usize): usize {
  while (charAt(at, end) === Char.Apostrophe) at++;
  return at;
}

/** Some spreadsheets trim a cell before they look at it. */
// @inline
function skipSpaces(at: usize, end: usize): usize {
  while (charAt(at, end) === Char.Space || charAt(at, end) === Char.LineFeed) at++;
  return at;
}

/** Spreadsheets take the full-width forms of `=`, `+`, `-` and `@` for them too. */
// @inline
function opensFormula(at: usize, end: usize): bool {
  const first = charAt(at, end);
  if (first === 0xef) {
    const char = bswap<u32>(load<u32>(at)) >> 8;
    return char === 0xefbc9d || char === 0xefbc8b || char === 0xefbc8d || char === 0xefbca0;
  }
  const isSign = first === Char.Equals || first === Char.Plus || first === Char.Minus || first === Char.At;
  return isSign || first === Char.Tab || first === Char.Return;
}

/** Whether there are only letters, digits, spaces, `_` and `.`, or characters beyond ASCII, which may be letters. */
function mayBeWords(at: usize, end: usize): bool {
  for (; at < end; at++) {
    const char = i32(load<u8>(at));
    const isLetter = char >= 0x80 || u32((char | LOWER_CASE) - Char.LowerA) < 26;
    if (!(isLetter || isDigit(char) || char === Char.Space || char === Char.Underscore || char === Char.Point))
      return false;
  }
  return true;
}

function isAscii(at: usize, end: usize): bool {
  while (at < end && load<u8>(at) < 0x80) at++;
  return at === end;
}

function skipDigits(at: usize, end: usize): usize {
  while (isDigit(charAt(at, end))) at++;
  return at;
}

/** Whether what follows a sign is a number, such as `1,234.5`, `1.5e-7` or `5%`. */
function isNumber(at: usize, end: usize): bool {
  const start = at;
  at = skipDigits(at, end);
  while ((charAt(at, end) === Char.Point || charAt(at, end) === Char.Comma) && isDigit(charAt(at + 1, end)))
    at = skipDigits(at + 1, end);
  if (at === start) return false;
  if ((charAt(at, end) | LOWER_CASE) !== Char.LowerE) return at + usize(charAt(at, end) === Char.Percent) === end;
  at += 1 + usize(charAt(at + 1, end) === Char.Plus || charAt(at + 1, end) === Char.Minus);
  return at < end && skipDigits(at, end) === end;
}

/** Whether what follows a plus is a phone number, such as `1 (555) 010-0100` or `49 30/123456 ext. 12`. */
function isPhoneNumber(at: usize, end: usize): bool {
  let digits = 0;
  for (; at < end; at++) {
    const char = i32(load<u8>(at));
    const isBracket = char === Char.OpenParenthesis || char === Char.CloseParenthesis;
    if (isDigit(char)) digits++;
    else if (!(isBracket || char === Char.Space || char === Char.Minus || char === Char.Point || char === Char.Slash))
      break;
  }
  return digits >= LEAST_PHONE_DIGITS && mayBeWords(at, end) && isAscii(at, end);
}

/**
 * Sets the bit in `guards` of each text that needs the guard, and the bit in `unsure` of each that needs it unless its
 * characters beyond ASCII are letters or digits. Returns whether it set any. `codes` are a dictionary's, or 0.
 */
export function markFormulas(
  guards: usize,
  unsure: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  validity: usize,
  count: u32,
): bool {
  let hasAny = false;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const index = indexAt(codes, row);
    const start = values + u32At(offsets, index);
    const end = values + u32At(offsets, index + 1);
    const at = skipSpaces(skipApostrophes(start, end), end);
    if (!opensFormula(at, end)) continue;
    const first = charAt(start, end) === Char.Apostrophe ? Char.Apostrophe : charAt(at, end);
    const isSigned = first === Char.Plus || first === Char.Minus;
    if ((isSigned && isNumber(at + 1, end)) || (first === Char.Plus && isPhoneNumber(at + 1, end))) continue;
    const mayBePlain = (isSigned || first === Char.At) && mayBeWords(at + 1, end);
    if (mayBePlain && isAscii(at, end)) continue;
    setBit(mayBePlain ? unsure : guards, row);
    hasAny = true;
  }
  return hasAny;
}

/** Drops the guards from texts, in place. */
export function dropFormulaGuards(values: usize, offsets: usize, count: u32): void {
  let dropped: u32 = 0;
  let start = values + u32At(offsets, 0);
  const last = values + u32At(offsets, count);
  if (findAny(start, last, Char.Apostrophe, Char.Apostrophe, Char.Apostrophe) === last) return;
  for (let row: u32 = 0; row < count; row++) {
    const end = values + u32At(offsets, row + 1);
    if (charAt(start, end) === Char.Apostrophe && opensFormula(skipSpaces(skipApostrophes(start, end), end), end)) {
      start++;
      dropped++;
    }
    if (dropped > 0) {
      memory.copy(start - dropped, start, end - start);
      setU32(offsets, row + 1, end - values - dropped);
    }
    start = end;
  }
}
