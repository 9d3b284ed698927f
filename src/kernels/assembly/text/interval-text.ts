// Intervals as ISO 8601 durations, such as P1Y2M3DT4H5M6.7S. Months, days and time may differ in sign, so each number
// carries its own.
import { isValid } from '../shared/inline/bits';
import { setU32 } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';
import { writeChar, writeDigits } from '../shared/text/writing';

enum Designator {
  Days = 0x44,
  Hours = 0x48,
  MonthsOrMinutes = 0x4d,
  Period = 0x50,
  Seconds = 0x53,
  Years = 0x59,
}

const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

function writeAmount(at: usize, amount: i64, designator: Designator): usize {
  if (amount === 0) return at;
  return writeChar(writeDigits(amount < 0 ? writeChar(at, Char.Minus) : at, abs(amount), 1), designator);
}

function writeSeconds(at: usize, nanoseconds: i64): usize {
  at = writeDigits(nanoseconds < 0 ? writeChar(at, Char.Minus) : at, abs(nanoseconds) / SECOND, 1);
  const fraction = abs(nanoseconds) % SECOND;
  if (fraction !== 0) {
    at = writeDigits(writeChar(at, Char.Point), fraction, 9);
    while (i32(load<u8>(at - 1)) === Char.Zero) at--;
  }
  return writeChar(at, Designator.Seconds);
}

function writeInterval(at: usize, months: i32, days: i32, nanoseconds: i64): usize {
  at = writeAmount(writeChar(at, Designator.Period), months / 12, Designator.Years);
  at = writeAmount(at, months % 12, Designator.MonthsOrMinutes);
  at = writeAmount(at, days, Designator.Days);
  if (nanoseconds === 0) return (months | days) === 0 ? writeSeconds(writeChar(at, Char.UpperT), 0) : at;
  at = writeAmount(writeChar(at, Char.UpperT), nanoseconds / HOUR, Designator.Hours);
  at = writeAmount(at, (nanoseconds % HOUR) / MINUTE, Designator.MonthsOrMinutes);
  return nanoseconds % MINUTE === 0 ? at : writeSeconds(at, nanoseconds % MINUTE);
}

/** Takes and gives what the kernels of `format.ts` do. */
export function formatIntervals(text: usize, offsets: usize, values: usize, validity: usize, count: u32): void {
  for (let row: u32 = 0, at = text; row < count; row++, values += 16) {
    if (isValid(validity, row)) at = writeInterval(at, load<i32>(values), load<i32>(values, 4), load<i64>(values, 8));
    setU32(offsets, row + 1, at - text);
  }
}
