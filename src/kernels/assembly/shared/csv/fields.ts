// The rules for the padding and quotes of a CSV field. An `escape` that is the quote stands for none.

import { u32At } from '../inline/bytes';
import { Char, charAt } from '../text/characters';
import { findAny } from '../text/search-characters';

/** Marks the end offset of a field that stood in quotes. */
export const QUOTED: u32 = 1 << 31;

// @inline
export function isPadding(char: i32, delimiter: i32): bool {
  return (char === Char.Space || char === Char.Tab) && char !== delimiter;
}

// @inline
export function skipPadding(at: usize, end: usize, delimiter: i32): usize {
  while (isPadding(charAt(at, end), delimiter)) at++;
  return at;
}

// @inline
export function trimEnd(start: usize, end: usize, delimiter: i32): usize {
  while (end > start && isPadding(load<u8>(end - 1), delimiter)) end--;
  return end;
}

/** Whether the quote or escape character at `at` makes the next character plain text. */
// @inline
export function escapesNext(at: usize, end: usize, quote: i32, escaper: i32): bool {
  const next = charAt(at + 1, end);
  return next === quote || (next === escaper && i32(load<u8>(at)) === escaper);
}

/** The quote that closes a field whose text starts at `at`, or else `end`. */
// @inline
export function closingQuote(at: usize, end: usize, quote: i32, escaper: i32): usize {
  for (at = findAny(at, end, quote, escaper, quote); at < end; at = findAny(at + 1, end, quote, escaper, quote)) {
    if (escapesNext(at, end, quote, escaper)) at++;
    else if (i32(load<u8>(at)) === quote) break;
  }
  return at;
}

// @inline
export function widthOf(rows: usize, row: u32): u32 {
  return u32At(rows, 2 * row + 1);
}

/** The offsets of a field's text, inside any quotes: its start, and in the upper half its end, with `QUOTED`. */
// @inline
export function fieldAt(data: usize, bounds: usize, rows: usize, row: u32, place: u32, quote: i32, trims: bool): u64 {
  const bound = bounds + ((u32At(rows, 2 * row) + place) << 2);
  let start = load<u32>(bound) + 1;
  let end = load<u32>(bound, 4);
  const char = i32(load<u8>(data + start));
  if (char === quote || char === Char.Space || char === Char.Tab || trims) {
    const first = skipPadding(data + start, data + end, -1);
    const last = trimEnd(first, data + end, -1);
    const isQuoted = charAt(first, last) === quote;
    if (isQuoted || trims) {
      start = u32(first - data) + u32(isQuoted);
      end = isQuoted ? (u32(last - data) - 1) | QUOTED : u32(last - data);
    }
  }
  return u64(start) | (u64(end) << 32);
}

// @inline
export function startOf(field: u64): u32 {
  return u32(field);
}

// @inline
export function endOf(field: u64): u32 {
  return u32(field >> 32) & ~QUOTED;
}
