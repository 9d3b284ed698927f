// Reads the fields of a split, whose layout is in `csv-split.ts`. `trims` is whether text loses its padding.
import { endOf, escapesNext, fieldAt, QUOTED, skipPadding, startOf, trimEnd, widthOf } from '../shared/csv/fields';
import { copyPadded, lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';
import { findAny } from '../shared/text/line-breaks';

/** Writes the start and the end of each of a row's first `count` fields, as `fieldAt` gives them. */
export function csvRowFields(
  target: usize,
  data: usize,
  bounds: usize,
  rows: usize,
  quote: i32,
  trims: bool,
  row: u32,
  count: u32,
): void {
  for (let place: u32 = 0; place < count; place++)
    store<u64>(target + (place << 3), fieldAt(data, bounds, rows, row, place, quote, trims));
}

function hasText(data: usize, bounds: usize, rows: usize, quote: i32, trims: bool, row: u32, from: u32, to: u32): bool {
  for (let place = from; place < min(to, widthOf(rows, row)); place++) {
    const field = fieldAt(data, bounds, rows, row, place, quote, trims);
    if (endOf(field) > startOf(field)) return true;
  }
  return false;
}

/**
 * The first row that has fewer fields than `least`, or more than `most` and is not empty, or has text in a field that
 * belongs to no column; or else `count`. Those fields are the ones from `width` on, and the `gapCount` that `gaps` lists.
 */
export function csvFindRagged(
  data: usize,
  bounds: usize,
  rows: usize,
  quote: i32,
  trims: bool,
  count: u32,
  least: u32,
  most: u32,
  width: u32,
  gaps: usize,
  gapCount: u32,
): u32 {
  for (let row: u32 = 0; row < count; row++) {
    const length = widthOf(rows, row);
    if (length < least) return row;
    const unnamed: u32 = length > most ? 0 : width;
    if (length > unnamed && hasText(data, bounds, rows, quote, trims, row, unnamed, length)) return row;
    for (let gap: u32 = 0; gap < gapCount; gap++)
      if (hasText(data, bounds, rows, quote, trims, row, u32At(gaps, gap), u32At(gaps, gap) + 1)) return row;
  }
  return count;
}

function isAmong(text: usize, length: u32, words: usize, offsets: usize, count: u32): bool {
  for (let word: u32 = 0; word < count; word++) {
    if (length === lengthAt(offsets, word) && orderBytes(text, length, words + u32At(offsets, word), length) === 0)
      return true;
  }
  return false;
}

/**
 * Lists the offsets at which the fields at one place start and end, the latter with `QUOTED`, and a bit in `validity`
 * for each that is not null. Null is a missing or empty field, or one of the `nulls`. Unless `isText`, quotes and
 * padding make no difference. `result` gets two u32: how many are not null, and their length together.
 */
export function csvSlices(
  result: usize,
  starts: usize,
  ends: usize,
  validity: usize,
  data: usize,
  bounds: usize,
  rows: usize,
  quote: i32,
  trims: bool,
  count: u32,
  place: u32,
  isText: bool,
  nulls: usize,
  nullOffsets: usize,
  nullCount: u32,
): void {
  let valid: u32 = 0;
  let bytes: u32 = 0;
  let bits: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const field = place < widthOf(rows, row) ? fieldAt(data, bounds, rows, row, place, quote, trims) : 0;
    const quoted = u32(field >> 32) & QUOTED;
    let start = startOf(field);
    let end = endOf(field);
    if (!isText && start < end && min(load<u8>(data + start), load<u8>(data + end - 1)) <= u8(Char.Space)) {
      start = u32(skipPadding(data + start, data + end, -1) - data);
      end = u32(trimEnd(data + start, data + end, -1) - data);
    }
    const staysText = isText && quoted !== 0;
    if (nullCount > 0 && !staysText && isAmong(data + start, end - start, nulls, nullOffsets, nullCount)) end = start;
    const isValue = u32(end > start) | u32(staysText);
    setU32(starts, row, start);
    setU32(ends, row, end | quoted);
    bits = select<u32>(bits, 0, (row & 31) !== 0) | (isValue << row);
    setU32(validity, row >> 5, bits);
    valid += isValue;
    bytes += end - start;
  }
  setU32(result, 0, valid);
  setU32(result, 1, bytes);
}

/** Copies the inside of a quoted field, less the characters that escape others. Returns where the copy ends. */
// @inline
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

/** Copies the fields that `csvSlices` has listed, as strings. */
export function csvStrings(
  text: usize,
  offsets: usize,
  data: usize,
  starts: usize,
  ends: usize,
  count: u32,
  quote: i32,
  escaper: i32,
): void {
  let at = text;
  setU32(offsets, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    const start = data + u32At(starts, row);
    const end = u32At(ends, row);
    if ((end & QUOTED) !== 0) at = unquote(at, start, data + (end & ~QUOTED), quote, escaper);
    else {
      copyPadded(at, start, data + end - start);
      at += data + end - start;
    }
    setU32(offsets, row + 1, at - text);
  }
}
