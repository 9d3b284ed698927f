// Functions of text that go by characters. Their input has no dictionary, and `ends` gets the offsets of the result.
import { isValid } from '../shared/inline/bits';
import { copyPadded, setU32, u32At } from '../shared/inline/bytes';
import { codePointOf, endOf, nextCharacter, previousCharacter, startOf } from '../shared/inline/strings';
import { Char, LOWER_CASE } from '../shared/text/characters';
import { find } from '../shared/text/find';

/** Whether every character of a column is one byte, so that positions need no counting. */
function isAllAscii(values: usize, offsets: usize, count: u32): bool {
  const end = values + u32At(offsets, count);
  let at = values + u32At(offsets, 0);
  for (; end - at >= 64; at += 64) {
    const seen = v128.or(v128.or(v128.load(at), v128.load(at, 16)), v128.or(v128.load(at, 32), v128.load(at, 48)));
    if (i8x16.bitmask(seen) !== 0) return false;
  }
  for (; at < end; at++) if (load<i8>(at) < 0) return false;
  return true;
}

/** A bit for each of the 16 bytes from `at` on that starts a character. As signed bytes, the others are the lowest. */
// @inline
function firstBytesAt(at: usize): u32 {
  return i8x16.bitmask(i8x16.gt_s(v128.load(at), i8x16.splat(-65)));
}

/** The number of code points in one text. */
// @inline
function charactersIn(at: usize, end: usize): u32 {
  let total: u32 = 0;
  for (; end - at > 16; at += 16) total += popcnt(firstBytesAt(at));
  return total + popcnt(firstBytesAt(at) & ((1 << u32(end - at)) - 1));
}

/** Gives each text's number of bytes as an i64. */
export function countTextBytes(target: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row += 2) {
    const at = offsets + (row << 2);
    v128.store(target + (row << 3), i64x2.sub(v128.load32x2_u(at, 4), v128.load32x2_u(at)));
  }
}

/** Gives each text's number of code points as an i64. */
export function countCharacters(target: usize, values: usize, offsets: usize, count: u32): void {
  if (isAllAscii(values, offsets, count)) {
    countTextBytes(target, offsets, count);
    return;
  }
  // One count runs through the whole column, so that no loop ends after a number of steps that varies by row.
  let block = values + u32At(offsets, 0);
  let beforeBlock: u32 = 0;
  let beforeRow: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const end = values + u32At(offsets, row + 1);
    for (; end - block >= 64; block += 64) beforeBlock += u32(popcnt(firstBytesIn(block)));
    const beforeEnd = beforeBlock + u32(popcnt(firstBytesIn(block) & ((u64(1) << u64(end - block)) - 1)));
    store<i64>(target + (row << 3), beforeEnd - beforeRow);
    beforeRow = beforeEnd;
  }
}

/** As `firstBytesAt`, for 64 bytes. */
// @inline
function firstBytesIn(at: usize): u64 {
  const low = firstBytesAt(at) | (firstBytesAt(at + 16) << 16);
  return u64(low) | (u64(firstBytesAt(at + 32) | (firstBytesAt(at + 48) << 16)) << 32);
}

/** The address of a position, which counts from the end if negative, and stops at either end. */
// @inline
function locate(isAscii: bool, start: usize, end: usize, position: i64): usize {
  const size = i64(end - start);
  if (isAscii) return start + usize(position < 0 ? max(size + position, 0) : min(position, size));
  let at = position < 0 ? end : start;
  for (; position < 0 && at > start; position++) at = previousCharacter(at, start);
  for (; position > 0 && at < end; at += 16) {
    let firsts = firstBytesAt(at);
    if (position < i64(popcnt(firsts))) {
      for (; position > 0; position--) firsts &= firsts - 1;
      return min(at + ctz(firsts), end);
    }
    position -= i64(popcnt(firsts));
    if (position === 0) return min(nextCharacter(at + 15, end), end);
  }
  return min(at, end);
}

/** Copies a row's text to `size` bytes into the target, and returns the size after it. */
// @inline
function append(target: usize, size: u32, ends: usize, row: u32, start: usize, end: usize): u32 {
  const added = u32(max(start, end) - start);
  copyPadded(target + size, start, added);
  setU32(ends, row + 1, size + added);
  return size + added;
}

