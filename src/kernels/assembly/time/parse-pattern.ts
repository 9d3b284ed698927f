// Reads text by a compiled strftime pattern. The plan has checked that no part of a time comes twice in it, and that its
// parts name a day in only one way.
import { PatternField } from '../../time-codes';
import { isValid, setBit } from '../shared/inline/bits';
import { indexAt } from '../shared/inline/bytes';
import {
  daysInMonth,
  daysSinceEpoch,
  floorRest,
  fullYear,
  isoYearOf,
  SECONDS_PER_DAY,
  weekdayOf,
} from '../shared/text/calendar';
import { Char } from '../shared/text/characters';
import { Moment, readFraction, readOffset, readTwoDigits, storeTicks } from '../shared/text/clock-text';
import {
  accept,
  acceptWord,
  atEnd,
  Cursor,
  isDigit,
  openRow,
  peek,
  readNumber,
  skipSpaces,
} from '../shared/text/cursor';
import { MONTH_NAMES, readName, WEEKDAY_NAMES } from '../shared/text/names';
import { instantOf } from '../shared/text/zone';

/** As in C and Python. */
const DEFAULT_YEAR = 1900;

/** Reads a number of one or two digits. Returns -1 unless it lies from `least` to `most`. */
// @inline
function readBetween(least: i32, most: i32): i32 {
  let value = most > 9 ? readTwoDigits() : -1;
  if (value < 0 && isDigit(peek())) value = i32(load<u8>(Cursor.at++)) - Char.Zero;
  return value >= least && value <= most ? value : -1;
}

/** Finds the day from the number of a day or a week in its year, as `field` says. `weekday` is from 1, or 0 for none. */
function findCountedDay(field: PatternField, year: i32, count: i32, weekday: i32): bool {
  const newYear = daysSinceEpoch(year, 1, 1);
  const nextYear = daysSinceEpoch(year + 1, 1, 1);
  if (field === PatternField.DayOfYear) {
    Moment.days = newYear + count - 1;
    return count >= 1 && Moment.days < nextYear;
  }
  // Weeks are moved on by a day if they start on Sunday. The first one holds 4 January for ISO, and otherwise the 7th.
  const shift = i64(field === PatternField.SundayWeek);
  const inFirstWeek = newYear + (field === PatternField.IsoWeek ? 3 : 6);
  const start = inFirstWeek - weekdayOf(inFirstWeek + shift) + 7 * (count - 1);
  Moment.days = start + (weekday === 0 ? 0 : floorRest(i64(weekday - 1) + shift, 7));
  if (field === PatternField.IsoWeek) return isoYearOf(start) === year;
  return start + 6 >= newYear && start < nextYear;
}

/** Reads the whole string into `Moment`. A part that is missing or out of range is negative until the end. */
// @inline
function readPattern(steps: usize, end: usize): bool {
  let year = DEFAULT_YEAR;
  let month = 1;
  let day = 1;
  let counted = PatternField.Byte;
  let count = 0;
  let weekday = 0;
  let hour = 0;
  let meridiem = -1;
  let minute = 0;
  let second = 0;
  for (let step = steps; step < end; step += 2) {
    const field = i32(load<u8>(step));
    const detail = i32(load<u8>(step, 1));
    // Half of the steps are these, and a branch is quicker than a jump through the table.
    if (field === PatternField.Byte) {
      if (detail === Char.Space ? skipSpaces() : accept(detail)) continue;
      return false;
    }
    switch (field) {
      case PatternField.Year:
      case PatternField.IsoYear: {
        const century = readTwoDigits();
        year = readTwoDigits();
        if ((century | year) < 0) return false;
        year += 100 * century;
        break;
      }
      case PatternField.ShortYear:
        year = readBetween(0, 99);
        if (year >= 0) year = fullYear(year);
        break;
      case PatternField.Quarter:
        month = 3 * readBetween(1, 4) - 2;
        break;
      case PatternField.Month:
        month = readBetween(1, 12);
        break;
      case PatternField.MonthName:
        month = readName(MONTH_NAMES);
        break;
      case PatternField.SpacedDay:
      case PatternField.Day:
        if (field === PatternField.SpacedDay) skipSpaces();
        day = readBetween(1, 31);
        break;
      case PatternField.DayOfYear:
      case PatternField.IsoWeek:
      case PatternField.SundayWeek:
      case PatternField.MondayWeek:
        counted = field;
        count = readNumber(1, field === PatternField.DayOfYear ? 3 : 2);
        break;
      case PatternField.Weekday:
        weekday = readBetween(1, 7);
        break;
      case PatternField.SundayWeekday:
        weekday = readBetween(0, 6);
        if (weekday === 0) weekday = 7;
        break;
      case PatternField.WeekdayName:
        weekday = readName(WEEKDAY_NAMES);
        break;
      case PatternField.Hour:
        hour = readBetween(0, 23);
        break;
      case PatternField.Hour12:
        hour = readBetween(1, 12);
        break;
      case PatternField.Meridiem:
        meridiem = acceptWord('pm') ? 12 : 0;
        if (meridiem === 0 && !acceptWord('am')) return false;
        break;
      case PatternField.Minute:
        minute = readBetween(0, 59);
        break;
      case PatternField.Second:
        second = readBetween(0, 59);
        break;
      case PatternField.Fraction:
        if (!isDigit(peek())) return false;
        Moment.nanoseconds = readFraction(detail);
        break;
      case PatternField.Offset:
        if (!readOffset()) return false;
        break;
      case PatternField.ZoneName:
        if (!(acceptWord('utc') || acceptWord('gmt') || acceptWord('z'))) return false;
        break;
    }
  }
  if (!atEnd() || (year | month | day | count | weekday | hour | minute | second) < 0) return false;
  if (meridiem >= 0) {
    if (hour > 12) return false;
    hour = (hour % 12) + meridiem;
  }
  Moment.seconds = 3600 * hour + 60 * minute + second;
  if (counted !== PatternField.Byte) return findCountedDay(counted, year, count, weekday);
  Moment.days = daysSinceEpoch(year, month, day);
  return day <= 28 || u32(day) <= daysInMonth(year, month);
}

/**
 * Reads i64 timestamps with `ticks` to a second, whose clocks are those of `zone` unless the text has an offset. If
 * `ticks` is 0, it reads the i32 days as they are written.
 */
export function parseByPattern(
  steps: usize,
  stepBytes: u32,
  data: usize,
  offsets: usize,
  codes: usize,
  target: usize,
  failed: usize,
  validity: usize,
  ticks: u32,
  zone: usize,
  count: u32,
): void {
  Moment.nanoseconds = 0;
  Moment.offset = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    openRow(data, offsets, indexAt(codes, row));
    if (!readPattern(steps, steps + stepBytes)) setBit(failed, row);
    else if (ticks === 0) store<i32>(target + (row << 2), i32(Moment.days));
    else {
      const clock = Moment.days * SECONDS_PER_DAY + Moment.seconds;
      const second = zone === 0 ? clock - Moment.offset : instantOf(zone, clock);
      if (!storeTicks(target + (row << 3), second, ticks)) setBit(failed, row);
    }
  }
}
