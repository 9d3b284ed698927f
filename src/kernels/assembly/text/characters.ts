// Functions of text that go by characters. Their input has no dictionary, and `ends` gets the offsets of the result.
import { copyPadded, setU32, u32At } from '../shared/inline/bytes';
import { codePointOf, nextCharacter, previousCharacter } from '../shared/inline/strings';
import { Char, LOWER_CASE } from '../shared/text/characters';

/** Gives each text's number of code points as an i64. */
export function countCharacters(target: usize, values: usize, offsets: usize, count: u32): void {
  // As signed bytes, those that continue a character are the lowest.
  const lastContinuation = i8x16.splat(-65);
  for (let row: u32 = 0; row < count; row++) {
    const end = values + u32At(offsets, row + 1);
    let characters: u32 = 0;
    for (let at = values + u32At(offsets, row); at < end; at += 16) {
      const firsts = i8x16.bitmask(i8x16.gt_s(v128.load(at), lastContinuation));
      characters += popcnt(firsts & ((1 << min<u32>(u32(end - at), 16)) - 1));
    }
    store<i64>(target + (row << 3), characters);
  }
}

/** The address of a position, which counts from the end if negative, and stops at either end. */
// @inline
function locate(start: usize, end: usize, position: i64): usize {
  let at = position < 0 ? end : start;
  for (; position < 0 && at > start; position++) at = previousCharacter(at, start);
  for (; position > 0 && at < end; position--) at = nextCharacter(at, end);
  return at;
}

// @inline
function append(target: usize, ends: usize, row: u32, start: usize, end: usize): void {
  const size = end > start ? u32(end - start) : 0;
  copyPadded(target + u32At(ends, row), start, size);
  setU32(ends, row + 1, u32At(ends, row) + size);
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
  setU32(ends, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    const start = values + u32At(offsets, row);
    const end = values + u32At(offsets, row + 1);
    const last = to === 0 ? end : locate(start, end, load<i64>(to + (row << 3)));
    append(target, ends, row, locate(start, end, load<i64>(from + (row << 3))), last);
  }
}

/** Whether a character is one of Unicode's space separators. */
// @inline
function isSpace(at: usize, end: usize): bool {
  const point = codePointOf(at, end);
  if (point < 0x1680) return point === Char.Space || point === 0xa0;
  return point === 0x1680 || point - 0x2000 <= 10 || point === 0x202f || point === 0x205f || point === 0x3000;
}

export function trimSpaces(target: usize, ends: usize, values: usize, offsets: usize, count: u32): void {
  setU32(ends, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    let start = values + u32At(offsets, row);
    let end = values + u32At(offsets, row + 1);
    while (start < end && isSpace(start, nextCharacter(start, end))) start = nextCharacter(start, end);
    while (start < end && isSpace(previousCharacter(end, start), end)) end = previousCharacter(end, start);
    append(target, ends, row, start, end);
  }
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
