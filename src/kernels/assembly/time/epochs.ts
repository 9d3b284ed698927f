import { isValid, setBit } from '../shared/inline/bits';

/** Below this, a product of floats still shows every whole number. */
const EXACT: f64 = 9007199254740992.0;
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
  for (let row: u32 = 0; row < count; row++) {
    const value = load<f64>(source + (row << 3));
    const product = value * factor;
    let ticks: i64 = 0;
    if (abs(product) < EXACT) ticks = rounded(product);
    else if (abs(product) < MOST_TICKS) ticks = i64(value) * i64(factor) + rounded((value - trunc(value)) * factor);
    else if (isValid(validity, row)) setBit(failed, row);
    store<i64>(target + (row << 3), ticks);
  }
}

// @inline
function rounded(value: f64): i64 {
  const whole = trunc(value);
  return i64(whole) + i64(2.0 * (value - whole));
}
