// Passes over JSON text, and checks it as `JSON.parse` does. Each `skip` function takes the address at which its piece
// starts and returns the one after it, or else 0 with the reason in `Scan`. No result depends on a byte from `end` on.
import { JsonFault, MAX_JSON_DEPTH } from '../../../codes';
import { Char, LOWER_CASE } from '../text/characters';

export namespace Scan {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let fault = JsonFault.None;
  export let faultAt: usize = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

/** The words as little-endian numbers. That of `false` lacks its first letter. */
const NULL: u32 = 0x6c6c756e;
const TRUE: u32 = 0x65757274;
const ALSE: u32 = 0x65736c61;

export const LOWER_F = 0x66;
export const LOWER_N = 0x6e;
export const LOWER_U = 0x75;

export function fail(at: usize, fault: JsonFault = JsonFault.Syntax): usize {
  Scan.fault = fault;
  Scan.faultAt = at;
  return 0;
}

/** The byte at an address, or 0 from `end` on. It takes no branch. */
// @inline
export function byteAt(at: usize, end: usize): i32 {
  return select<i32>(i32(load<u8>(at)), 0, at < end);
}

// @inline
export function isBlank(char: i32): bool {
  return char === Char.Space || char === Char.Tab;
}

// @inline
export function isLineBreak(char: i32): bool {
  return char === Char.LineFeed || char === Char.Return;
}

// @inline
export function skipSpace(at: usize, end: usize): usize {
  for (let char = i32(load<u8>(at)); char <= Char.Space; char = i32(load<u8>(++at))) {
    if (at >= end || !(isBlank(char) || isLineBreak(char))) break;
  }
  return at;
}

/** The next quote, backslash or control character, or else `end`. */
// @inline
export function skipPlainText(at: usize, end: usize): usize {
  let found = 0;
  do {
    const bytes = v128.load(at);
    // Flipping one bit puts the quote just after the control characters, so one comparison finds both.
    const flipped = v128.xor(bytes, i8x16.splat(2));
    const ends = i8x16.eq(i8x16.min_u(flipped, i8x16.splat(0x20)), flipped);
    found = i8x16.bitmask(v128.or(ends, i8x16.eq(bytes, i8x16.splat(0x5c))));
    if (found !== 0) break;
    at += 16;
  } while (at < end);
  return min(at + usize(ctz(found)), end);
}

/** The value of a hex digit, or -1. */
// @inline
export function hexDigit(char: i32): i32 {
  if (u32(char - Char.Zero) < 10) return char - Char.Zero;
  const letter = (char | LOWER_CASE) - Char.LowerA;
  return u32(letter) < 6 ? 10 + letter : -1;
}

/** The value of the four hex digits of a `\u` escape, or a negative number. */
export function codeUnitAt(at: usize, end: usize): i32 {
  let unit = 0;
  for (let index: usize = 0; index < 4; index++) unit = (unit << 4) | hexDigit(byteAt(at + index, end));
  return unit;
}

/** The character that a backslash and one other stand for, or -1. */
// @inline
export function escapedBy(char: i32): i32 {
  if (char === Char.Quote || char === Char.Backslash || char === Char.Slash) return char;
  if (char === LOWER_N) return Char.LineFeed;
  if (char === 0x74) return Char.Tab;
  if (char === 0x72) return Char.Return;
  if (char === 0x62) return 0x08;
  return char === LOWER_F ? 0x0c : -1;
}

/** Passes over the rest of a string, from where `skipPlainText` stopped. */
export function skipEscapes(at: usize, end: usize): usize {
  while (byteAt(at, end) === Char.Backslash) {
    const char = byteAt(at + 1, end);
    if (char === LOWER_U ? codeUnitAt(at + 2, end) < 0 : escapedBy(char) < 0) return fail(at);
    at = skipPlainText(at + (char === LOWER_U ? 6 : 2), end);
  }
  return byteAt(at, end) === Char.Quote ? at + 1 : fail(at);
}

// @inline
export function skipString(at: usize, end: usize): usize {
  const stop = skipPlainText(at + 1, end);
  return byteAt(stop, end) === Char.Quote ? stop + 1 : skipEscapes(stop, end);
}

/** Where the digits end, of which there may be none. */
// @inline
export function endOfDigits(at: usize, end: usize): usize {
  let count = 0;
  do {
    const values = i8x16.sub(v128.load(at), i8x16.splat(0x30));
    count = ctz(~i8x16.bitmask(i8x16.eq(i8x16.min_u(values, i8x16.splat(9)), values)));
    at += usize(count);
  } while (count === 16 && at < end);
  return min(at, end);
}

function skipExponent(at: usize, end: usize): usize {
  const sign = byteAt(at + 1, end);
  const first = at + 1 + usize(sign === Char.Plus || sign === Char.Minus);
  const after = endOfDigits(first, end);
  return after === first ? fail(first) : after;
}

// @inline
export function skipNumber(at: usize, end: usize): usize {
  const first = at + usize(byteAt(at, end) === Char.Minus);
  let after = endOfDigits(first, end);
  if (after === first || (i32(load<u8>(first)) === Char.Zero && after - first > 1)) return fail(at);
  if (byteAt(after, end) === Char.Point) {
    const fraction = after + 1;
    after = endOfDigits(fraction, end);
    if (after === fraction) return fail(after);
  }
  return (byteAt(after, end) | LOWER_CASE) === Char.LowerE ? skipExponent(after, end) : after;
}

/** Passes over `null`, `true` or `false`. */
// @inline
export function skipWord(at: usize, end: usize): usize {
  const isFalse = i32(load<u8>(at)) === LOWER_F;
  const word = load<u32>(at + usize(isFalse));
  const after = at + 4 + usize(isFalse);
  return after <= end && (isFalse ? word === ALSE : word === NULL || word === TRUE) ? after : fail(at);
}

/** Passes over what lies between a key and its value. */
// @inline
export function skipColon(at: usize, end: usize): usize {
  const colon = skipSpace(at, end);
  return byteAt(colon, end) === Char.Colon ? skipSpace(colon + 1, end) : fail(colon);
}

/** `depth` counts the containers that the value lies in. */
// @inline
export function skipValue(at: usize, end: usize, depth: i32): usize {
  const char = byteAt(at, end);
  if (char === Char.Quote) return skipString(at, end);
  if (char < Char.Colon) return skipNumber(at, end);
  return (char | LOWER_CASE) === Char.OpenBrace ? skipContainer(at, end, depth) : skipWord(at, end);
}

/** The character that closes an object or an array is two past the one that opens it. */
// @inline
export function closerOf(at: usize): i32 {
  return i32(load<u8>(at)) + 2;
}

export function skipContainer(at: usize, end: usize, depth: i32): usize {
  if (depth >= MAX_JSON_DEPTH) return fail(at, JsonFault.Depth);
  const closer = closerOf(at);
  at = skipSpace(at + 1, end);
  if (byteAt(at, end) === closer) return at + 1;
  while (true) {
    if (closer === Char.CloseBrace) {
      if (byteAt(at, end) !== Char.Quote) return fail(at);
      at = skipString(at, end);
      if (at !== 0) at = skipColon(at, end);
      if (at === 0) return 0;
    }
    at = skipValue(at, end, depth + 1);
    if (at === 0) return 0;
    at = skipSpace(at, end);
    if (byteAt(at, end) !== Char.Comma) break;
    at = skipSpace(at + 1, end);
  }
  return byteAt(at, end) === closer ? at + 1 : fail(at);
}

/** In text that has been checked, where the next key or value starts, or the container closes. */
// @inline
export function skipSeparator(at: usize, end: usize): usize {
  const next = skipSpace(at, end);
  const char = byteAt(next, end);
  return char === Char.Comma || char === Char.Colon ? skipSpace(next + 1, end) : next;
}
