import { StorageType } from '../../codes';
import { divide, divideStep, loadMagnitude, Wide } from './inline/wide';

/** Those of 64 significant bits that a float64 has no room for. */
export const DROPPED_BITS: u64 = 0x7ff;
/** A float64 holds every integer up to this one, which is 2^53. */
export const EXACT_LIMIT: u64 = 0x20000000000000;

// @inline
export function powerOfTwo(exponent: i32): f64 {
  return reinterpret<f64>(u64(exponent + 1023) << 52);
}

/** Loads the magnitude of a row of an I64 or I128 column into `Wide`, and tells whether it was negative. */
// @inline
export function loadExact(storage: StorageType, source: usize, row: u32): bool {
  if (storage === StorageType.I128) return loadMagnitude(source + (row << 4));
  const value = load<i64>(source + (row << 3));
  Wide.low = u64(abs(value));
  Wide.high = 0;
  return value < 0;
}

/**
 * The float nearest to `Wide` over the divisor, by long division to 64 significant bits. Those are left in `Wide.low`,
 * with the last one set if there was a remainder.
 */
export function nearestQuotient(low: u64, high: u64, toOdd: bool): f64 {
  if ((Wide.low | Wide.high) === 0) return 0;
  divide(low, high);
  let exponent = 0;
  for (; Wide.high === 0 && i64(Wide.low) >= 0; exponent--) divideStep(0, low, high);
  let inexact = Wide.restLow | Wide.restHigh;
  for (; Wide.high !== 0; exponent++) {
    inexact |= Wide.low & 1;
    Wide.low = (Wide.low >> 1) | (Wide.high << 63);
    Wide.high >>= 1;
  }
  if (toOdd) {
    inexact |= Wide.low & DROPPED_BITS;
    Wide.low = (Wide.low & ~DROPPED_BITS) | select<u64>(DROPPED_BITS + 1, 0, inexact !== 0);
  }
  Wide.low |= u64(inexact !== 0);
  return f64(Wide.low) * powerOfTwo(exponent);
}
