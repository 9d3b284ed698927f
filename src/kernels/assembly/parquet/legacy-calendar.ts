import { isValid } from '../shared/inline/bits';

/** 1582-10-15, the day after the last of the Julian calendar. */
const FIRST_GREGORIAN_DAY: i64 = -141427;
/** 0000-03-01 in the Julian calendar. Years that start in March have their leap day last. */
const JULIAN_ORIGIN: i64 = -719470;
/** 1900-01-01, from when Java's old calendar knows the history of zones. */
const FIRST_MODERN_SECOND: i64 = -2208988800;
const SECONDS_PER_DAY: i64 = 86400;

function quotientBelow(value: i64, divisor: i64): i64 {
  return value / divisor - i64(value % divisor < 0);
}

/** How many days later the same date is in the Gregorian calendar. A 29 February that it lacks becomes 1 March. */
function gregorianShift(day: i64): i64 {
  if (day >= FIRST_GREGORIAN_DAY) return 0;
  const year = quotientBelow(4 * (day - JULIAN_ORIGIN) + 3, 1461);
  return 2 - quotientBelow(year, 100) + quotientBelow(year, 400);
}

/** Moves days of the hybrid calendar to the same dates in the Gregorian one. */
export function rebaseDates(target: usize, source: usize, count: u32): void {
  for (const end = target + (count << 2); target < end; target += 4, source += 4) {
    const day = load<i32>(source);
    store<i32>(target, day + i32(gregorianShift(day)));
  }
}

/**
 * Moves instants of the hybrid calendar, whose clock is `standard` seconds ahead of UTC, to the same clock times in the
 * Gregorian one. `changes` holds pairs of f64, a clock time and the zone's offset from then on, down to -Infinity.
 * Returns false if a valid one is moved out of the range of an i64.
 */
export function rebaseInstants(
  target: usize,
  source: usize,
  validity: usize,
  ticksPerSecond: u32,
  standard: i32,
  changes: usize,
  count: u32,
): bool {
  const ticks = i64(ticksPerSecond);
  for (let row: u32 = 0; row < count; row++, target += 8, source += 8) {
    let instant = load<i64>(source);
    if (instant < FIRST_MODERN_SECOND * ticks) {
      const clock = quotientBelow(instant, ticks) + standard;
      const shift = gregorianShift(quotientBelow(clock, SECONDS_PER_DAY)) * SECONDS_PER_DAY;
      let change = changes;
      while (f64(clock + shift) < load<f64>(change)) change += 16;
      instant += (shift + standard - i64(load<f64>(change, 8))) * ticks;
      if (instant > 0 && isValid(validity, row)) return false;
    }
    store<i64>(target, instant);
  }
  return true;
}
