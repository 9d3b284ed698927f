import { divideStep, Wide } from '../shared/inline/wide';
import { powerOfTwo } from '../shared/rounding';

/**
 * For each i128 sum whose i64 in `excess` is not 0, writes the float nearest to `excess * 2^126 + sum` over the i128 at
 * `power`. Adding the two parts as floats would round three times.
 */
export function excessToFloat(target: usize, sums: usize, excess: usize, power: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const units = load<i64>(excess + (row << 3));
    if (units === 0) continue;
    const upper = load<i64>(sums + (row << 4), 8);
    let low = load<u64>(sums + (row << 4));
    let middle = u64(upper) + u64(units << 62);
    let high = u64((upper >> 63) + (units >> 2)) + u64(middle < u64(upper));
    const negative = i64(high) < 0;
    if (negative) {
      high = ~high + u64((low | middle) === 0);
      middle = ~middle + u64(low === 0);
      low = 0 - low;
    }
    // Long division, until the quotient has 64 significant bits, or there can be none.
    Wide.low = Wide.high = Wide.restLow = Wide.restHigh = 0;
    let exponent = 192;
    for (; i64(Wide.low) >= 0 && exponent > -192; exponent--) {
      divideStep(high >> 63, load<u64>(power), load<u64>(power, 8));
      high = (high << 1) | (middle >> 63);
      middle = (middle << 1) | (low >> 63);
      low <<= 1;
    }
    const inexact = (Wide.restLow | Wide.restHigh | high | middle | low) !== 0;
    const magnitude = f64(Wide.low | u64(inexact)) * powerOfTwo(exponent);
    store<f64>(target + (row << 3), negative ? -magnitude : magnitude);
  }
}
