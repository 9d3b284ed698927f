// From tokens to the values of columns. Kernels that take `validity` leave alone the rows that it does not mark.
import { JsonDigits, JsonFault, JsonKind } from '../../codes';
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

/** Marks the tokens whose kind has its bit in `kinds`. Returns a bit for each kind that any token has. */
export function markJsonKinds(bits: usize, tokens: usize, count: u32, kinds: u32): u32 {
  let seen: u32 = 0;
  for (let first: u32 = 0; first < count; first += 32) {
    let word: u32 = 0;
    for (let row = first, end = min(first + 32, count); row < end; row++) {
      const kind = u32(tokenKind(tokenAt(tokens, row)));
      seen |= 1 << kind;
      word |= ((kinds >> kind) & 1) << (row & 31);
    }
    store<u32>(bits + (first >> 3), word);
  }
  return seen;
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
 * Copies the text of strings, and other values as they are written, but for those that `digits` names. Returns the
 * first row that has half of a surrogate pair, or else `count`.
 */
export function copyJsonTexts(
  target: usize,
  offsets: usize,
  tokens: usize,
  validity: usize,
  count: u32,
  digits: i32,
): u32 {
  const rewritten = digits === JsonDigits.None ? -1 : digits === JsonDigits.Bools ? JsonKind.Bool : JsonKind.Number;
  let failure = count;
  let at = target;
  Scan.fault = JsonFault.None;
  for (let row: u32 = 0; row < count; row++) {
    const token = tokenAt(tokens, row);
    if (isValid(validity, row)) {
      if (tokenKind(token) === JsonKind.Escaped) {
        at = writeUnescaped(at, tokenStart(token), tokenEnd(token));
        if (Scan.fault !== JsonFault.None) failure = min(failure, row);
      } else if (tokenKind(token) === rewritten) store<u8>(at++, Char.Zero + i32(isTruthy(token)));
      else {
        copyPadded(at, tokenStart(token), tokenLength(token));
        at += tokenLength(token);
      }
    }
    setU32(offsets, row + 1, at - target);
  }
  return failure;
}

export function readJsonBools(target: usize, tokens: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) putBit(target, row, tokenLength(tokenAt(tokens, row)) === TRUE_LENGTH);
}

/** Reads numerals as i64 with `scale` digits after the point. It gives up, with false, at one that is not plainly so. */
export function readJsonIntegers(target: usize, tokens: usize, validity: usize, count: u32, scale: i32): bool {
  for (let row: u32 = 0; row < count; row++) {
    let value: u64 = 0;
    if (isValid(validity, row)) {
      const token = tokenAt(tokens, row);
      if (!readDecimal(tokenStart(token), tokenEnd(token))) return false;
      const zeros = Decimal.exponent + scale;
      if (zeros === 0 ? !fitsLong() : zeros < 0 || Decimal.count + zeros >= MOST_DIGITS) return false;
      value = Decimal.digits * powerOfTen(zeros);
      if (Decimal.negative) value = 0 - value;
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
      value = isNumeral && readDecimal(tokenStart(token), tokenEnd(token)) ? nearestDouble(mayRound) : f64.NaN;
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

/** Turns strings of hex into their bytes, in place. Returns the first row that is not hex, or else `count`. */
export function decodeHexStrings(data: usize, offsets: usize, count: u32): u32 {
  let at: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const end = u32At(offsets, row + 1);
    if ((end & 1) !== 0) return row;
    for (; at < end; at += 2) {
      const byte = (hexDigit(load<u8>(data + at)) << 4) | hexDigit(load<u8>(data + at, 1));
      if (byte < 0) return row;
      store<u8>(data + (at >> 1), byte);
    }
    setU32(offsets, row + 1, end >> 1);
  }
  return count;
}