/** Cuts each text from one i64 position to another, or to its end if `to` is at address 0. */
export function sliceCharacters(
  target: usize,
  ends: usize,
  values: usize,
  offsets: usize,
  from: usize,
  to: usize,
  count: u32,
): void {
  const isAscii = isAllAscii(values, offsets, count);
  setU32(ends, 0, 0);
  for (let row: u32 = 0, size: u32 = 0; row < count; row++) {
    const start = values + u32At(offsets, row);
    const end = values + u32At(offsets, row + 1);
    const last = to === 0 ? end : locate(isAscii, start, end, load<i64>(to + (row << 3)));
    size = append(target, size, ends, row, locate(isAscii, start, end, load<i64>(from + (row << 3))), last);
  }
}

/** Whether a character is one of Unicode's space separators. */
// @inline
function isSpace(at: usize, end: usize): bool {
  const point = codePointOf(at, end);
  if (point < 0x1680) return point === Char.Space || point === 0xa0;
  return point === 0x1680 || point - 0x2000 <= 10 || point === 0x202f || point === 0x205f || point === 0x3000;
}

/** Whether a character is among those from `set` to `setEnd`, or is a space if `set` is at address 0. */
// @inline
function isTrimmed(at: usize, end: usize, set: usize, setEnd: usize): bool {
  if (set === 0) return isSpace(at, end);
  if (end - at > 1 || setEnd - set > 16) return find(set, setEnd, at, u32(end - at)) !== 0;
  return (i8x16.bitmask(i8x16.eq(v128.load(set), v128.load8_splat(at))) & ((1 << u32(setEnd - set)) - 1)) !== 0;
}

/** Takes the characters of each row's set off either end of its text, or spaces if `sets` is at address 0. */
export function trimCharacters(
  target: usize,
  ends: usize,
  values: usize,
  offsets: usize,
  sets: usize,
  setOffsets: usize,
  setCodes: usize,
  atStart: bool,
  atEnd: bool,
  count: u32,
): void {
  setU32(ends, 0, 0);
  for (let row: u32 = 0, size: u32 = 0; row < count; row++) {
    const set = sets === 0 ? 0 : startOf(sets, setOffsets, setCodes, row);
    const setEnd = sets === 0 ? 0 : endOf(sets, setOffsets, setCodes, row);
    let start = values + u32At(offsets, row);
    let end = values + u32At(offsets, row + 1);
    while (atStart && start < end) {
      const next = nextCharacter(start, end);
      if (!isTrimmed(start, next, set, setEnd)) break;
      start = next;
    }
    while (atEnd && start < end) {
      const previous = previousCharacter(end, start);
      if (!isTrimmed(previous, end, set, setEnd)) break;
      end = previous;
    }
    size = append(target, size, ends, row, start, end);
  }
}

/**
 * Gives the position of each row's needle in its text as an i64, or -1. The search starts at the row's i64 position in
 * `from`, unless that is at address 0.
 */
export function findPositions(
  target: usize,
  values: usize,
  offsets: usize,
  needles: usize,
  needleOffsets: usize,
  needleCodes: usize,
  from: usize,
  count: u32,
): void {
  const isAscii = isAllAscii(values, offsets, count);
  for (let row: u32 = 0; row < count; row++) {
    const start = values + u32At(offsets, row);
    const end = values + u32At(offsets, row + 1);
    const first = from === 0 ? start : locate(isAscii, start, end, max<i64>(load<i64>(from + (row << 3)), 0));
    const needle = startOf(needles, needleOffsets, needleCodes, row);
    const found = find(first, end, needle, u32(endOf(needles, needleOffsets, needleCodes, row) - needle));
    store<i64>(target + (row << 3), found === 0 ? -1 : i64(isAscii ? u32(found - start) : charactersIn(start, found)));
  }
}

/** Writes `size` bytes that repeat a fill, and returns where they end. */
// @inline
function repeatFill(out: usize, size: u32, fill: usize, fillSize: u32): usize {
  if (fillSize === 1) for (let at: u32 = 0; at < size; at += 16) v128.store(out + at, v128.load8_splat(fill));
  else for (let at: u32 = 0; at < size; at += fillSize) copyPadded(out + at, fill, min(fillSize, size - at));
  return out + size;
}

