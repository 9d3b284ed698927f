// Reads dates and timestamps in the strict form of ISO 8601, which is the only one that JSON is inferred to have.
import { daysInMonth, daysSinceEpoch, SECONDS_PER_DAY } from '../text/calendar';
import { Char } from '../text/characters';
import { byteAt } from './syntax';
import { writeUnescaped } from './tokens';

/** What `readIso` last saw. `seconds` count from the start of the day, less the `offset` east of UTC. */
export namespace Iso {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let days: i64 = 0;
  export let seconds = 0;
  export let nanoseconds = 0;
  export let offset = 0;
  export let hasClock = false;
  export let hasZone = false;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

/** No longer string is tried, so that scratch memory of this size holds any. */
const LONGEST_MOMENT: usize = 128;
/** What `pairAt` gives for other characters. It is more than any part may be, and no product of it overflows. */
const NO_PAIR = 1 << 16;

// @inline
function pairAt(at: usize, end: usize): i32 {
  const tens = u32(load<u8>(at)) - Char.Zero;
  const ones = u32(load<u8>(at, 1)) - Char.Zero;
  return select<i32>(i32(10 * tens + ones), NO_PAIR, (u32(max(tens, ones) < 10) & u32(at + 2 <= end)) !== 0);
}

function readOffset(at: usize, end: usize): bool {
  const sign = byteAt(at, end);
  const hours = pairAt(at + 1, end);
  const last = at + 3 + usize(byteAt(at + 3, end) === Char.Colon);
  const minutes = at + 3 === end ? 0 : last + 2 === end ? pairAt(last, end) : NO_PAIR;
  Iso.offset = (sign === Char.Minus ? -60 : 60) * (60 * hours + minutes);
  Iso.seconds -= Iso.offset;
  return (sign === Char.Plus || sign === Char.Minus) && hours < 24 && minutes < 60;
}

// @inline
function readIsoClock(at: usize, end: usize): bool {
  const hours = pairAt(at, end);
  const minutes = byteAt(at + 2, end) === Char.Colon ? pairAt(at + 3, end) : NO_PAIR;
  let seconds = 0;
  let nanoseconds = 0;
  at += 5;
  if (byteAt(at, end) === Char.Colon) {
    seconds = pairAt(at + 1, end);
    at += 3;
    if (byteAt(at, end) === Char.Point) {
      for (let weight = 100_000_000; u32(byteAt(++at, end) - Char.Zero) < 10; weight /= 10) {
        const digit = i32(load<u8>(at)) - Char.Zero;
        if (weight === 0 && digit !== 0) return false;
        nanoseconds += weight * digit;
      }
    }
  }
  Iso.seconds = 3600 * hours + 60 * minutes + seconds;
  Iso.nanoseconds = nanoseconds;
  if (minutes >= 60 || seconds >= 60 || Iso.seconds + i32(nanoseconds > 0) > i32(SECONDS_PER_DAY)) return false;
  Iso.hasZone = at < end;
  return at === end || (at + 1 === end && byteAt(at, end) === Char.UpperZ) || readOffset(at, end);
}

/** Whether a checked string, without its quotes, is a date with perhaps a time, which is then in `Iso`. */
export function readIso(at: usize, end: usize, isEscaped: bool, scratch: usize): bool {
  if (end - at > LONGEST_MOMENT) return false;
  if (isEscaped) {
    end = writeUnescaped(scratch, at, end);
    at = scratch;
  }
  const sign = byteAt(at, end);
  let myriads = 0;
  if (sign === Char.Plus || sign === Char.Minus) {
    myriads = pairAt(at + 1, end);
    at += 3;
  }
  const years = 100 * pairAt(at, end) + pairAt(at + 2, end);
  const month = pairAt(at + 5, end);
  const day = pairAt(at + 8, end);
  if (byteAt(at + 4, end) !== Char.Minus || byteAt(at + 7, end) !== Char.Minus) return false;
  if (myriads > 99 || years > 9999 || u32(month - 1) >= 12 || day === 0) return false;
  const year = i64((sign === Char.Minus ? -1 : 1) * (10000 * myriads + years));
  if (day > 28 && u32(day) > daysInMonth(year, month)) return false;
  Iso.days = daysSinceEpoch(year, month, day);
  Iso.seconds = 0;
  Iso.nanoseconds = 0;
  Iso.offset = 0;
  Iso.hasZone = false;
  Iso.hasClock = at + 10 < end;
  const separator = byteAt(at + 10, end);
  return !Iso.hasClock || ((separator === Char.UpperT || separator === Char.Space) && readIsoClock(at + 11, end));
}

// @inline
export function secondsSinceEpoch(): i64 {
  return Iso.days * SECONDS_PER_DAY + i64(Iso.seconds);
}

/** Whether `Iso` is within the reach of 64 bits of ticks. */
// @inline
export function fitsTicks(ticksPerSecond: i32): bool {
  const seconds = secondsSinceEpoch();
  // Any unit reaches this far, so most values need no division.
  if (abs(seconds) < 1 << 33) return true;
  const ticks = seconds * ticksPerSecond + Iso.nanoseconds / (1_000_000_000 / ticksPerSecond);
  return abs(seconds + i64(seconds < 0)) <= i64.MAX_VALUE / ticksPerSecond && ticks < 0 === seconds < 0;
}
