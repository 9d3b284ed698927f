// The proleptic Gregorian calendar. Years are counted from March, which puts the leap day last, and in cycles of 400,
// after which the calendar repeats. From March on, every five months take 153 days.

const DAYS_PER_CYCLE: i64 = 146097;
/** From 0000-03-01 to 1970-01-01. */
const EPOCH: i64 = 719468;

/** As in POSIX, 69 is 1969 and 68 is 2068. */
const PIVOT_YEAR = 69;

export const SECONDS_PER_DAY: i64 = 86400;

// @inline
export function floorQuotient(value: i64, divisor: i64): i64 {
  // Engines turn a 32-bit division by a constant into a multiplication, but not all of them a 64-bit one.
  if (u64(value | divisor) >> 32 === 0) return i64(u32(value) / u32(divisor));
  const quotient = value / divisor;
  return quotient - i64(quotient * divisor > value);
}

// @inline
export function floorRest(value: i64, divisor: i64): i64 {
  return value - floorQuotient(value, divisor) * divisor;
}

/** The year that two digits stand for. */
// @inline
export function fullYear(twoDigits: i32): i32 {
  return twoDigits + (twoDigits < PIVOT_YEAR ? 2000 : 1900);
}

/** Counts from Monday as 0. The epoch was a Thursday. */
// @inline
export function weekdayOf(day: i64): i64 {
  return floorRest(day + 3, 7);
}

// @inline
function daysBefore(yearOfCycle: u32): u32 {
  return 365 * yearOfCycle + yearOfCycle / 4 - yearOfCycle / 100;
}

export function daysInMonth(year: i64, month: u32): u32 {
  if (month === 2) return (year & 3) === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
  return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
}

export function daysSinceEpoch(year: i64, month: u32, day: u32): i64 {
  const marchYear = year - i64(month <= 2);
  const cycle = floorQuotient(marchYear, 400);
  const daysFromMarch = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
  return cycle * DAYS_PER_CYCLE + i64(daysBefore(u32(marchYear - cycle * 400)) + daysFromMarch) - EPOCH;
}

/** The reverse of `daysSinceEpoch`, as `year << 16 | month << 8 | day`. */
export function civilDate(days: i64): i64 {
  const cycle = floorQuotient(days + EPOCH, DAYS_PER_CYCLE);
  const dayOfCycle = u32(days + EPOCH - cycle * DAYS_PER_CYCLE);
  const yearOfCycle = (dayOfCycle - dayOfCycle / 1460 + dayOfCycle / 36524 - dayOfCycle / 146096) / 365;
  const daysFromMarch = dayOfCycle - daysBefore(yearOfCycle);
  const sinceMarch = (5 * daysFromMarch + 2) / 153;
  const month = ((sinceMarch + 2) % 12) + 1;
  const day = daysFromMarch - (153 * sinceMarch + 2) / 5 + 1;
  return ((cycle * 400 + i64(yearOfCycle) + i64(month <= 2)) << 16) | i64((month << 8) | day);
}

/** Counts from 1 January as 1. */
export function dayOfYear(day: i64): u32 {
  return u32(day - daysSinceEpoch(civilDate(day) >> 16, 1, 0));
}

/** An ISO week belongs to the year that its Thursday is in. */
// @inline
function thursdayOf(day: i64): i64 {
  return day - weekdayOf(day) + 3;
}

export function isoYearOf(day: i64): i64 {
  return civilDate(thursdayOf(day)) >> 16;
}

export function isoWeekOf(day: i64): u32 {
  return (dayOfYear(thursdayOf(day)) + 6) / 7;
}