/**
 * Repeats each row's fill before or after its text, up to the row's i64 length. With `target` at address 0, it only
 * measures. The size is a float, since it may pass 64 bits.
 */
export function padTexts(
  target: usize,
  ends: usize,
  validity: usize,
  values: usize,
  offsets: usize,
  lengths: usize,
  fills: usize,
  fillOffsets: usize,
  fillCodes: usize,
  atStart: bool,
  count: u32,
): f64 {
  const isAscii = isAllAscii(values, offsets, count);
  let total: f64 = 0;
  let out = target;
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      const start = values + u32At(offsets, row);
      const size = u32(values + u32At(offsets, row + 1) - start);
      const present = i64(isAscii ? size : charactersIn(start, start + size));
      const missing = max(load<i64>(lengths + (row << 3)), present) - present;
      const fill = startOf(fills, fillOffsets, fillCodes, row);
      const fillSize = u32(endOf(fills, fillOffsets, fillCodes, row) - fill);
      const padding = fillSize === 1 ? f64(missing) : paddingBytes(missing, fill, fill + fillSize);
      total += padding + f64(size);
      if (target !== 0) {
        if (atStart) out = repeatFill(out, u32(padding), fill, fillSize);
        copyPadded(out, start, size);
        out += size;
        if (!atStart) out = repeatFill(out, u32(padding), fill, fillSize);
      }
    }
    setU32(ends, row + 1, u32(out - target));
  }
  return total;
}

/** The size of so many characters of a fill that is repeated. */
function paddingBytes(characters: i64, fill: usize, end: usize): f64 {
  const period = i64(charactersIn(fill, end));
  if (period === 0) return 0;
  return f64(characters / period) * f64(end - fill) + f64(locate(false, fill, end, characters % period) - fill);
}

/** Changes the case of the 26 ASCII letters that start at `firstLetter`, and copies all other bytes. */
export function flipAsciiCase(target: usize, source: usize, size: u32, firstLetter: u32): void {
  for (let at: u32 = 0; at < size; at += 16) {
    const bytes = v128.load(source + at);
    const letters = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(i8(firstLetter))), i8x16.splat(26));
    v128.store(target + at, v128.xor(bytes, v128.and(letters, i8x16.splat(i8(LOWER_CASE)))));
  }
}

/** The entry for a code point, or 0. */
function entryOf(point: u32, table: usize, entries: u32): usize {
  while (entries > 1) {
    const half = entries >> 1;
    table += load<u32>(table + (half << 3)) <= point ? half << 3 : 0;
    entries -= half;
  }
  return load<u32>(table) === point ? table : 0;
}

/**
 * Replaces characters beyond ASCII by a table of ascending entries: | u32 code point | up to 4 bytes of UTF-8, then 0 |
 * Text grows by a half at most.
 */
export function mapCharacters(
  target: usize,
  ends: usize,
  values: usize,
  offsets: usize,
  table: usize,
  entries: u32,
  count: u32,
): void {
  let out = target;
  setU32(ends, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    const end = values + u32At(offsets, row + 1);
    for (let at = values + u32At(offsets, row); at < end; ) {
      // ASCII has no entries, so a run of it is copied whole.
      const plain = min(ctz(u32(i8x16.bitmask(v128.load(at))) | 0x10000), u32(end - at));
      if (plain > 0) {
        v128.store(out, v128.load(at));
        out += plain;
        at += plain;
        continue;
      }
      const next = nextCharacter(at, end);
      const entry = next - at > 1 ? entryOf(codePointOf(at, next), table, entries) : 0;
      const bytes = load<u32>(entry === 0 ? at : entry + 4);
      const size = u32(next - at);
      store<u32>(out, bytes);
      // The bounds only matter under null rows, which need not hold UTF-8.
      out += entry === 0 ? min<u32>(size, 4) : min<u32>(4 - (clz(bytes) >> 3), size + 1);
      at = next;
    }
    setU32(ends, row + 1, u32(out - target));
  }
}
