// Writes times by a compiled strftime pattern.
import { PatternField } from '../../time-codes';
import { isValid } from '../shared/inline/bits';
import { setU32 } from '../shared/inline/bytes';
import {
  civilDate,
  dayOfYear,
  floorQuotient,
  isoWeekOf,
  isoYearOf,
  SECONDS_PER_DAY,
  weekdayOf,
} from '../shared/text/calendar';
import { Char } from '../shared/text/characters';
import { NANOSECONDS_PER_SECOND } from '../shared/text/clock-text';
import { MONTH_NAMES, WEEKDAY_NAMES, writeName } from '../shared/text/names';
import { fractionAt, secondAt } from '../shared/text/ticks';
import { writeChar, writeDigits, writeTwoDigits } from '../shared/text/writing';
import { offsetAt } from '../shared/text/zone';

/** Little-endian. */
const AM: u16 = 0x4d41;
const PM: u16 = 0x4d50;

// @inline
function writeYear(at: usize, year: i64): usize {
  if (u64(year) < 10000) return writeTwoDigits(writeTwoDigits(at, u32(year) / 100), u32(year) % 100);
  return writeDigits(year < 0 ? writeChar(at, Char.Minus) : at, abs(year), 1);
}

/** Seconds are written only if there are some, as in the local mean times of long ago. */
function writeOffset(at: usize, offset: i32, hasColon: bool): usize {
  const seconds = u32(abs(offset));
  at = writeTwoDigits(writeChar(at, offset < 0 ? Char.Minus : Char.Plus), seconds / 3600);
  // `readOffset` needs the colons to find seconds.
  if (hasColon || seconds % 60 !== 0) at = writeChar(at, Char.Colon);
  at = writeTwoDigits(at, (seconds / 60) % 60);
  return seconds % 60 === 0 ? at : writeTwoDigits(writeChar(at, Char.Colon), seconds % 60);
}

/** The value of a field that is written as a plain number. `date` is the `civilDate` of `day`. */
// @inline
function numberOf(field: PatternField, day: i64, date: i64, secondOfDay: u32): u32 {
  switch (field) {
    case PatternField.ShortYear:
      return u32(abs(date >> 16)) % 100;
    case PatternField.Quarter:
      return ((u32(date >> 8) & 0xff) + 2) / 3;
    case PatternField.Month:
      return u32(date >> 8) & 0xff;
    case PatternField.DayOfYear:
      return dayOfYear(day);
    case PatternField.IsoWeek:
      return isoWeekOf(day);
    case PatternField.SundayWeek:
      return (dayOfYear(day) + 6 - u32(weekdayOf(day + 1))) / 7;
    case PatternField.MondayWeek:
      return (dayOfYear(day) + 6 - u32(weekdayOf(day))) / 7;
    case PatternField.Weekday:
      return u32(weekdayOf(day)) + 1;
    case PatternField.SundayWeekday:
      return u32(weekdayOf(day + 1));
    case PatternField.Hour:
      return secondOfDay / 3600;
    case PatternField.Hour12:
      return ((secondOfDay / 3600 + 11) % 12) + 1;
    case PatternField.Minute:
      return (secondOfDay / 60) % 60;
    case PatternField.Second:
      return secondOfDay % 60;
    default:
      return u32(date) & 0xff;
  }
}

/** Writes text as the kernels of `text/format.ts` do, from times as `shared/text/ticks.ts` describes them. */
export function formatByPattern(
  steps: usize,
  stepBytes: u32,
  text: usize,
  offsets: usize,
  validity: usize,
  values: usize,
  ticks: u32,
  zone: usize,
  count: u32,
): void {
  const nanosecondsPerTick = NANOSECONDS_PER_SECOND / max<u32>(ticks, 1);
  let day: i64 = 0;
  let date = civilDate(day);
  for (let row: u32 = 0, at = text; row < count; setU32(offsets, ++row, at - text)) {
    if (!isValid(validity, row)) continue;
    const second = secondAt(values, ticks, row);
    const offset = offsetAt(zone, second);
    // Neighbouring rows are often of one day.
    if (u64(second + offset - day * SECONDS_PER_DAY) >= u64(SECONDS_PER_DAY)) {
      day = floorQuotient(second + offset, SECONDS_PER_DAY);
      date = civilDate(day);
    }
    const secondOfDay = u32(second + offset - day * SECONDS_PER_DAY);
    for (let step = steps, end = steps + stepBytes; step < end; step += 2) {
      const field = i32(load<u8>(step));
      const detail = u32(load<u8>(step, 1));
      switch (field) {
        case PatternField.Byte:
          at = writeChar(at, detail);
          break;
        case PatternField.Year:
          at = writeYear(at, date >> 16);
          break;
        case PatternField.IsoYear:
          at = writeYear(at, isoYearOf(day));
          break;
        case PatternField.MonthName:
          at = writeName(at, MONTH_NAMES, i32(date >> 8) & 0xff, detail);
          break;
        case PatternField.WeekdayName:
          at = writeName(at, WEEKDAY_NAMES, i32(weekdayOf(day)) + 1, detail);
          break;
        case PatternField.Meridiem:
          store<u16>(at, secondOfDay < 43200 ? AM : PM);
          at += 2;
          break;
        case PatternField.Fraction:
          // What is past the wanted digits is written over by the next step.
          writeDigits(at, u32(fractionAt(values, ticks, row)) * nanosecondsPerTick, 9);
          at += detail;
          break;
        case PatternField.Offset:
          at = writeOffset(at, i32(offset), detail !== 0);
          break;
        default: {
          const value = numberOf(field, day, date, secondOfDay);
          at = detail === 2 ? writeTwoDigits(at, value) : writeDigits(at, value, detail);
          if (field === PatternField.SpacedDay && value < 10) writeChar(at - 2, Char.Space);
        }
      }
    }
  }
}
