import { FloatFunction, Rounding, StorageType } from '../../codes';
import { allBelow, CONVERTIBLE_BITS, roundHalfAway, toFloats, toIntegers } from '../shared/inline/floats';
import { addSmall, addToRest, divide, loadMagnitude, storeSigned, Wide } from '../shared/inline/wide';

/** The float just below a half. Adding a half itself would round that very float up to 1. */
const ALMOST_HALF: f64 = 0.49999999999999994;

/** Rounds to multiples of `power` if `toTens`, and otherwise of its inverse. A value too large for that is kept. */
export function roundFloatsTo(how: Rounding, target: usize, source: usize, power: f64, toTens: bool, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const value = load<f64>(source + at);
    const scaled = toTens ? value / power : value * power;
    let whole: f64;
    if (how === Rounding.Down) whole = floor(scaled);
    else if (how === Rounding.Up) whole = ceil(scaled);
    else whole = trunc(how === Rounding.HalfAway ? scaled + copysign(ALMOST_HALF, scaled) : scaled);
    const result = toTens ? whole * power : whole / power;
    store<f64>(target + at, abs(result) < Infinity ? result : value);
  }
}

// @inline
function roundsAway(how: Rounding, negative: bool, hasRest: bool, restIsHalf: bool): bool {
  if (how === Rounding.HalfAway) return restIsHalf;
  return hasRest && how === (negative ? Rounding.Down : Rounding.Up);
}

/**
 * Multiplies i64 values by `factor`, divides them by others and rounds, all exactly in floats. Returns false, having done
 * nothing, if some are too large for that. Operands come with masks, as in `compare.ts`. A zero divisor gives zero.
 */
export function divideSmall(
  how: Rounding,
  target: usize,
  a: usize,
  aMask: u32,
  factor: f64,
  b: usize,
  bMask: u32,
  count: u32,
): bool {
  if (factor >= f64(u64(1) << u64(CONVERTIBLE_BITS - 1))) return false;
  const bits = CONVERTIBLE_BITS - (64 - u32(clz(u64(factor))));
  if (!allBelow(a, aMask ? count : 1, bits) || !allBelow(b, bMask ? count : 1, CONVERTIBLE_BITS)) return false;
  for (let at: usize = 0; at < count << 3; at += 16) {
    const divisors = toFloats(v128.load(b + (at & bMask)));
    // A quotient of integers this small is never rounded to a whole number or a half unless it is one.
    const exact = f64x2.div(f64x2.mul(toFloats(v128.load(a + (at & aMask))), f64x2.splat(factor)), divisors);
    let whole: v128;
    if (how === Rounding.Down) whole = f64x2.floor(exact);
    else if (how === Rounding.Up) whole = f64x2.ceil(exact);
    else whole = how === Rounding.HalfAway ? roundHalfAway(exact) : f64x2.trunc(exact);
    v128.store(target + at, v128.and(toIntegers(whole), f64x2.ne(divisors, f64x2.splat(0))));
  }
  return true;
}

/** Divides i64 values by the positive i64 constant at `divisor`. */
export function roundNarrow(how: Rounding, target: usize, source: usize, divisor: usize, count: u32): void {
  if (divideSmall(how, target, source, -1, 1, divisor, 0, count)) return;
  const by = load<i64>(divisor);
  for (let at: usize = 0; at < count << 3; at += 8) {
    const value = load<i64>(source + at);
    const quotient = value / by;
    const rest = abs(value - quotient * by);
    const step = i64(roundsAway(how, value < 0, rest !== 0, rest >= by - rest));
    store<i64>(target + at, value < 0 ? quotient - step : quotient + step);
  }
}

/** Divides i128 values by the positive i128 at `divisor`. */
export function roundWide(how: Rounding, target: usize, source: usize, divisor: usize, count: u32): void {
  const low = load<u64>(divisor);
  const high = load<u64>(divisor, 8);
  for (let at: usize = 0; at < count << 4; at += 16) {
    const negative = loadMagnitude(source + at);
    divide(low, high);
    const hasRest = (Wide.restLow | Wide.restHigh) !== 0;
    const restIsHalf = addToRest(Wide.restLow, Wide.restHigh, low, high);
    addSmall(u64(roundsAway(how, negative, hasRest, restIsHalf)));
    storeSigned(target + at, negative);
  }
}

export function mapFloats(fn: FloatFunction, target: usize, source: usize, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const value = load<f64>(source + at);
    if (fn === FloatFunction.Sqrt) store<f64>(target + at, sqrt(value));
    else if (fn === FloatFunction.Log10) store<f64>(target + at, Math.log10(value));
    else store<f64>(target + at, fn === FloatFunction.Ln ? Math.log(value) : Math.exp(value));
  }
}

/** Writes -1, 0 or 1 as an i32 for each integer of a storage type. */
export function integerSigns(storage: StorageType, target: usize, source: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    let value: i64;
    if (storage === StorageType.I32) value = i64(load<i32>(source + (row << 2)));
    else if (storage === StorageType.I64) value = load<i64>(source + (row << 3));
    else value = load<i64>(source + (row << 4), 8) | i64(load<u64>(source + (row << 4)) !== 0);
    store<i32>(target + (row << 2), i32(value > 0) - i32(value < 0));
  }
}

/** Writes -1, 0 or 1 for each float, and NaN for NaN. */
export function floatSigns(target: usize, source: usize, count: u32): void {
  const zero = f64x2.splat(0);
  const one = f64x2.splat(1);
  for (let at: usize = 0; at < count << 3; at += 16) {
    const values = v128.load(source + at);
    const signs = f64x2.sub(v128.and(f64x2.gt(values, zero), one), v128.and(f64x2.lt(values, zero), one));
    v128.store(target + at, v128.bitselect(signs, values, f64x2.eq(values, values)));
  }
}

export function raiseFloats(target: usize, bases: usize, exponents: usize, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const base = load<f64>(bases + at);
    const exponent = load<f64>(exponents + at);
    // Here IEEE 754 gives 1, and JavaScript NaN.
    const isOne = base === 1 || (base === -1 && abs(exponent) === Infinity);
    store<f64>(target + at, isOne ? 1 : base ** exponent);
  }
}
