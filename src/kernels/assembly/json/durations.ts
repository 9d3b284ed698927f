// Reads the durations of ISO 8601, such as `P1Y2M-3DT4H5M6.5S`, as the writers spell an interval.
import { isValid, setBit } from '../shared/inline/bits';
import { powerOfTen } from '../shared/json/numerals';
import { Char } from '../shared/text/characters';
import { accept, atEnd, Cursor, isDigit, openRow, peek, readNumber } from '../shared/text/cursor';

const UPPER_D = 0x44;
const UPPER_H = 0x48;
const UPPER_M = 0x4d;
const UPPER_P = 0x50;
const UPPER_S = 0x53;
const UPPER_Y = 0x59;
const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;
/** More than any part of an interval can be, and small enough that the parts add up in 64 bits. */
const HUGE_PART: i64 = 1_000_000_000_000;

function readWhole(): i64 {
  let value: i64 = 0;
  for (; isDigit(peek()); Cursor.at++) value = min(10 * value + i64(peek() - Char.Zero), HUGE_PART);
  return value;
}

/** Reads a number and its unit if they come next, and otherwise gives 0. */
function readPart(unit: i32): i64 {
  const start = Cursor.at;
  const negative = accept(Char.Minus);
  if (isDigit(peek())) {
    const value = readWhole();
    if (accept(unit)) return negative ? -value : value;
  }
  Cursor.at = start;
  return 0;
}

/** Reads what follows the `T` as nanoseconds. */
function readClockParts(target: usize): bool {
  if (atEnd()) return false;
  let seconds = 3600 * readPart(UPPER_H) + 60 * readPart(UPPER_M);
  let fraction: i64 = 0;
  if (!atEnd()) {
    const sign: i64 = accept(Char.Minus) ? -1 : 1;
    if (!isDigit(peek())) return false;
    seconds += sign * readWhole();
    if (accept(Char.Point)) {
      const start = Cursor.at;
      const digits = readNumber(1, 9);
      if (digits < 0) return false;
      fraction = sign * i64(digits) * i64(powerOfTen(9 - i32(Cursor.at - start)));
    }
    if (!accept(UPPER_S)) return false;
  }
  const nanoseconds = seconds * NANOSECONDS_PER_SECOND + fraction;
  store<i64>(target, nanoseconds);
  // A sum that has wrapped is far from what floats make of it.
  return abs(f64(nanoseconds) - f64(seconds) * 1e9) < 1e18;
}

function readDuration(target: usize): bool {
  if (!accept(UPPER_P) || atEnd()) return false;
  const months = 12 * readPart(UPPER_Y) + readPart(UPPER_M);
  const days = readPart(UPPER_D);
  store<i32>(target, i32(months));
  store<i32>(target, i32(days), 4);
  store<i64>(target, 0, 8);
  if (months !== i64(i32(months)) || days !== i64(i32(days))) return false;
  return (!accept(Char.UpperT) || readClockParts(target + 8)) && atEnd();
}

/** Reads strings as intervals of 16 bytes. It marks in `failed` those that are none, and returns whether any is. */
export function parseDurations(
  failed: usize,
  target: usize,
  data: usize,
  offsets: usize,
  validity: usize,
  count: u32,
): bool {
  let hasFailed = false;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    openRow(data, offsets, row);
    if (readDuration(target + (row << 4))) continue;
    setBit(failed, row);
    hasFailed = true;
  }
  return hasFailed;
}
