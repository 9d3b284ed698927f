// Divisions of i64 by the length of a unit of time. Dividing floats is several times as quick as dividing integers, and
// its floor is exact while they are whole and below 2^53. Shifting out the factors of two first lets larger times in.
import { bitsInBytes, laneBits, laneMask } from '../shared/inline/bits';
import { u32At } from '../shared/inline/bytes';
import { allBelow, CONVERTIBLE_BITS, toFloats, toIntegers } from '../shared/inline/floats';
import { floorQuotient } from '../shared/text/calendar';

/** With no more than this, a time that is let in is below 2^62, and the start of its day fits an i64. */
const MOST_SHIFT: u32 = 11;

// @inline
function shiftFor(divisor: i64): u32 {
  return min(u32(ctz(divisor)), MOST_SHIFT);
}

// @inline
function quotientsAt(at: usize, shift: u32, shiftedDivisors: v128): v128 {
  return f64x2.floor(f64x2.div(toFloats(i64x2.shr_s(v128.load(at), shift)), shiftedDivisors));
}

/** Divides i64 values by a positive divisor, rounding down, and keeps the quotient or the remainder. */
export function floorDivide(remainder: bool, target: usize, source: usize, divisor: f64, count: u32): void {
  const by = i64(divisor);
  const shift = shiftFor(by);
  if (allBelow(source, count, CONVERTIBLE_BITS + shift)) {
    const divisors = f64x2.splat(f64(by >> i64(shift)));
    for (let at: usize = 0; at < count << 3; at += 16) {
      v128.store(target + at, toIntegers(quotientsAt(source + at, shift, divisors)));
    }
  } else {
    for (let at: usize = 0; at < count << 3; at += 8)
      store<i64>(target + at, floorQuotient(load<i64>(source + at), by));
  }
  if (!remainder) return;
  for (let at: usize = 0; at < count << 3; at += 8) {
    store<i64>(target + at, load<i64>(source + at) - load<i64>(target + at) * by);
  }
}

/**
 * Gives the whole units in each time as an i32, modulo `cycle` unless that is 0. Returns false, having done nothing, if
 * some time is too far from 1970. Without a cycle, the unit must be a day.
 */
export function countUnits(target: usize, times: usize, unitTicks: f64, cycle: f64, count: u32): bool {
  const unit = i64(unitTicks);
  const shift = shiftFor(unit);
  const fitting = cycle === 0 ? 31 + 63 - u32(clz(unit)) : 63;
  if (!allBelow(times, count, min(CONVERTIBLE_BITS + shift, fitting))) return false;
  const divisors = f64x2.splat(f64(unit >> i64(shift)));
  const cycles = f64x2.splat(cycle);
  for (let row: u32 = 0; row < count; row += 2) {
    let units = quotientsAt(times + (row << 3), shift, divisors);
    if (cycle !== 0) units = f64x2.sub(units, f64x2.mul(f64x2.floor(f64x2.div(units, cycles)), cycles));
    const integers = toIntegers(units);
    v128.store64_lane(target + (row << 2), v128.shuffle<u32>(integers, integers, 0, 2, 0, 2), 0);
  }
  return true;
}

/** Stores the least and the greatest of the i32 days that are not null. If there are none, the least is the greater. */
export function boundDays(bounds: usize, days: usize, validity: usize, count: u32): void {
  let least = i32x4.splat(i32.MAX_VALUE);
  let greatest = i32x4.splat(i32.MIN_VALUE);
  for (let row: u32 = 0; row < count; row += 4) {
    const four = v128.load(days + (row << 2));
    let counted = i32x4.gt_s(i32x4.splat(count - row), i32x4(0, 1, 2, 3));
    if (validity !== 0) counted = v128.and(counted, laneMask(bitsInBytes(validity, row), laneBits<i32>()));
    least = i32x4.min_s(least, v128.bitselect(four, i32x4.splat(i32.MAX_VALUE), counted));
    greatest = i32x4.max_s(greatest, v128.bitselect(four, i32x4.splat(i32.MIN_VALUE), counted));
  }
  least = i32x4.min_s(least, v128.shuffle<u32>(least, least, 2, 3, 0, 1));
  greatest = i32x4.max_s(greatest, v128.shuffle<u32>(greatest, greatest, 2, 3, 0, 1));
  store<i32>(bounds, min(i32x4.extract_lane(least, 0), i32x4.extract_lane(least, 1)));
  store<i32>(bounds, max(i32x4.extract_lane(greatest, 0), i32x4.extract_lane(greatest, 1)), 4);
}

/** Writes the starts of `count` days from `first` on: as i64, or as i32 days if a day has no ticks. */
export function listDays(target: usize, first: i32, dayTicks: f64, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    if (dayTicks === 0) store<i32>(target + (index << 2), first + index);
    else store<i64>(target + (index << 3), (i64(first) + i64(index)) * i64(dayTicks));
  }
}

function lookUpAll<T>(target: usize, table: usize, first: i32, last: u32, days: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    // Only a null row can lie outside the table.
    const entry = min<u32>(u32At(days, row) - first, last);
    store<T>(target + row * sizeof<T>(), load<T>(table + entry * sizeof<T>()));
  }
}

/** Gives each i32 day its value of 4 or 8 bytes, from a table for the `span` days from `first` on. */
export function lookUpDays(
  width: u32,
  target: usize,
  table: usize,
  first: i32,
  span: u32,
  days: usize,
  count: u32,
): void {
  if (width === 4) lookUpAll<u32>(target, table, first, span - 1, days, count);
  else lookUpAll<u64>(target, table, first, span - 1, days, count);
}
