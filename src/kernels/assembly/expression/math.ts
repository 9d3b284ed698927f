import { FloatFunction, Rounding } from '../../codes';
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

/** Divides i64 values by the positive i64 at `divisor`. */
export function roundNarrow(how: Rounding, target: usize, source: usize, divisor: usize, count: u32): void {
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
    else store<f64>(target + at, fn === FloatFunction.Ln ? Math.log(value) : Math.exp(value));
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
