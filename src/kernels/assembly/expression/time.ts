// Times come as `shared/text/ticks.ts` says. A `clock` is a count of seconds read in `zone`. Null rows are passed over,
// so that they never ask for a zone's history. Kernels that can fail do so as in `arithmetic.ts`.
import { TimePart } from '../../codes';
import { BUCKET_ORIGIN_DAY } from '../../time-codes';
import { isValid, setBit } from '../shared/inline/bits';
import {
  civilDate,
  dayOfYear,
  daysInMonth,
  daysSinceEpoch,
  floorQuotient,
  floorRest,
  isoWeekOf,
  isoYearOf,
  SECONDS_PER_DAY,
  weekdayOf,
} from '../shared/text/calendar';
import { fractionAt, putTime, secondAt } from '../shared/text/ticks';
import { daysLater, instantOf, offsetAt } from '../shared/text/zone';

/** More days than lie between any two times, yet few enough that as many months fit an i64 of seconds. */
const MAX_AMOUNT: i64 = 1 << 40;
/** Buckets of several months or years are counted from the start of the year 2000. */
const BUCKET_ORIGIN_MONTH: i64 = 12 * 2000;

/** The months from the start of year 0 to a date from `civilDate`. */
// @inline
function monthsOf(date: i64): i64 {
  return 12 * (date >> 16) + ((date >> 8) & 0xff) - 1;
}

// @inline
function monthsIn(unit: TimePart): i64 {
  return unit === TimePart.Year ? 12 : unit === TimePart.Quarter ? 3 : 1;
}

// @inline
function secondsIn(unit: TimePart): i64 {
  return unit === TimePart.Hour ? 3600 : unit === TimePart.Minute ? 60 : 1;
}

/** The day with this number in a month, or its last if it is too short. */
function dayInMonth(months: i64, dayOfMonth: u32): i64 {
  const year = floorQuotient(months, 12);
  const month = u32(months - 12 * year) + 1;
  return daysSinceEpoch(year, month, dayOfMonth <= 28 ? dayOfMonth : min(dayOfMonth, daysInMonth(year, month)));
}

// @inline
function partOfDay(part: TimePart, day: i64): i64 {
  if (part === TimePart.Date) return day;
  if (part === TimePart.Weekday) return weekdayOf(day) + 1;
  if (part === TimePart.IsoYear) return isoYearOf(day);
  if (part === TimePart.IsoWeek) return isoWeekOf(day);
  if (part === TimePart.DayOfYear) return dayOfYear(day);
  const date = civilDate(day);
  if (part === TimePart.Year) return date >> 16;
  const month = u32(date >> 8) & 0xff;
  return part === TimePart.Day ? date & 0xff : i64(part === TimePart.Month ? month : (month + 2) / 3);
}

/** Gives a part of each time as an i32. */
export function timeParts(
  part: TimePart,
  target: usize,
  failed: usize,
  validity: usize,
  values: usize,
  ticks: u32,
  zone: usize,
  count: u32,
): void {
  const isOfClock = part >= TimePart.Hour && part <= TimePart.Second;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    let result: i64;
    if (ticks === 0) result = isOfClock ? 0 : partOfDay(part, load<i32>(values + (row << 2)));
    else {
      const second = secondAt(values, ticks, row);
      const clock = second + offsetAt(zone, second);
      const day = floorQuotient(clock, SECONDS_PER_DAY);
      result = isOfClock ? i64((u32(clock - day * SECONDS_PER_DAY) / u32(secondsIn(part))) % 60) : partOfDay(part, day);
    }
    store<i32>(target + (row << 2), i32(result));
    if (i64(i32(result)) !== result) setBit(failed, row);
  }
}

/** The start of the bucket of `every` units that a clock's reading lies in. */
function startOfBucket(unit: TimePart, every: i64, clock: i64): i64 {
  const origin = i64(BUCKET_ORIGIN_DAY);
  if (unit >= TimePart.Hour) return clock - floorRest(clock - origin * SECONDS_PER_DAY, every * secondsIn(unit));
  let day = floorQuotient(clock, SECONDS_PER_DAY);
  if (unit >= TimePart.Week) day -= floorRest(day - origin, unit === TimePart.Week ? 7 * every : every);
  else {
    const months = monthsOf(civilDate(day));
    day = dayInMonth(months - floorRest(months - BUCKET_ORIGIN_MONTH, every * monthsIn(unit)), 1);
  }
  return day * SECONDS_PER_DAY;
}

