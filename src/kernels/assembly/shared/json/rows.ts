// Where rows start and end in a sequence of objects, and in an array of them. The cutter and the parser both go by
// these rules, so neither the rows nor the text that is rejected depend on where a file is cut.
import { oddUpTo } from '../inline/bits';
import { Char } from '../text/characters';
import { byteAt, isBlank, isLineBreak, skipSpace } from './syntax';

/** In UTF-8, little-endian. Files that were joined end to end have one at each joint. */
const BYTE_ORDER_MARK: u32 = 0xbfbbef;

export namespace Brackets {
  // biome-ignore lint/style/useConst: assigned through the namespace
  export let isClosed = false;
}

// @inline
function isByteOrderMark(at: usize, end: usize): bool {
  return at + 3 <= end && (load<u32>(at) & 0xffffff) === BYTE_ORDER_MARK;
}

// @inline
export function skipBlanks(at: usize, end: usize): usize {
  while (isBlank(byteAt(at, end))) at++;
  return at;
}

/** Where the next row starts, or else `end`. In an array, `at` is just before a bracket of that array or a comma. */
// @inline
export function startOfRow(at: usize, end: usize, inArray: bool): usize {
  let mayOpen = inArray;
  while (true) {
    at = skipSpace(at, end);
    const char = byteAt(at, end);
    if (char === Char.OpenBrace) break;
    if (inArray && (char === Char.Comma || char === Char.CloseBracket || (mayOpen && char === Char.OpenBracket))) {
      mayOpen = char === Char.CloseBracket;
      at++;
    } else if (isByteOrderMark(at, end)) at += 3;
    else break;
  }
  return at;
}

/** Where a row ends whose object ends at `at`, or 0 if what follows shows that the object was only a part of one. */
// @inline
export function endOfRow(at: usize, end: usize, inArray: bool): usize {
  const next = inArray ? skipSpace(at, end) : skipBlanks(at, end);
  const char = byteAt(next, end);
  const isBoundary = inArray
    ? char === Char.Comma || char === Char.CloseBracket
    : isLineBreak(char) || char === Char.OpenBrace || isByteOrderMark(next, end);
  return isBoundary || next === end ? next : 0;
}

/**
 * Whether the `}` at `at` must end a row, whatever came before. No JSON value has `{` after `}`, unless in a string. A
 * string has no line break, and one that ends after `{` is followed by punctuation or white space.
 */
export function isSureEnd(at: usize, end: usize): bool {
  const next = skipSpace(at + 1, end);
  if (byteAt(next, end) !== Char.OpenBrace) return false;
  if (skipBlanks(at + 1, end) < next) return true;
  const key = skipBlanks(next + 1, end);
  if (isLineBreak(byteAt(key, end))) return byteAt(skipSpace(key, end), end) === Char.Quote;
  const char = byteAt(key + 1, end);
  const mayFollowString =
    char <= Char.Space || char === Char.Comma || char === Char.Colon || (char | 0x20) === Char.CloseBrace;
  return byteAt(key, end) === Char.Quote && !mayFollowString;
}

/** How far a row is indented, or 0 if it does not start its line. A line starts at `first`. */
function indentOf(row: usize, first: usize): usize {
  let at = row;
  while (at > first && isBlank(load<u8>(at - 1))) at--;
  return at === first || isLineBreak(load<u8>(at - 1)) ? row - at : 0;
}

/**
 * Where a row that is not valid ends, outside an array. That is the end of its line, unless the next lines are indented
 * further or start by closing something. Returns 0 if more text could change the answer.
 */
export function endOfInvalidRow(row: usize, first: usize, end: usize, isLast: bool): usize {
  const indent = indentOf(row, first);
  for (let at = row; at < end; at++) {
    const char = i32(load<u8>(at));
    if (char === Char.CloseBrace && isSureEnd(at, end)) return skipBlanks(at + 1, end);
    if (!isLineBreak(char)) continue;
    const next = skipSpace(at, end);
    if (next === end) return isLast ? at : 0;
    if (indentOf(next, at) <= indent && (i32(load<u8>(next)) | 0x20) !== Char.CloseBrace) return at;
    at = next - 1;
  }
  return isLast ? end : 0;
}

/** A bit for each of 64 bytes that equals `char` once the bits of `ignored` are set in it. */
// @inline
function findBytes(at: usize, char: i8, ignored: i8): u64 {
  const wanted = i8x16.splat(char);
  const set = i8x16.splat(ignored);
  const first = i8x16.bitmask(i8x16.eq(v128.or(v128.load(at), set), wanted));
  const second = i8x16.bitmask(i8x16.eq(v128.or(v128.load(at, 16), set), wanted));
  const third = i8x16.bitmask(i8x16.eq(v128.or(v128.load(at, 32), set), wanted));
  const fourth = i8x16.bitmask(i8x16.eq(v128.or(v128.load(at, 48), set), wanted));
  return u64(u32(first | (second << 16))) | (u64(u32(third | (fourth << 16))) << 32);
}

/**
 * Finds where the items of an array end, by its quotes and brackets alone. It returns the bracket that closes the
 * array, as `Brackets` then says, or else the array's last comma, or 0. With `stopsAtFirst`, any comma will do.
 */
export function endOfItems(at: usize, end: usize, stopsAtFirst: bool): usize {
  let comma: usize = 0;
  let depth = 0;
  let inString: u64 = 0;
  let escapesNext: u64 = 0;
  Brackets.isClosed = false;
  for (; at < end; at += 64) {
    let escaped = escapesNext;
    escapesNext = 0;
    for (let slashes = findBytes(at, 0x5c, 0) & ~escaped; slashes !== 0; ) {
      const slash = slashes & (0 - slashes);
      escaped |= slash << 1;
      escapesNext = slash >> 63;
      slashes &= ~(slash | (slash << 1));
    }
    // A byte is in a string if an odd number of quotes come before it.
    const quoted = oddUpTo(findBytes(at, 0x22, 0) & ~escaped) ^ inString;
    inString = u64(i64(quoted) >> 63);
    const outside = ~quoted & (end - at < 64 ? (u64(1) << u64(end - at)) - 1 : u64.MAX_VALUE);
    const opens = findBytes(at, 0x7b, 0x20) & outside;
    let brackets = opens | (findBytes(at, 0x7d, 0x20) & outside);
    let commas = findBytes(at, 0x2c, 0) & outside;
    while (true) {
      const bracket = brackets & (0 - brackets);
      const before = commas & (bracket - 1);
      if (depth === 0 && before !== 0) {
        if (stopsAtFirst) return at + usize(ctz(before));
        comma = at + 63 - usize(clz(before));
      }
      if (bracket === 0) break;
      depth += 2 * i32((opens & bracket) !== 0) - 1;
      if (depth < 0) {
        Brackets.isClosed = true;
        return at + usize(ctz(bracket));
      }
      commas ^= before;
      brackets ^= bracket;
    }
  }
  return comma;
}
