// Finds where the rows of CSV end, several times as fast as splitting them, and always where `csvSplit` would.
import { Char, charAt } from '../shared/text/characters';
import { closingQuote, skipPadding, trimEnd } from '../shared/text/csv-fields';
import { findLineBreak } from '../shared/text/line-breaks';

// @inline
function isLineBreak(char: i32): bool {
  return char === Char.LineFeed || char === Char.Return;
}

/** A bit for each of 16 bytes that is one of two characters. */
// @inline
function maskOf(bytes: v128, first: i32, second: i32): u32 {
  return i8x16.bitmask(v128.or(i8x16.eq(bytes, i8x16.splat(i8(first))), i8x16.eq(bytes, i8x16.splat(i8(second)))));
}

/**
 * The length of the whole rows at the start of some bytes, after which more may follow. A row in which a quoted field
 * goes on after its closing quote is taken to end at the first line break after the opening one.
 */
export function csvCut(data: usize, length: u32, delimiter: i32, quote: i32, escaper: i32, comment: i32): u32 {
  const end = data + length;
  let rowEnd = data;
  let at = data;
  while (at < end) {
    const bytes = v128.load(at);
    const inside: u32 = (1 << min<u32>(16, end - at)) - 1;
    const marks = maskOf(bytes, quote, comment) & inside;
    const breaks = maskOf(bytes, Char.LineFeed, Char.Return) & inside & ~marks & (marks - 1);
    rowEnd = select<usize>(at + 32 - clz(breaks), rowEnd, breaks !== 0);
    if (marks === 0) {
      at += 16;
      continue;
    }
    at += ctz(marks);
    const mark = i32(load<u8>(at));
    if (mark === comment && at === rowEnd) {
      at = findLineBreak(at, end);
      continue;
    }
    const field = trimEnd(rowEnd, at++, delimiter);
    if (mark !== quote || (field > rowEnd && i32(load<u8>(field - 1)) !== delimiter)) continue;
    const after = skipPadding(closingQuote(at, end, quote, escaper) + 1, end, delimiter);
    const next = charAt(after, end);
    if (next < 0) break;
    at = next === delimiter || isLineBreak(next) ? after : findLineBreak(at, end);
  }
  return u32(rowEnd - data);
}
