// These take and give what the kernels of `parse-numbers.ts` do.
import { setBit } from '../shared/inline/bits';
import { daysInMonth, daysSinceEpoch, SECONDS_PER_DAY } from '../shared/text/calendar';
import { Char } from '../shared/text/characters';
import { Moment, NANOSECONDS_PER_SECOND, readFraction, readOffset, storeTicks } from '../shared/text/clock-text';
import { accept, acceptSign, atEnd, openRow, peek, readNumber, skipSpaces } from '../shared/text/cursor';

function readDate(): bool {
  const negative = acceptSign();
  // With fewer digits, as in 31/01/26, the first number is far more often a day or a month.
  const years = readNumber(4, 9);
  const separator = peek();
  if (years < 0 || !(accept(Char.Minus) || accept(Char.Slash) || accept(Char.Space))) return false;
  const month = readNumber(1, 2);
  if (month < 1 || month > 12 || !accept(separator)) return false;
  const day = readNumber(1, 2);
  const year = negative ? -years : years;
  Moment.days = daysSinceEpoch(year, month, day);
  return day >= 1 && u32(day) <= daysInMonth(year, month);
}

function readZone(): bool {
  Moment.offset = 0;
  skipSpaces();
  return atEnd() || readOffset();
}

/** Reads the rest of the string as a time of day, up to 24:00:00, with perhaps a zone. */
function readClock(): bool {
  const hours = readNumber(1, 2);
  if (hours < 0 || !accept(Char.Colon)) return false;
  const minutes = readNumber(1, 2);
  const hasSeconds = accept(Char.Colon);
  const seconds = hasSeconds ? readNumber(1, 2) : 0;
  if (u32(minutes) >= 60 || u32(seconds) >= 60) return false;
  Moment.seconds = 3600 * hours + 60 * minutes + seconds;
  Moment.nanoseconds = hasSeconds && accept(Char.Point) ? readFraction(u32.MAX_VALUE) : 0;
  return i64(Moment.seconds) + i64(Moment.nanoseconds > 0) <= SECONDS_PER_DAY && readZone() && atEnd();
}

/** Reads the whole string as a date, with perhaps a time. */
function readMoment(): bool {
  Moment.seconds = 0;
  Moment.nanoseconds = 0;
  Moment.offset = 0;
  return readDate() && (atEnd() || ((accept(Char.UpperT) || skipSpaces()) && readClock()));
}

/** Reads dates as i32 days. Of a timestamp, that is the date as it is written. */
export function parseDates(target: usize, failed: usize, data: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    openRow(data, offsets, row);
    if (!readMoment() || i64(i32(Moment.days)) !== Moment.days) setBit(failed, row);
    store<i32>(target + (row << 2), i32(Moment.days));
  }
}

/** Reads times as i64 ticks, dropping further digits. Of a timestamp, that is the time as it is written. */
export function parseTimes(
  target: usize,
  failed: usize,
  data: usize,
  offsets: usize,
  count: u32,
  ticksPerSecond: i32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    openRow(data, offsets, row);
    if (!readClock()) {
      openRow(data, offsets, row);
      if (!readMoment()) setBit(failed, row);
    }
    const fraction = Moment.nanoseconds / (NANOSECONDS_PER_SECOND / ticksPerSecond);
    store<i64>(target + (row << 3), i64(Moment.seconds) * ticksPerSecond + fraction);
  }
}

/** Reads timestamps as i64 ticks. Those that have no zone are never shifted, so they ignore an offset. */
export function parseTimestamps(
  target: usize,
  failed: usize,
  data: usize,
  offsets: usize,
  count: u32,
  ticksPerSecond: i32,
  zoned: bool,
): void {
  for (let row: u32 = 0; row < count; row++) {
    openRow(data, offsets, row);
    const valid = readMoment();
    const seconds = Moment.days * SECONDS_PER_DAY + Moment.seconds - (zoned ? Moment.offset : 0);
    if (!(valid && storeTicks(target + (row << 3), seconds, ticksPerSecond))) setBit(failed, row);
  }
}
