// Each kernel writes its rows' text end to end at `text`, which must have room for the longest that they can be, and
// where each row ends in `offsets`, from the second entry on. Null rows are empty.
import { StorageType } from '../../codes';
import { getBit, isValid } from '../shared/inline/bits';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { divide, loadMagnitude, Wide } from '../shared/inline/wide';
import { civilDate, floorQuotient, SECONDS_PER_DAY } from '../shared/text/calendar';
import { Char } from '../shared/text/characters';
import { writeChar, writeDigits, writeHex, writeTwoDigits } from '../shared/text/writing';

export function formatBools(text: usize, offsets: usize, values: usize, validity: usize, count: u32): void {
  for (let row: u32 = 0, at = text; row < count; row++) {
    const value = getBit(values, row);
    store<u64>(at, value ? 0x65757274 : 0x65736c6166); // "true" and "false", little-endian
    if (isValid(validity, row)) at += value ? 4 : 5;
    setU32(offsets, row + 1, at - text);
  }
}

/** Writes `Wide`, nine digits at a time: division is fast by a divisor of up to 32 bits. */
function writeWide(at: usize, least: i32): usize {
  if (Wide.high === 0) return writeDigits(at, Wide.low, max(least, 1));
  divide(1_000_000_000, 0);
  const last = Wide.restLow;
  return writeDigits(writeWide(at, least - 9), last, 9);
}

/** Writes a number below 10^8, and up to 7 more bytes. Its digits are split off side by side, in the parts of a word. */
// @inline
function writeSmall(at: usize, value: u32): usize {
  const fours = u64(value / 10000) | (u64(value % 10000) << 32);
  const hundreds = ((fours * 5243) >> 19) & 0x0000007f0000007f;
  const twos = hundreds | ((fours - 100 * hundreds) << 16);
  const tens = ((twos * 103) >> 10) & 0x000f000f000f000f;
  const digits = tens | ((twos - 10 * tens) << 8);
  const zeroBits = ctz(digits | (u64(1) << 56)) & 56;
  store<u64>(at, (digits | 0x3030303030303030) >> zeroBits);
  return at + 8 - usize(zeroBits >> 3);
}

// @inline
function writeExact(at: usize, storage: StorageType, values: usize, row: u32, scale: u32): usize {
  let negative = false;
  if (storage === StorageType.I128) negative = loadMagnitude(values + (row << 4));
  else {
    const value = storage === StorageType.I32 ? i64(load<i32>(values + (row << 2))) : load<i64>(values + (row << 3));
    negative = value < 0;
    Wide.low = u64(abs(value));
    Wide.high = 0;
  }
  if (negative) at = writeChar(at, Char.Minus);
  if (scale === 0 && Wide.high === 0 && Wide.low < 100_000_000) return writeSmall(at, u32(Wide.low));
  const end = writeWide(at, scale + 1);
  return scale === 0 ? end : insertPoint(end, scale);
}

/** Puts a point before the last `scale` digits that end at `end`. */
// @inline
function insertPoint(end: usize, scale: u32): usize {
  for (let next = end; next > end - scale; next--) store<u8>(next, load<u8>(next - 1));
  writeChar(end - scale, Char.Point);
  return end + 1;
}

/** Writes integers with `scale` of their digits after a point. */
export function formatExact(
  text: usize,
  offsets: usize,
  values: usize,
  validity: usize,
  count: u32,
  storage: StorageType,
  scale: u32,
): void {
  for (let row: u32 = 0, at = text; row < count; row++) {
    if (isValid(validity, row)) at = writeExact(at, storage, values, row, scale);
    setU32(offsets, row + 1, at - text);
  }
}

/** Decimals of up to 15 digits all have different doubles, so one that reads back right is the shortest there is. */
const DISTINCT_BELOW: f64 = 1e15;
/** JavaScript writes smaller numbers with an exponent. */
const LEAST_PLAIN: f64 = 1e-6;

/**
 * Writes doubles as JavaScript does, and -0 with its sign, if each is a decimal of few digits, as most measurements and
 * prices are. Returns false at the first that is not.
 */
