// Finds where the last whole row of some CSV ends, and always where `csvSplit` would.
import { isPadding } from '../shared/csv/fields';
import { Records, scanRecords } from '../shared/csv/records';
import { Char } from '../shared/text/characters';
import { findLast, findLineBreak } from '../shared/text/search-characters';

/** So many quotes are looked at, from the end, before the bytes are read from their start. */
const MOST_QUOTES = 256;

/**
 * The start of a row near the end, found without reading what comes before. A quote that follows ordinary text either
 * closes a field or is plain text itself. So if no other quote follows it on its line, a row ends with that line.
 */
function lateRowStart(data: usize, end: usize, delimiter: i32, quote: i32, escaper: i32): usize {
  let next = end;
  for (let tries = 0; tries < MOST_QUOTES; tries++) {
    const after = quote < 0 ? data : findLast(data, next, quote, quote);
    const char = after > data + 1 ? i32(load<u8>(after - 2)) : quote;
    const isSeparator = char === delimiter || char === Char.LineFeed || char === Char.Return;
    const isOrdinary = !isSeparator && char !== quote && char !== escaper && !isPadding(char, delimiter);
    if (after === data || (isOrdinary && findLineBreak(after, next) < next))
      return findLast(after, next, Char.LineFeed, Char.Return);
    next = after - 1;
  }
  return data;
}

/** The length of the whole rows at the start of some bytes, after which more may follow. */
export function csvCut(data: usize, length: u32, delimiter: i32, quote: i32, escaper: i32, comment: i32): u32 {
  const from = lateRowStart(data, data + length, delimiter, quote, escaper);
  scanRecords(false, data, from, data + length, false, delimiter, quote, escaper, comment, 0, 0, 0, 0);
  return u32(Records.end - data);
}
