// These take and give what the kernels of `parse-numbers.ts` do.
import { setBit } from '../shared/inline/bits';
import { daysInMonth, daysSinceEpoch, SECONDS_PER_DAY } from '../shared/text/calendar';
import { Char } from '../shared/text/characters';
import {
  accept,
  acceptSign,
  acceptWord,
  atEnd,
  Cursor,
  isDigit,
  openRow,
  peek,
  readNumber,
  skipSpaces,
} from '../shared/text/cursor';

const NANOSECONDS_PER_SECOND = 1_000_000_000;

/** The parts of what was last read. `offset` is in seconds east of UTC. */
namespace Moment {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let days: i64 = 0;
  export let seconds = 0;
  export let nanoseconds = 0;
  export let offset = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

function readDate(): bool {
  const negative = acceptSign();
  const years = readNumber(1, 9);
  const separator = peek();
  if (years < 0 || !(accept(Char.Minus) || accept(Char.Slash) || accept(Char.Space))) return false;
  const month = readNumber(1, 2);
  if (month < 1 || month > 12 || !accept(separator)) return false;
  const day = readNumber(1, 2);
  const year = negative ? -years : years;
  Moment.days = daysSinceEpoch(year, month, day);
  return day >= 1 && u32(day) <= daysInMonth(year, month);
}

function readFraction(): i32 {
  let nanoseconds = 0;
  for (let weight = NANOSECONDS_PER_SECOND / 10; isDigit(peek()); weight /= 10, Cursor.at++) {
    nanoseconds += weight * (peek() - Char.Zero);
  }
  return nanoseconds;
}

function readZone(): bool {
  Moment.offset = 0;
  skipSpaces();
  if (atEnd() || acceptWord('z') || acceptWord('utc')) return true;
  if (peek() !== Char.Plus && peek() !== Char.Minus) return false;
  const negative = acceptSign();
  const hours = readNumber(2, 2);
  const minutes = accept(Char.Colon) || !atEnd() ? readNumber(2, 2) : 0;
  const seconds = accept(Char.Colon) ? readNumber(2, 2) : 0;
  Moment.offset = (negative ? -1 : 1) * (3600 * hours + 60 * minutes + seconds);
  return u32(hours) < 24 && u32(minutes) < 60 && u32(seconds) < 60;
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
  Moment.nanoseconds = hasSeconds && accept(Char.Point) ? readFraction() : 0;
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

/** Like DuckDB, this drops digits past the microsecond or nanosecond, but rounds milliseconds away from the epoch. */
function storeTicks(at: usize, seconds: i64, ticksPerSecond: i32): bool {
  const negative = seconds < 0;
  let fraction = Moment.nanoseconds / (NANOSECONDS_PER_SECOND / ticksPerSecond);
  if (ticksPerSecond === 1000) fraction = (Moment.nanoseconds / 1000 + 500 - i32(negative)) / 1000;
  // With both parts on the same side of zero, a sum that overflows lands on the other.
  const whole = seconds + i64(negative);
  const ticks = whole * ticksPerSecond + (negative ? fraction - ticksPerSecond : fraction);
  store<i64>(at, ticks);
  return abs(whole) <= i64.MAX_VALUE / ticksPerSecond && (negative ? ticks <= 0 : ticks >= 0);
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
