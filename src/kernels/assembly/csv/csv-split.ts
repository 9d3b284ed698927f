// Finds the rows of CSV. A split is two arrays of u32:
//
//   bounds: | the offset before the first field | the offset of each separator | ...
//   rows:   | the place in `bounds` before its first field | how many fields it has | ...
import { MAX_CSV_FIELDS, SplitMode, SplitStop } from '../../codes';
import { isPadding } from '../shared/csv/fields';
import { Records, scanRecords } from '../shared/csv/records';
import { setU32, u32At } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';
import { pastLineBreak } from '../shared/text/search-characters';

/** Whether a record has nothing but delimiters, if `delimiters`, and padding, if `padding`. */
function hasOnly(at: usize, end: usize, delimiter: i32, delimiters: bool, padding: bool): bool {
  for (; at < end; at++) {
    const char = i32(load<u8>(at));
    if (!(char === delimiter ? delimiters : padding && isPadding(char, delimiter))) return false;
  }
  return true;
}

/**
 * Splits whole records from `from` on, and returns a `SplitStop`. `result` gets four u32: the number of rows, where
 * they and any skipped lines end, where the field that is at fault starts, and how many empty records were skipped.
 * A `quote` or `comment` of -2 is none. `bounds` needs room for 80 more than `maxBounds`, and `breaks` for 80 more than `maxRows`.
 */
export function csvSplit(
  result: usize,
  data: usize,
  from: u32,
  length: u32,
  delimiter: i32,
  quote: i32,
  escaper: i32,
  comment: i32,
  mode: u32,
  bounds: usize,
  maxBounds: u32,
  breaks: usize,
  rows: usize,
  maxRows: u32,
): i32 {
  const end = data + length;
  const isLast = (mode & SplitMode.Last) !== 0;
  let stop = SplitStop.Full;
  let record = data + from;
  let row: u32 = 0;
  let skipped: u32 = 0;
  let filledRows: u32 = 0;
  let filledEnd = record;
  // Lines that are passed over may fill the lists, which then start again.
  for (let start: usize = 0; stop === SplitStop.Full && row === 0 && record !== start; ) {
    start = record;
    stop = scanRecords(
      true,
      data,
      start,
      end,
      isLast,
      delimiter,
      quote,
      escaper,
      comment,
      bounds,
      maxBounds,
      breaks,
      maxRows,
    );
    const breakCount = Records.breakCount;
    for (let index: u32 = 0, last: u32 = 0; index < breakCount; index++) {
      const first = last;
      last = u32At(breaks, index);
      const at = data + u32At(bounds, last);
      if (at < record) continue; // It is the rest of a line break of several characters.
      if (row === maxRows || last - first > u32(MAX_CSV_FIELDS)) {
        stop = SplitStop.Full;
        break;
      }
      const line = record;
      const char = i32(load<u8>(line));
      record = pastLineBreak(at, end);
      if (char === comment) continue;
      const isFilled = char > Char.Space && char !== delimiter;
      const isEmpty = !isFilled && hasOnly(line, at, delimiter, true, (mode & SplitMode.Trim) !== 0);
      const isBlank = !isFilled && (mode & SplitMode.SkipBlank) !== 0 && hasOnly(line, at, delimiter, false, true);
      const isKept = !isEmpty || (mode & SplitMode.SkipEmpty) === 0 || ((mode & SplitMode.KeepInner) !== 0 && row > 0);
      if (isBlank || !isKept) skipped++;
      else store<u64>(rows + (row++ << 3), u64(first) | (u64(last - first) << 32));
      if (isEmpty) continue;
      filledRows = row;
      filledEnd = record;
    }
  }
  const field = stop === SplitStop.OpenQuote || stop === SplitStop.TextAfterQuote ? Records.field : record;
  // Whether the last empty records lie between rows is not known yet, so they are left to start the next split.
  if ((mode & SplitMode.KeepInner) !== 0 && filledRows < row) {
    row = filledRows;
    record = filledEnd;
    stop = SplitStop.Full;
  }
  setU32(result, 0, row);
  setU32(result, 1, record - data);
  setU32(result, 2, field - data);
  setU32(result, 3, skipped);
  return stop;
}