export function formatShortDoubles(text: usize, offsets: usize, values: usize, validity: usize, count: u32): bool {
  for (let row: u32 = 0, at = text; row < count; row++) {
    if (isValid(validity, row)) {
      const magnitude = abs(load<f64>(values + (row << 3)));
      if (magnitude < LEAST_PLAIN && magnitude !== 0) return false;
      let scale: u32 = 0;
      let digits = nearest(magnitude);
      for (let power: f64 = 1; digits < DISTINCT_BELOW && digits / power !== magnitude; scale++) {
        power *= 10;
        digits = nearest(magnitude * power);
      }
      if (!(digits < DISTINCT_BELOW)) return false;
      if (load<i64>(values + (row << 3)) < 0) at = writeChar(at, Char.Minus);
      at = writeDigits(at, u64(i64(digits)), scale + 1);
      if (scale > 0) at = insertPoint(at, scale);
    }
    setU32(offsets, row + 1, at - text);
  }
  return true;
}

function writeDate(at: usize, days: i64): usize {
  const date = civilDate(days);
  const year = date >> 16;
  if (year < 0 || year > 9999) at = writeChar(at, year < 0 ? Char.Minus : Char.Plus);
  at = writeDigits(at, abs(year), 4);
  at = writeTwoDigits(writeChar(at, Char.Minus), u32(date >> 8) & 0xff);
  return writeTwoDigits(writeChar(at, Char.Minus), u32(date) & 0xff);
}

function writeClock(at: usize, ticks: u64, ticksPerSecond: u64): usize {
  const seconds = ticks / ticksPerSecond;
  const hours = seconds / 3600;
  const withinHour = u32(seconds - 3600 * hours);
  at = writeDigits(at, hours, 2);
  at = writeTwoDigits(writeChar(at, Char.Colon), withinHour / 60);
  at = writeTwoDigits(writeChar(at, Char.Colon), withinHour % 60);
  const fraction = ticks - seconds * ticksPerSecond;
  if (fraction === 0) return at;
  // The leading 1 keeps the fraction's zeros in place, and then gives way to the point.
  let end = writeDigits(at, ticksPerSecond + fraction, 1);
  writeChar(at, Char.Point);
  while (i32(load<u8>(end - 1)) === Char.Zero) end--;
  return end;
}

export function formatDates(text: usize, offsets: usize, values: usize, validity: usize, count: u32): void {
  for (let row: u32 = 0, at = text; row < count; row++) {
    if (isValid(validity, row)) at = writeDate(at, load<i32>(values + (row << 2)));
    setU32(offsets, row + 1, at - text);
  }
}

/** A time outside the day, which only a faulty file holds, is shown as it is: with a sign, or with more hours. */
export function formatTimes(
  text: usize,
  offsets: usize,
  values: usize,
  validity: usize,
  count: u32,
  ticksPerSecond: u32,
): void {
  for (let row: u32 = 0, at = text; row < count; row++) {
    if (isValid(validity, row)) {
      const ticks = load<i64>(values + (row << 3));
      at = writeClock(ticks < 0 ? writeChar(at, Char.Minus) : at, abs(ticks), ticksPerSecond);
    }
    setU32(offsets, row + 1, at - text);
  }
}

export function formatTimestamps(
  text: usize,
  offsets: usize,
  values: usize,
  validity: usize,
  count: u32,
  ticksPerSecond: u32,
  zoned: bool,
): void {
  const ticksPerDay = SECONDS_PER_DAY * i64(ticksPerSecond);
  for (let row: u32 = 0, at = text; row < count; row++) {
    if (isValid(validity, row)) {
      const ticks = load<i64>(values + (row << 3));
      const days = floorQuotient(ticks, ticksPerDay);
      at = writeClock(writeChar(writeDate(at, days), Char.UpperT), ticks - days * ticksPerDay, ticksPerSecond);
      if (zoned) at = writeChar(at, Char.UpperZ);
    }
    setU32(offsets, row + 1, at - text);
  }
}

function writeUuid(at: usize, source: usize): usize {
  at = writeHex(at, source, 4);
  for (let group: usize = 4; group < 10; group += 2) at = writeHex(writeChar(at, Char.Minus), source + group, 2);
  return writeHex(writeChar(at, Char.Minus), source + 10, 6);
}

/** Writes byte strings as hex, which for UUIDs has hyphens. */
export function formatBytes(
  text: usize,
  offsets: usize,
  values: usize,
  validity: usize,
  count: u32,
  valueOffsets: usize,
  uuid: bool,
): void {
  for (let row: u32 = 0, at = text; row < count; row++) {
    if (isValid(validity, row)) {
      const source = values + u32At(valueOffsets, row);
      at = uuid ? writeUuid(at, source) : writeHex(at, source, lengthAt(valueOffsets, row));
    }
    setU32(offsets, row + 1, at - text);
  }
}
