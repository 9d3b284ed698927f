// Each kernel reads a value from every string of `data` and `offsets`, and sets the bit in `failed` of each row that
// holds none. What it leaves in `target` for such a row means nothing.
import { isValid, setBit } from '../shared/inline/bits';
import { u32At } from '../shared/inline/bytes';
import { addSmall, multiply, storeSigned, Wide } from '../shared/inline/wide';
import { Char } from '../shared/text/characters';
import { accept, acceptSign, acceptWord, atEnd, Cursor, isDigit, openRow, peek } from '../shared/text/cursor';

/** The number that `scanNumeral` last saw: its `digits` digits, from `next` on, times ten to the `exponent`. */
namespace Numeral {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let next: usize = 0;
  export let digits: i64 = 0;
  export let exponent: i64 = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

/** Past this, an exponent outweighs all the digits that a string can have, so its exact size does not matter. */
const HUGE_EXPONENT: i64 = 1_000_000_000_000;

/** Passes over digits, which single underscores may group, and counts them. */
// @inline
function skipDigits(): i64 {
  let digits: i64 = 0;
  for (; isDigit(peek()); digits++) {
    Cursor.at++;
    if (accept(Char.Underscore) && !isDigit(peek())) Cursor.at--;
  }
  return digits;
}

/** Whether the rest of the string is digits, perhaps with a point and an exponent. */
function scanNumeral(): bool {
  Numeral.next = Cursor.at;
  const whole = skipDigits();
  const fraction = accept(Char.Point) ? skipDigits() : 0;
  let exponent: i64 = 0;
  if (!atEnd() && acceptWord('e')) {
    const negative = acceptSign();
    if (!isDigit(peek())) return false;
    for (; isDigit(peek()); Cursor.at++) exponent = min(10 * exponent + i64(peek() - Char.Zero), HUGE_EXPONENT);
    if (negative) exponent = -exponent;
  }
  Numeral.digits = whole + fraction;
  Numeral.exponent = exponent - fraction;
  return Numeral.digits > 0 && atEnd();
}

// @inline
function nextDigit(): u64 {
  if (!isDigit(load<u8>(Numeral.next))) Numeral.next++;
  return u64(i32(load<u8>(Numeral.next++)) - Char.Zero);
}

/** Appends a digit to `Wide`, and tells whether the result is below 2^127. */
// @inline
function appendDigit(digit: u64): bool {
  if ((Wide.high | (Wide.low >> 60)) === 0) {
    Wide.low = 10 * Wide.low + digit;
    return true;
  }
  if (!multiply(Wide.low, Wide.high, 10, 0)) return false;
  addSmall(digit);
  return i64(Wide.high) >= 0;
}

/** Leaves the numeral's digits times ten to the `shift` in `Wide`, rounded half up. Returns whether they fit. */
function readDigits(shift: i64): bool {
  Wide.low = 0;
  Wide.high = 0;
  const kept = Numeral.digits + min(shift, 0);
  for (let index: i64 = 0; index < kept; index++) if (!appendDigit(nextDigit())) return false;
  if (shift < 0 && kept >= 0) addSmall(u64(nextDigit() >= 5));
  for (; shift > 0 && (Wide.low | Wide.high) !== 0; shift--) if (!appendDigit(0)) return false;
  return i64(Wide.high) >= 0;
}

/** The value of 1 to 8 digits, which are put together side by side in one word, or -1 if the bytes are anything else. */
// @inline
function readShort(at: usize, size: u32): i64 {
  if (size - 1 > 7) return -1;
  let word = (load<u64>(at) ^ 0x3030303030303030) << u64(64 - 8 * size);
  if (((word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) !== 0) return -1;
  word = (10 * word + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (100 * word + (word >> 16)) & 0x0000ffff0000ffff;
  return i64(u32(10000 * word + (word >> 32)));
}

/** Any 18 digits fit an i64. */
const PLAIN_DIGITS: u32 = 18;

/**
 * Reads numbers as i64 with `scale` digits after the point, if all that are not null are plain: a few digits, perhaps
 * with a minus and a point, that need no rounding. Returns false at the first that is not.
 */
export function parsePlainExact(
  target: usize,
  validity: usize,
  data: usize,
  offsets: usize,
  count: u32,
  scale: u32,
): bool {
  for (let row: u32 = 0; row < count; row++) {
    let value: i64 = 0;
    if (isValid(validity, row)) {
      const end = data + u32At(offsets, row + 1);
      let at = data + u32At(offsets, row);
      const negative = at < end && i32(load<u8>(at)) === Char.Minus;
      at += usize(negative);
      const start = at;
      const short = readShort(at, u32(end - at));
      if (short >= 0) {
        value = short;
        at = end;
      }
      for (; at < end && isDigit(load<u8>(at)); at++) value = 10 * value + i64(i32(load<u8>(at)) - Char.Zero);
      if (at === start || u32(at - start) + scale > PLAIN_DIGITS) return false;
      if (end - at > 1 && i32(load<u8>(at)) === Char.Point) at++;
      for (let place: u32 = 0; place < scale; place++) {
        const char = at < end ? i32(load<u8>(at++)) : Char.Zero;
        if (!isDigit(char)) return false;
        value = 10 * value + i64(char - Char.Zero);
      }
      if (at !== end) return false;
      if (negative) value = -value;
    }
    store<i64>(target + (row << 3), value);
  }
  return true;
}

/** Reads numbers as i128 with `scale` digits after the point, rounding half away from zero. */
export function parseExact(target: usize, failed: usize, data: usize, offsets: usize, count: u32, scale: i32): void {
  for (let row: u32 = 0; row < count; row++) {
    openRow(data, offsets, row);
    const negative = acceptSign();
    if (!(scanNumeral() && readDigits(Numeral.exponent + scale))) setBit(failed, row);
    storeSigned(target + (row << 4), negative);
  }
}

/** The numeral as a float of `bits` bits, or -1 unless one operation on exact doubles is sure to give the nearest. */
function quickFloat(bits: u32): f64 {
  const distance = abs(Numeral.exponent);
  if (bits === 16 || distance > 22 || !readDigits(0) || (Wide.high | (Wide.low >> 53)) !== 0) return -1;
  let power: f64 = 1;
  for (let step: i64 = 0; step < distance; step++) power *= 10;
  const value = Numeral.exponent < 0 ? f64(i64(Wide.low)) / power : f64(i64(Wide.low)) * power;
  if (bits === 64) return value;
  // Rounding twice goes wrong only where the first result lies halfway between two singles.
  return (reinterpret<u64>(value) & 0x1fffffff) === 0x10000000 ? -1 : f64(f32(value));
}

/** A double holds any 15 digits exactly. */
const EXACT_DIGITS: u32 = 15;

/** The double for the rest of the string if that is a few digits, perhaps with a point, and otherwise -1. */
// @inline
function plainDouble(): f64 {
  const end = Cursor.end;
  let at = Cursor.at;
  if (end - at > EXACT_DIGITS || !isDigit(peek())) return -1;
  let digits: i64 = 0;
  let power: i64 = 1;
  for (; at < end && isDigit(load<u8>(at)); at++) digits = 10 * digits + i64(i32(load<u8>(at)) - Char.Zero);
  if (at < end && i32(load<u8>(at)) === Char.Point) {
    for (at++; at < end && isDigit(load<u8>(at)); at++, power *= 10)
      digits = 10 * digits + i64(i32(load<u8>(at)) - Char.Zero);
  }
  return at === end ? f64(digits) / f64(power) : -1;
}

/** Reads floats of `bits` bits as f64. Numerals that need long arithmetic are only marked, in `deferred`. */
export function parseFloats(
  target: usize,
  failed: usize,
  data: usize,
  offsets: usize,
  count: u32,
  bits: u32,
  deferred: usize,
): void {
  for (let row: u32 = 0; row < count; row++) {
    openRow(data, offsets, row);
    const negative = acceptSign();
    const plain = bits === 64 ? plainDouble() : -1;
    let value = f64.NaN;
    if (plain >= 0) value = plain;
    else if (isDigit(peek()) || peek() === Char.Point) {
      if (scanNumeral()) value = quickFloat(bits);
      else setBit(failed, row);
      if (value < 0) setBit(deferred, row);
    } else {
      const infinite = acceptWord('infinity') || acceptWord('inf');
      if (infinite) value = f64.POSITIVE_INFINITY;
      if (!((infinite || acceptWord('nan')) && atEnd())) setBit(failed, row);
    }
    store<f64>(target + (row << 3), negative ? -value : value);
  }
}
