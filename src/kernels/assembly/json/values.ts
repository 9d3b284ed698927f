// From tokens to the values of columns. Kernels that take `validity` leave alone the rows that it does not mark.
import { JSON_KIND_BITS, JsonDigits, JsonFault, JsonKind } from '../../codes';
import { isValid, putBit, setBit } from '../shared/inline/bits';
import { copyPadded, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { fitsTicks, Iso, readIso, secondsSinceEpoch } from '../shared/json/moments';
import {
  Decimal,
  fitsLong,
  isNumber,
  MOST_DIGITS,
  nearestDouble,
  powerOfTen,
  readDecimal,
  readFewDigits,
  readShortFloat,
} from '../shared/json/numerals';
import { hexDigit, Scan } from '../shared/json/syntax';
import { setToken, tokenAt, tokenEnd, tokenKind, tokenLength, tokenStart, writeUnescaped } from '../shared/json/tokens';
import { Char } from '../shared/text/characters';

const TRUE_LENGTH: u32 = 4;

/** Gives each string the token of a JSON string that has no escapes. */
export function tokenizeStrings(tokens: usize, data: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    setToken(tokenAt(tokens, row), JsonKind.String, data + u32At(offsets, row), lengthAt(offsets, row));
}

/** The kinds of four tokens, as i32. */
// @inline
function fourKinds(tokens: usize): v128 {
  const words = i32x4.shuffle(v128.load(tokens), v128.load(tokens, 16), 1, 3, 5, 7);
  return v128.and(words, i32x4.splat((1 << JSON_KIND_BITS) - 1));
}

/** Marks the tokens whose kind has its bit in `kinds`. Returns a bit for each kind that any token has. */
export function markJsonKinds(bits: usize, tokens: usize, count: u32, kinds: u32): u32 {
  const bitOfKind = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
  const wanted = i8x16.splat(i8(kinds));
  let found = i8x16.splat(0);
  let row: u32 = 0;
  for (; row + 16 <= count; row += 16) {
    const at = tokenAt(tokens, row);
    const low = i16x8.narrow_i32x4_s(fourKinds(at), fourKinds(at + 32));
    const high = i16x8.narrow_i32x4_s(fourKinds(at + 64), fourKinds(at + 96));
    const own = i8x16.swizzle(bitOfKind, i8x16.narrow_i16x8_s(low, high));
    found = v128.or(found, own);
    store<u16>(bits + (row >> 3), i8x16.bitmask(i8x16.eq(v128.and(own, wanted), own)));
  }
  let seen = u64(i64x2.extract_lane(found, 0) | i64x2.extract_lane(found, 1));
  for (; row < count; row++) {
    const own = u32(1) << tokenKind(tokenAt(tokens, row));
    seen |= u64(own);
    putBit(bits, row, (own & kinds) !== 0);
  }
  seen |= seen >> 32;
  seen |= seen >> 16;
  return u32(seen | (seen >> 8)) & 0xff;
}

/** Writes the running sum of the tokens' lengths, which for lists are their offsets, and returns the total. */
export function sumJsonLengths(offsets: usize, tokens: usize, validity: usize, count: u32): u32 {
  let sum: u32 = 0;
  setU32(offsets, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) sum += tokenLength(tokenAt(tokens, row));
    setU32(offsets, row + 1, sum);
  }
  return sum;
}

function isTruthy(token: usize): bool {
  if (tokenKind(token) === JsonKind.Bool) return tokenLength(token) === TRUE_LENGTH;
  readDecimal(tokenStart(token), tokenEnd(token));
  return Decimal.digits !== 0 || Decimal.count > MOST_DIGITS;
}

/**
 * Copies the text of strings, and other values as they are written, but for those that `digits` names. It sets the
 * bit in `failed` of each row that has half of a surrogate pair, and returns whether there is one.
 */
export function copyJsonTexts(
  failed: usize,
  target: usize,
  offsets: usize,
  tokens: usize,
  validity: usize,
  count: u32,
  digits: i32,
): bool {
  const rewritten = digits === JsonDigits.None ? -1 : digits === JsonDigits.Bools ? JsonKind.Bool : JsonKind.Number;
  let hasFailed = false;
  let at = target;
  for (let row: u32 = 0; row < count; row++) {
    const token = tokenAt(tokens, row);
    if (isValid(validity, row)) {
      if (tokenKind(token) === JsonKind.Escaped) {
        Scan.fault = JsonFault.None;
        at = writeUnescaped(at, tokenStart(token), tokenEnd(token));
        if (Scan.fault !== JsonFault.None) {
          setBit(failed, row);
          hasFailed = true;
        }
      } else if (tokenKind(token) === rewritten) store<u8>(at++, Char.Zero + i32(isTruthy(token)));
      else {
        copyPadded(at, tokenStart(token), tokenLength(token));
        at += tokenLength(token);
      }
    }
    setU32(offsets, row + 1, at - target);
  }
  return hasFailed;
}

