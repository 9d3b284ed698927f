// Times come as `values` and `ticks`: i64 with that many to a second, or i32 days if it is 0. They are worked on as
// whole seconds, which cannot overflow. A `clock` is such a count read in `zone`. Null rows are passed over, so that
// they never ask for a zone's history. Kernels that can fail do so as in `arithmetic.ts`.
import { TimePart } from '../../codes';
import { isValid, setBit } from '../shared/inline/bits';
import { civilDate, daysInMonth, daysSinceEpoch, floorQuotient, SECONDS_PER_DAY } from '../shared/text/calendar';
import { daysLater, instantOf, offsetAt } from '../shared/text/zone';

/** More days than lie between any two times, yet few enough that as many months fit an i64 of seconds. */
const MAX_AMOUNT: i64 = 1 << 40;

// @inline
function floorRest(value: i64, divisor: i64): i64 {
  return value - floorQuotient(value, divisor) * divisor;
}

// @inline
function secondAt(values: usize, ticks: u32, row: u32): i64 {
  if (ticks === 0) return i64(load<i32>(values + (row << 2))) * SECONDS_PER_DAY;
  return floorQuotient(load<i64>(values + (row << 3)), ticks);
}

/** The ticks past the whole second. */
// @inline
function fractionAt(values: usize, ticks: u32, row: u32): i64 {
  return ticks === 0 ? 0 : floorRest(load<i64>(values + (row << 3)), ticks);
}

/** Stores a time, and tells whether it fitted. */
// @inline
function putTime(target: usize, ticks: u32, row: u32, second: i64, fraction: i64): bool {
  if (ticks === 0) store<i32>(target + (row << 2), i32(floorQuotient(second, SECONDS_PER_DAY)));
  else store<i64>(target + (row << 3), second * ticks + fraction);
  return secondAt(target, ticks, row) === second;
}

/** Counts from Monday as 0. The epoch was a Thursday. */
// @inline
function weekdayOf(day: i64): i64 {
  return floorRest(day + 3, 7);
}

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

function startOfUnit(unit: TimePart, clock: i64): i64 {
  if (unit >= TimePart.Hour) return clock - floorRest(clock, secondsIn(unit));
  let day = floorQuotient(clock, SECONDS_PER_DAY);
  if (unit === TimePart.Week) day -= weekdayOf(day);
  else if (unit !== TimePart.Day) {
    const months = monthsOf(civilDate(day));
    day = dayInMonth(months - floorRest(months, monthsIn(unit)), 1);
  }
  return day * SECONDS_PER_DAY;
}

/** The instant at which a second's unit starts. Minutes and shorter units keep their offset. */
function truncated(unit: TimePart, zone: usize, second: i64): i64 {
  const offset = offsetAt(zone, second);
  const start = startOfUnit(unit, second + offset);
  if (unit > TimePart.Hour || zone === 0) return start - offset;
  // An hour that clocks repeat is two hours, and the first does not start with the second.
  const instant = instantOf(zone, start);
  return unit === TimePart.Hour && instant > second ? start - offset : instant;
}

export function truncateTimes(
  unit: TimePart,
  target: usize,
  failed: usize,
  validity: usize,
  values: usize,
  ticks: u32,
  zone: usize,
  count: u32,
): void {
  const ticksPerMillisecond = i64(max<u32>(ticks / 1000, 1));
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    let fraction = unit === TimePart.Millisecond ? fractionAt(values, ticks, row) : 0;
    if (fraction !== 0) fraction -= fraction % ticksPerMillisecond;
    const start = truncated(unit, zone, secondAt(values, ticks, row));
    if (!putTime(target, ticks, row, start, fraction)) setBit(failed, row);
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
    if (unit >= TimePart.Hour) place = elapsed ? truncated(unit, zone, second) : startOfUnit(unit, clock);
    else place = floorQuotient(clock, SECONDS_PER_DAY);
    if (unit <= TimePart.Month) place = floorQuotient(monthsOf(civilDate(place)), monthsIn(unit));
    if (unit !== TimePart.Millisecond) store<i64>(target + (row << 3), place);
    else {
      const milliseconds = fractionAt(values, ticks, row) / i64(max<u32>(ticks / 1000, 1));
      if (!putTime(target, 1000, row, place, milliseconds)) setBit(failed, row);
    }
  }
}
