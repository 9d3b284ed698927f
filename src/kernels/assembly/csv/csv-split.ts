// Finds the fields of CSV, and gathers them into columns. A split is two arrays of u32:
//
//   fields: | start | end, with QUOTED if it stood in quotes | ...   offsets into the bytes, inside any quotes
//   rows:   | 0 | the number of fields up to the end of each row | ...
import { SplitMode, SplitStop } from '../../codes';
import { setBit } from '../shared/inline/bits';
import { copyPadded, lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';
import { Char, charAt } from '../shared/text/characters';
import { closingQuote, escapesNext, QUOTED, skipPadding, trimEnd } from '../shared/text/csv-fields';
import { findAny, findLineBreak, pastLineBreak } from '../shared/text/line-breaks';

/**
 * Splits whole records from `from` on, and returns a `SplitStop`. `result` gets four u32: the number of rows, where
 * they and any skipped lines end, where the last field that was looked at starts, and how many empty records were
 * skipped. A `quote` or `comment` of -2 is none.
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
  fields: usize,
  maxFields: u32,
  rows: usize,
  maxRows: u32,
): i32 {
  const end = data + length;
  const isLast = (mode & SplitMode.Last) !== 0;
  let stop = SplitStop.Starved;
  let record = data + from;
  let field = record;
  let row: u32 = 0;
  let skipped: u32 = 0;
  let filledRows: u32 = 0;
  let filledEnd = record;
  setU32(rows, 0, 0);
  while (record < end) {
    if (row === maxRows) {
      stop = SplitStop.Full;
      break;
    }
    const first = u32At(rows, row);
    const isComment = charAt(record, end) === comment;
    let count = first;
    let isEmpty = true;
    let at = record;
    if (isComment) at = findLineBreak(at, end);
    while (!isComment) {
      field = at;
      if (count === maxFields) {
        stop = SplitStop.Full;
        break;
      }
      let start = skipPadding(at, end, delimiter);
      let last: u32 = 0;
      if (charAt(start, end) === quote) {
        at = closingQuote(++start, end, quote, escaper);
        if (at === end) {
          if (isLast) stop = SplitStop.OpenQuote;
          break;
        }
        last = u32(at - data) | QUOTED;
        at = skipPadding(at + 1, end, delimiter);
      } else {
        if ((mode & SplitMode.Trim) === 0) start = at;
        at = findAny(at, end, delimiter, Char.LineFeed, Char.Return);
        last = u32(((mode & SplitMode.Trim) === 0 ? at : trimEnd(start, at, delimiter)) - data);
      }
      setU32(fields, 2 * count, start - data);
      setU32(fields, 2 * count + 1, last);
      count++;
      if (last !== u32(start - data)) isEmpty = false;
      if (charAt(at, end) !== delimiter) break;
      at++;
    }
    if (stop !== SplitStop.Starved) break;
    const ending = charAt(at, end);
    // Nearly every record ends so, and needs none of the checks below.
    if (ending === Char.LineFeed && !isEmpty && count - first > 1) {
      setU32(rows, ++row, count);
      filledRows = row;
      filledEnd = record = at + 1;
      continue;
    }
    // A line feed may yet follow a carriage return, or the two that Windows makes of one in a file opened as text.
    const feed = at + 1 + usize(ending === Char.Return && charAt(at + 1, end) === Char.Return);
    if (!isLast && (at === end || (ending === Char.Return && feed === end))) break;
    if (at < end && ending !== Char.LineFeed && ending !== Char.Return) {
      stop = SplitStop.TextAfterQuote;
      break;
    }
    const isBlank = (mode & SplitMode.SkipBlank) !== 0 && skipPadding(record, at, delimiter) === at;
    const isKept = (mode & SplitMode.SkipEmpty) === 0 || ((mode & SplitMode.KeepInner) !== 0 && row > 0);
    record = pastLineBreak(at, end);
    if (isComment) continue;
    if (isBlank || (isEmpty && !isKept)) skipped++;
    else setU32(rows, ++row, count);
    if (!isEmpty) {
      filledRows = row;
      filledEnd = record;
    }
  }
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

// @inline
function fieldLength(fields: usize, field: u32): u32 {
  return (u32At(fields, 2 * field + 1) & ~QUOTED) - u32At(fields, 2 * field);
}

/**
 * The first row that has fewer fields than `least` or more than `most` and is not empty, or has text in a field that belongs to no column;
 * or else `count`. Those fields are the ones from `width` on, and the `gapCount` whose places `gaps` lists.
 */
export function csvFindRagged(
  fields: usize,
  rows: usize,
  count: u32,
  least: u32,
  most: u32,
  width: u32,
  gaps: usize,
  gapCount: u32,
): u32 {
  for (let row: u32 = 0; row < count; row++) {
    const first = u32At(rows, row);
    const length = lengthAt(rows, row);
    if (length < least) return row;
    if (length > most)
      for (let place: u32 = 0; place < length; place++) if (fieldLength(fields, first + place) > 0) return row;
    for (let place = width; place < length; place++) if (fieldLength(fields, first + place) > 0) return row;
    for (let gap: u32 = 0; gap < gapCount; gap++) {
      const place = u32At(gaps, gap);
      if (place < length && fieldLength(fields, first + place) > 0) return row;
    }
  }
  return count;
}

/** The most bytes that `csvColumn` writes. */
export function csvColumnBytes(fields: usize, rows: usize, count: u32, place: u32): u32 {
  let bytes: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (place < lengthAt(rows, row)) bytes += fieldLength(fields, u32At(rows, row) + place);
  }
  return bytes;
}

