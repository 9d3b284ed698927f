// Reads the fields of a split, whose layout is in `csv-split.ts`. `trims` is whether text loses its padding.
import { endOf, escapesNext, fieldAt, QUOTED, skipPadding, startOf, trimEnd, widthOf } from '../shared/csv/fields';
import { copyPadded, lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';
import { findAny } from '../shared/text/search-characters';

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

/** The length of the fields at one place together, with their quotes and padding. */
export function csvColumnBytes(bounds: usize, rows: usize, count: u32, place: u32): u32 {
  let bytes: u32 = 0;
  for (let row: u32 = 0; row < count; row++)
    if (place < widthOf(rows, row)) bytes += lengthAt(bounds, u32At(rows, 2 * row) + place) - 1;
  return bytes;
}

/**
 * Gathers the fields at one place as strings, with a bit in `validity` for each that is not null, and counts those.
 * Null is a missing or empty field, or one of the `nulls`. Unless `isText`, quotes and padding make no difference.
 */
export function csvColumn(
  text: usize,
  offsets: usize,
  validity: usize,
  data: usize,
  bounds: usize,
  rows: usize,
  quote: i32,
  trims: bool,
  escaper: i32,
  count: u32,
  place: u32,
  isText: bool,
  nulls: usize,
  nullOffsets: usize,
  nullCount: u32,
): u32 {
  const isVerbatim = isText && !trims && nullCount === 0;
  let at = text;
  let valid: u32 = 0;
  setU32(offsets, 0, 0);
  for (let first: u32 = 0; first < count; first += 32) {
    let bits: u32 = 0;
    for (let row = first, last = min(count, first + 32); row < last; setU32(offsets, ++row, at - text)) {
      if (place >= widthOf(rows, row)) continue;
      const bound = bounds + ((u32At(rows, 2 * row) + place) << 2);
      let start = data + load<u32>(bound) + 1;
      let end = data + load<u32>(bound, 4);
      const char = i32(load<u8>(start));
      if (!isVerbatim || char === quote || char === Char.Space || char === Char.Tab) {
        const field = fieldAt(data, bounds, rows, row, place, quote, trims);
        const isQuoted = (u32(field >> 32) & QUOTED) !== 0;
        start = data + startOf(field);
        end = data + endOf(field);
        if (!isText) {
          start = skipPadding(start, end, -1);
          end = trimEnd(start, end, -1);
        }
        if (isText && isQuoted) bits |= 1 << row;
        else if (nullCount > 0 && isAmong(start, end - start, nulls, nullOffsets, nullCount)) continue;
        if (isQuoted) {
          bits |= u32(end > start) << row;
          at = unquote(at, start, end, quote, escaper);
          continue;
        }
      }
      copyPadded(at, start, end - start);
      at += end - start;
      bits |= u32(end > start) << row;
    }
    setU32(validity, first >> 5, bits);
    valid += popcnt(bits);
  }
  return valid;
}

/** How many bounds lie from each row to the next, if that and their number of fields are the same for all, or else 0. */
export function csvStride(rows: usize, count: u32): u32 {
  const stride = count > 1 ? u32At(rows, 2) - u32At(rows, 0) : 1;
  let differences: u64 = 0;
  for (let at = rows + 8; at < rows + (count << 3); at += 8)
    differences |= (load<u64>(at) - load<u64>(at - 8)) ^ u64(stride);
  return differences === 0 && count > 0 ? stride : 0;
}
