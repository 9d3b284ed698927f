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

/** The values of one to eight digits, each in a byte, with zeros in front to make eight. */
// @inline
function digitsOf(text: u64, count: u32): u64 {
  return (text ^ 0x3030303030303030) << u64(64 - 8 * count);
}

/** Joins such digits in pairs, then in fours, and then the two halves. */
// @inline
function joinDigits(digits: u64): u64 {
  const pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  const fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
  return u64(u32(fours * 10000 + (fours >> 32)));
}

/** The value of text that is one to eight digits and nothing else, and otherwise -1. */
// @inline
export function readFewDigits(text: u64, length: u32): i64 {
  const digits = digitsOf(text, length);
  // Adding 6 carries anything over 9 into the upper half of its byte.
  const others = (digits | (digits + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0;
  return length - 1 < 8 && others === 0 ? i64(joinDigits(digits)) : -1;
}

/** The value of up to eight bytes that are digits with at most one point among them, and otherwise -1. */
// @inline
export function readShortFloat(at: usize, length: u32): f64 {
  const point = u32(ctz(i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(0x2e)))));
  const hasPoint = point < length;
  const text = load<u64>(at);
  const before = select<u64>((u64(1) << u64(8 * point)) - 1, u64.MAX_VALUE, hasPoint);
  const digits = readFewDigits((text & before) | ((text >> 8) & ~before), length - u32(hasPoint));
  if (length > 8 || digits < 0) return -1;
  return f64(digits) / load<f64>(POWERS_OF_TEN + (select<u32>(length - 1 - point, 0, hasPoint) << 3));
}

/** Whether a checked numeral has no exponent, and so few digits that `nearestDouble` is sure to keep them all. */
// @inline
export function isPlainNumeral(at: usize, length: u32): bool {
  const letters = i8x16.bitmask(i8x16.gt_u(v128.load(at), i8x16.splat(0x39)));
  return length <= u32(KEPT_DIGITS) && u32(ctz(letters)) >= length;
}

// @inline
function appendDigits(value: u64, at: usize, end: usize): u64 {
  for (; at < end; at += 8) {
    const count = u32(min<usize>(end - at, 8));
    value = value * powerOfTen(count) + joinDigits(digitsOf(load<u64>(at), count));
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