/** The second at which the offset of `after` took force, given an earlier one that has another offset. */
function changeBetween(zone: usize, before: i64, after: i64): i64 {
  const offset = offsetAt(zone, after);
  while (after - before > 1) {
    const middle = (before + after) >> 1;
    if (offsetAt(zone, middle) === offset) after = middle;
    else before = middle;
  }
  return after;
}

/** The instant at which a second's bucket starts. Single minutes and shorter units keep their offset. */
function truncated(unit: TimePart, every: i64, zone: usize, second: i64): i64 {
  const offset = offsetAt(zone, second);
  const start = startOfBucket(unit, every, second + offset);
  if (zone === 0 || (unit > TimePart.Hour && every === 1)) return start - offset;
  if (unit < TimePart.Hour) return instantOf(zone, start);
  // An hour that clocks repeat is two hours, and the first does not start with the second.
  if (offsetAt(zone, start - offset) === offset) return start - offset;
  // A bucket whose start clocks skip begins when they change.
  const instant = instantOf(zone, start);
  if (instant + offsetAt(zone, instant) !== start) return changeBetween(zone, instant - SECONDS_PER_DAY, instant);
  // So does one that had already ended, and that clocks have gone back into.
  const change = changeBetween(zone, instant, second);
  return startOfBucket(unit, every, change - 1 + offsetAt(zone, change - 1)) === start ? instant : change;
}

/** Gives the start of each time's bucket of `every` units, which are seconds or longer. */
export function truncateTimes(
  unit: TimePart,
  every: u32,
  target: usize,
  failed: usize,
  validity: usize,
  values: usize,
  ticks: u32,
  zone: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const start = truncated(unit, every, zone, secondAt(values, ticks, row));
    if (!putTime(target, ticks, row, start, 0)) setBit(failed, row);
  }
}

/** Gives what the zone's clocks show at each instant, or else the instant at which they show each time. */
export function shiftTimes(
  toClock: bool,
  target: usize,
  failed: usize,
  validity: usize,
  values: usize,
  ticks: u32,
  zone: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const second = secondAt(values, ticks, row);
    const shift = (toClock ? offsetAt(zone, second) : instantOf(zone, second) - second) * ticks;
    const time = load<i64>(values + (row << 3));
    store<i64>(target + (row << 3), time + shift);
    if (shift < 0 ? time + shift > time : time + shift < time) setBit(failed, row);
  }
}

function monthsLater(zone: usize, second: i64, months: i64): i64 {
  if (months === 0) return second;
  const clock = second + offsetAt(zone, second);
  const day = floorQuotient(clock, SECONDS_PER_DAY);
  const date = civilDate(day);
  return instantOf(zone, clock + (dayInMonth(monthsOf(date) + months, u32(date & 0xff)) - day) * SECONDS_PER_DAY);
}

/** Adds i64 amounts of months, or else of days. */
export function moveTimes(
  byMonths: bool,
  amounts: usize,
  target: usize,
  failed: usize,
  validity: usize,
  values: usize,
  ticks: u32,
  zone: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const amount = max(min(load<i64>(amounts + (row << 3)), MAX_AMOUNT), -MAX_AMOUNT);
    const second = secondAt(values, ticks, row);
    const moved = byMonths ? monthsLater(zone, second, amount) : daysLater(zone, second, amount);
    if (!putTime(target, ticks, row, moved, fractionAt(values, ticks, row))) setBit(failed, row);
  }
}

/**
 * Numbers the unit that each time lies in, as an i64. Weeks are numbered by the day, and hours and minutes by their
 * first second: as an instant if `elapsed`, and otherwise on the clock.
 */
export function numberTimes(
  unit: TimePart,
  elapsed: bool,
  target: usize,
  failed: usize,
  validity: usize,
  values: usize,
  ticks: u32,
  zone: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const second = secondAt(values, ticks, row);
    const clock = second + offsetAt(zone, second);
    let place: i64;
    if (unit >= TimePart.Hour) place = elapsed ? truncated(unit, 1, zone, second) : startOfBucket(unit, 1, clock);
    else place = floorQuotient(clock, SECONDS_PER_DAY);
    if (unit <= TimePart.Month) place = floorQuotient(monthsOf(civilDate(place)), monthsIn(unit));
    if (unit !== TimePart.Millisecond) store<i64>(target + (row << 3), place);
    else {
      const milliseconds = fractionAt(values, ticks, row) / i64(max<u32>(ticks / 1000, 1));
      if (!putTime(target, 1000, row, place, milliseconds)) setBit(failed, row);
    }
  }
}