function isAmong(text: usize, length: u32, words: usize, offsets: usize, count: u32): bool {
  for (let word: u32 = 0; word < count; word++) {
    if (orderBytes(text, length, words + u32At(offsets, word), lengthAt(offsets, word)) === 0) return true;
  }
  return false;
}

/** Copies the inside of a quoted field, less the characters that escape others. Returns where the copy ends. */
function unquote(target: usize, at: usize, end: usize, quote: i32, escaper: i32): usize {
  while (at < end) {
    const mark = findAny(at, end, quote, escaper, quote);
    copyPadded(target, at, mark - at);
    target += mark - at;
    if (mark === end) break;
    at = mark + usize(escapesNext(mark, end, quote, escaper));
    store<u8>(target++, load<u8>(at++));
  }
  return target;
}

/**
 * Gathers the fields at one place as strings, sets the bits in `validity` of those that are not null, and counts them.
 * Null is a missing or empty field, or one of the `nulls`. Unless `isText`, quotes and padding make no difference.
 */
export function csvColumn(
  text: usize,
  offsets: usize,
  validity: usize,
  data: usize,
  fields: usize,
  rows: usize,
  count: u32,
  place: u32,
  quote: i32,
  escaper: i32,
  isText: bool,
  nulls: usize,
  nullOffsets: usize,
  nullCount: u32,
): u32 {
  let at = text;
  let valid: u32 = 0;
  setU32(offsets, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    if (place < lengthAt(rows, row)) {
      const field = u32At(rows, row) + place;
      const isQuoted = (u32At(fields, 2 * field + 1) & QUOTED) !== 0;
      let start = data + u32At(fields, 2 * field);
      let end = start + fieldLength(fields, field);
      if (!isText) {
        start = skipPadding(start, end, -1);
        end = trimEnd(start, end, -1);
      }
      const length = end - start;
      const isNull = length === 0 || (nullCount > 0 && isAmong(start, length, nulls, nullOffsets, nullCount));
      if (!isNull || (isText && isQuoted)) {
        if (!isQuoted) copyPadded(at, start, length);
        at = isQuoted ? unquote(at, start, end, quote, escaper) : at + length;
        setBit(validity, row);
        valid++;
      }
    }
    setU32(offsets, row + 1, at - text);
  }
  return valid;
}
