// The parts of a time that casts and patterns read alike.
import { Char } from './characters';
import { accept, acceptSign, acceptWord, Cursor, isDigit, peek } from './cursor';

export const NANOSECONDS_PER_SECOND = 1_000_000_000;
/** So many seconds from the epoch fit 64 bits in any unit. */
export const NEAR_SECONDS: i64 = 1 << 33;

/** The parts of what was last read. `offset` is in seconds east of UTC. */
export namespace Moment {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let days: i64 = 0;
  export let seconds = 0;
  export let nanoseconds = 0;
  export let offset = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

/** Reads up to `most` digits after a point, as nanoseconds. */
export function readFraction(most: u32): i32 {
  let nanoseconds = 0;
  for (let weight = NANOSECONDS_PER_SECOND / 10; most > 0 && isDigit(peek()); weight /= 10, most--, Cursor.at++) {
    nanoseconds += weight * (peek() - Char.Zero);
  }
  return nanoseconds;
}

/** Reads exactly two digits, or else returns -1. */
// @inline
export function readTwoDigits(): i32 {
  const pair = u32(load<u16>(Cursor.at));
  if (Cursor.end - Cursor.at < 2 || !isDigit(pair & 0xff) || !isDigit(pair >> 8)) return -1;
  Cursor.at += 2;
  return 10 * (pair & 0xf) + ((pair >> 8) & 0xf);
}

/** A colon that no digit follows belongs to what comes after the offset. */
// @inline
function acceptColonInOffset(): bool {
  return Cursor.end - Cursor.at > 1 && isDigit(load<u8>(Cursor.at, 1)) && accept(Char.Colon);
}

/** Reads `Z`, `UTC` or an offset such as `+01`, `+0130` or `+01:30:15`. */
export function readOffset(): bool {
  Moment.offset = 0;
  if (peek() !== Char.Plus && peek() !== Char.Minus) return acceptWord('z') || acceptWord('utc');
  const negative = acceptSign();
  const hours = readTwoDigits();
  const minutes = acceptColonInOffset() || isDigit(peek()) ? readTwoDigits() : 0;
  const seconds = acceptColonInOffset() ? readTwoDigits() : 0;
  Moment.offset = (negative ? -1 : 1) * (3600 * hours + 60 * minutes + seconds);
  return u32(hours) < 24 && u32(minutes) < 60 && u32(seconds) < 60;
}

/** Like DuckDB, this drops digits past the microsecond or nanosecond, but rounds milliseconds away from the epoch. */
export function storeTicks(at: usize, seconds: i64, ticksPerSecond: i32): bool {
  if (Moment.nanoseconds === 0 && abs(seconds) < NEAR_SECONDS) {
    store<i64>(at, seconds * ticksPerSecond);
    return true;
  }
  const negative = seconds < 0;
  let fraction = Moment.nanoseconds / (NANOSECONDS_PER_SECOND / ticksPerSecond);
  if (ticksPerSecond === 1000) fraction = (Moment.nanoseconds / 1000 + 500 - i32(negative)) / 1000;
  // With both parts on the same side of zero, a sum that overflows lands on the other.
  const whole = seconds + i64(negative);
  const ticks = whole * ticksPerSecond + (negative ? fraction - ticksPerSecond : fraction);
  store<i64>(at, ticks);
  return abs(whole) <= i64.MAX_VALUE / ticksPerSecond && (negative ? ticks <= 0 : ticks >= 0);
}
