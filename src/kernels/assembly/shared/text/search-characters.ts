import { Char, charAt } from './characters';

/** The first of three characters at or after `at`, or else `end`. */
// @inline
export function findAny(at: usize, end: usize, first: i32, second: i32, third: i32): usize {
  for (; at < end; at += 16) {
    const bytes = v128.load(at);
    const either = v128.or(i8x16.eq(bytes, i8x16.splat(i8(first))), i8x16.eq(bytes, i8x16.splat(i8(second))));
    const found = i8x16.bitmask(v128.or(either, i8x16.eq(bytes, i8x16.splat(i8(third)))));
    if (found !== 0) {
      at += ctz(found);
      break;
    }
  }
  return min(at, end);
}

/** Just past the last of two characters before `end`, or else `start`. */
export function findLast(start: usize, end: usize, first: i32, second: i32): usize {
  for (; end >= start + 16; end -= 16) {
    const bytes = v128.load(end - 16);
    const found = i8x16.bitmask(
      v128.or(i8x16.eq(bytes, i8x16.splat(i8(first))), i8x16.eq(bytes, i8x16.splat(i8(second)))),
    );
    if (found !== 0) return end + 16 - clz(found);
  }
  while (end > start && i32(load<u8>(end - 1)) !== first && i32(load<u8>(end - 1)) !== second) end--;
  return end;
}

// @inline
export function findLineBreak(at: usize, end: usize): usize {
  return findAny(at, end, Char.LineFeed, Char.Return, Char.Return);
}

/** Where the line break at `at` ends. It is LF, CR, CRLF, or the CR CR LF that Windows makes of one written as text. */
// @inline
export function pastLineBreak(at: usize, end: usize): usize {
  if (charAt(at, end) !== Char.Return) return min(at + 1, end);
  const feed = at + 1 + usize(charAt(at + 1, end) === Char.Return);
  return charAt(feed, end) === Char.LineFeed ? feed + 1 : at + 1;
}
