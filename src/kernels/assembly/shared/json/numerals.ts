// Reads JSON's numerals, as far as 64 bits go.
import { Char, LOWER_CASE } from '../text/characters';
import { byteAt, endOfDigits } from './syntax';

/** What `readDecimal` last saw: `digits` times ten to the `exponent`. */
export namespace Decimal {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let negative = false;
  /** They mean nothing if there are more than `MOST_DIGITS`. */
  export let digits: u64 = 0;
  /** How many there are, without the zeros that start a number below 1. */
  export let count = 0;
  export let exponent = 0;
  /** Whether there was neither a point nor an exponent. */
  export let isWhole = false;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

export const MOST_DIGITS = 19;
export const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/** Any numeral of so many digits comes back from a double as it was. */
const KEPT_DIGITS = 15;
/** No greater power of ten is exact in a double. */
const EXACT_POWER = 22;
/** Past this, the size of an exponent makes no difference to any type. */
const HUGE_EXPONENT = 100_000_000;
const HIDDEN_BIT: u64 = 1 << 52;

const POWERS_OF_TEN = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
  1e21, 1e22,
]);
const POWERS_OF_FIVE = memory.data<u64>([
  1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625, 1220703125, 6103515625,
  30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125, 95367431640625, 476837158203125,
  2384185791015625,
]);

// @inline
export function powerOfTen(exponent: i32): u64 {
  return load<u64>(POWERS_OF_FIVE + (exponent << 3)) << u64(exponent);
}

/** Puts digits after those of `value`, eight at a time: pairs are joined, then fours, then the two halves. */
// @inline
function appendDigits(value: u64, at: usize, end: usize): u64 {
  for (; at < end; at += 8) {
    const count = i32(min<usize>(end - at, 8));
    let word = (load<u64>(at) & 0x0f0f0f0f0f0f0f0f) << u64(64 - 8 * count);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    value = value * powerOfTen(count) + u64(u32(word * 10000 + (word >> 32)));
  }
  return value;
}

function readExponent(at: usize, end: usize): bool {
  if ((byteAt(at, end) | LOWER_CASE) !== Char.LowerE) return false;
  const sign = byteAt(++at, end);
  if (sign === Char.Plus || sign === Char.Minus) at++;
  if (at === end || endOfDigits(at, end) !== end) return false;
  let exponent = 0;
  for (; at < end; at++) exponent = min(10 * exponent + i32(load<u8>(at)) - Char.Zero, HUGE_EXPONENT);
  Decimal.exponent += sign === Char.Minus ? -exponent : exponent;
  return true;
}

/** Whether the text is a numeral, which is then in `Decimal`. */
// @inline
export function readDecimal(at: usize, end: usize, point: i32 = Char.Point): bool {
  const negative = byteAt(at, end) === Char.Minus;
  const first = at + usize(negative);
  let after = endOfDigits(first, end);
  if (after === first) return false;
  let digits = appendDigits(0, first, after);
  let count = i32(after - first);
  let exponent = 0;
  Decimal.isWhole = after === end;
  if (byteAt(after, end) === point) {
    let fraction = after + 1;
    after = endOfDigits(fraction, end);
    exponent = -i32(after - fraction);
    if (count === 1 && digits === 0) {
      count = 0;
      while (byteAt(fraction, after) === Char.Zero) fraction++;
    }
    digits = appendDigits(digits, fraction, after);
    count += i32(after - fraction);
  }
  Decimal.negative = negative;
  Decimal.digits = digits;
  Decimal.count = count;
  Decimal.exponent = exponent;
  return after === end || readExponent(after, end);
}

/** Whether `Decimal`, without its exponent, is an i64. */
// @inline
export function fitsLong(): bool {
  return Decimal.count <= MOST_DIGITS && Decimal.digits <= u64(i64.MAX_VALUE) + u64(Decimal.negative);
}

/** Whether `Decimal`, without its exponent, is exact in a double, as every smaller integer is. */
// @inline
export function isSafe(): bool {
  return Decimal.count <= MOST_DIGITS && Decimal.digits <= MAX_SAFE_INTEGER;
}

/**
 * A division gives a double, m * 2^e, that is a step or two from digits / 10^places. Scaled to integers, the error is
 * digits * 2^(-e - places) - m * 5^places. It is small, so arithmetic that wraps at 64 bits finds it exactly.
 */
function divideExactly(digits: u64, places: i32, mayRound: bool): f64 {
  const guess = reinterpret<u64>(f64(digits) / load<f64>(POWERS_OF_TEN + (places << 3)));
  const shift = 1075 - i32(guess >> 52) - places;
  if (shift < 0) return f64.NaN;
  const step = load<i64>(POWERS_OF_FIVE + (places << 3));
  let mantissa = (guess & (HIDDEN_BIT - 1)) | HIDDEN_BIT;
  let error = i64((shift < 64 ? digits << u64(shift) : 0) - mantissa * u64(step));
  for (; 2 * error > step; error -= step) mantissa++;
  for (; 2 * error < -step; error += step) mantissa--;
  // The steps change size at a power of two.
  if (mantissa <= HIDDEN_BIT || mantissa >= 2 * HIDDEN_BIT) return f64.NaN;
  // The double prints as the numeral if it is within half a unit of the numeral's last digit.
  if (!mayRound && shift < 63 && 2 * abs(error) >= i64(1) << i64(shift)) return f64.NaN;
  return reinterpret<f64>((guess & ~(HIDDEN_BIT - 1)) | (mantissa - HIDDEN_BIT));
}

/** The double nearest to `Decimal`. It is NaN if that takes long arithmetic, or may lose digits without `mayRound`. */
// @inline
export function nearestDouble(mayRound: bool): f64 {
  const exponent = Decimal.exponent;
  let value = f64.NaN;
  if (Decimal.count <= MOST_DIGITS && abs(exponent) <= EXACT_POWER) {
    if (Decimal.count <= KEPT_DIGITS || (exponent === 0 && isSafe())) {
      const power = load<f64>(POWERS_OF_TEN + (abs(exponent) << 3));
      value = exponent < 0 ? f64(i64(Decimal.digits)) / power : f64(i64(Decimal.digits)) * power;
    } else if (exponent < 0 && Decimal.digits !== 0) value = divideExactly(Decimal.digits, -exponent, mayRound);
  }
  return Decimal.negative ? -value : value;
}

/** Whether a double is other than NaN. */
// @inline
export function isNumber(value: f64): bool {
  return abs(value) >= 0;
}
