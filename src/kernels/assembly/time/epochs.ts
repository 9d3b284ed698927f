import { isValid, setBit } from '../shared/inline/bits';
import { CONVERTIBLE_BITS, roundHalfAway, toIntegers } from '../shared/inline/floats';

const SMALL = f64(i64(1) << i64(CONVERTIBLE_BITS));
/** A little less than 2^63, so that a rounded product below it is one that an i64 holds. */
const MOST_TICKS: f64 = 9223372036854770000.0;

/** Turns f64 counts of a unit into i64 ticks, of which the unit has `factor`. Halves are rounded away from zero. */
export function floatsToTicks(
  target: usize,
  failed: usize,
  validity: usize,
  source: usize,
  factor: f64,
  count: u32,
): void {
  let areSmall = i64x2.splat(-1);
  for (let at: usize = 0; at < count << 3; at += 16) {
    const products = f64x2.mul(v128.load(source + at), f64x2.splat(factor));
    areSmall = v128.and(areSmall, f64x2.lt(f64x2.abs(products), f64x2.splat(SMALL)));
    v128.store(target + at, toIntegers(roundHalfAway(products)));
  }
  if (i64x2.all_true(areSmall)) return;
  // A large product has lost its last digits, so the whole units are multiplied as integers.
  for (let row: u32 = 0; row < count; row++) {
    const value = load<f64>(source + (row << 3));
    const size = abs(value * factor);
    if (size < SMALL || !isValid(validity, row)) continue;
    if (size < MOST_TICKS) {
      const fraction = f64x2.extract_lane(roundHalfAway(f64x2.splat((value - trunc(value)) * factor)), 0);
      store<i64>(target + (row << 3), i64(value) * i64(factor) + i64(fraction));
    } else setBit(failed, row);
  }
}