export function readJsonBools(target: usize, tokens: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) putBit(target, row, tokenLength(tokenAt(tokens, row)) === TRUE_LENGTH);
}

/** Reads numerals as i64 with `scale` digits after the point. It gives up, with false, at one that is not plainly so. */
export function readJsonIntegers(target: usize, tokens: usize, validity: usize, count: u32, scale: i32): bool {
  for (let row: u32 = 0; row < count; row++) {
    const token = tokenAt(tokens, row);
    let value: i64 = isValid(validity, row) ? readFewDigits(load<u64>(tokenStart(token)), tokenLength(token)) : 0;
    if (value < 0 || (scale > 0 && isValid(validity, row))) {
      if (!readDecimal(tokenStart(token), tokenEnd(token))) return false;
      const zeros = Decimal.exponent + scale;
      if (zeros === 0 ? !fitsLong() : zeros < 0 || Decimal.count + zeros >= MOST_DIGITS) return false;
      value = i64(Decimal.digits * powerOfTen(zeros));
      if (Decimal.negative) value = -value;
    }
    store<u64>(target + (row << 3), value);
  }
  return true;
}

/** Reads numbers as f64. It marks in `deferred` what `nearestDouble` cannot read, and returns how many that is. */
export function readJsonFloats(
  target: usize,
  deferred: usize,
  tokens: usize,
  validity: usize,
  count: u32,
  mayRound: bool,
): u32 {
  let marked: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    let value: f64 = 0;
    if (isValid(validity, row)) {
      const token = tokenAt(tokens, row);
      const isNumeral = mayRound || tokenKind(token) === JsonKind.Number;
      value = isNumeral ? readShortFloat(tokenStart(token), tokenLength(token)) : f64.NaN;
      if (value < 0) value = readDecimal(tokenStart(token), tokenEnd(token)) ? nearestDouble(mayRound) : f64.NaN;
      if (!isNumber(value)) {
        setBit(deferred, row);
        marked++;
      }
    }
    store<f64>(target + (row << 3), value);
  }
  return marked;
}

/**
 * Reads strict ISO 8601 as i64 ticks, or as i32 days if `ticksPerSecond` is 0. Returns the first row that has other
 * text or finer digits, or else `count`.
 */
export function readJsonMoments(
  target: usize,
  tokens: usize,
  validity: usize,
  count: u32,
  ticksPerSecond: i32,
  scratch: usize,
): u32 {
  const tick = 1_000_000_000 / max(ticksPerSecond, 1);
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const token = tokenAt(tokens, row);
    if (!readIso(tokenStart(token), tokenEnd(token), tokenKind(token) === JsonKind.Escaped, scratch)) return row;
    if (ticksPerSecond === 0) {
      if ((Iso.seconds | Iso.nanoseconds | Iso.offset) !== 0) return row;
      store<i32>(target + (row << 2), i32(Iso.days));
    } else {
      const fraction = Iso.nanoseconds / tick;
      if (fraction * tick !== Iso.nanoseconds || !fitsTicks(ticksPerSecond)) return row;
      store<i64>(target + (row << 3), secondsSinceEpoch() * ticksPerSecond + fraction);
    }
  }
  return count;
}

/** Turns strings of hex into their bytes, in place. It marks in `failed` those that are not hex, and returns if any is. */
export function decodeHexStrings(failed: usize, data: usize, offsets: usize, count: u32): bool {
  let hasFailed = false;
  let start: u32 = 0;
  let size: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const end = u32At(offsets, row + 1);
    let signs = -i32((end - start) & 1);
    for (let at = start; at + 1 < end; at += 2) {
      const byte = (hexDigit(load<u8>(data + at)) << 4) | hexDigit(load<u8>(data + at, 1));
      store<u8>(data + size++, byte);
      signs |= byte;
    }
    if (signs < 0) {
      setBit(failed, row);
      hasFailed = true;
    }
    setU32(offsets, row + 1, size);
    start = end;
  }
  return hasFailed;
}
