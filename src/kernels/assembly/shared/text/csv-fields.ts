// The rules for the padding and quotes of a CSV field. An `escape` that is the quote stands for none.
import { Char, charAt } from './characters';
import { findAny } from './line-breaks';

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
