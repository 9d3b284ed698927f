// Most text that programs write has one plain form, which can be read in a single pass, and where it lies. These kernels
// give up at the first value in any other, and leave the column to the `respell` and `parse` kernels. They return
// whether they got to the end. A value lies between two offsets into `data`, of which the second may have `QUOTED`.
import { QUOTED } from '../shared/csv/fields';
import { isValid } from '../shared/inline/bits';
import { setU32, u32At } from '../shared/inline/bytes';
import { Iso, readIso, secondsSinceEpoch } from '../shared/json/moments';
import { Decimal, isNumber, isSafe, nearestDouble, readDecimal } from '../shared/json/numerals';
import { Char } from '../shared/text/characters';

/** In lower case, little-endian. */
const TRUE: u64 = 0x65757274;
const FALSE: u64 = 0x65736c6166;
/** So many seconds from the epoch fit 64 bits in any unit. */
const NEAR_SECONDS: i64 = 1 << 33;

// @inline
function endAt(data: usize, ends: usize, row: u32): usize {
  return data + (u32At(ends, row) & ~QUOTED);
}

/** Reads a numeral like `-12.5`, without a plus, zeros in front or a bare point, into `Decimal`. */
// @inline
function readPlainDecimal(at: usize, end: usize, point: i32): bool {
  const first = at + usize(i32(load<u8>(at)) === Char.Minus);
  const isPadded = i32(load<u8>(first)) === Char.Zero && first + 1 < end && i32(load<u8>(first, 1)) !== point;
  if (isPadded || u32(load<u8>(end - 1)) - Char.Zero > 9 || !readDecimal(at, end, point)) return false;
  return !Decimal.negative || Decimal.digits !== 0;
}

/** Reads whole numerals that a double could hold too, as i64. */
export function readPlainIntegers(
  target: usize,
  data: usize,
  starts: usize,
  ends: usize,
  validity: usize,
  count: u32,
): bool {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    if (!readPlainDecimal(data + u32At(starts, row), endAt(data, ends, row), Char.Point)) return false;
    if (!Decimal.isWhole || !isSafe()) return false;
    store<u64>(target + (row << 3), Decimal.negative ? -Decimal.digits : Decimal.digits);
  }
  return true;
}

/** Reads numerals that a double gives back digit for digit. */
export function readPlainFloats(
  target: usize,
  data: usize,
  starts: usize,
  ends: usize,
  validity: usize,
  count: u32,
  point: i32,
): bool {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    if (!readPlainDecimal(data + u32At(starts, row), endAt(data, ends, row), point)) return false;
    const value = nearestDouble(false);
    if (!isNumber(value)) return false;
    store<f64>(target + (row << 3), value);
  }
  return true;
}

/** Reads a date like `2026-01-31`, with perhaps a time, into `Iso`. */
// @inline
function readPlainMoment(at: usize, end: usize): bool {
  return u32(load<u8>(at)) - Char.Zero < 10 && readIso(at, end, false, 0);
}

/** Reads dates without a time, as i32 days. */
export function readPlainDates(
  target: usize,
  data: usize,
  starts: usize,
  ends: usize,
  validity: usize,
  count: u32,
): bool {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    if (!readPlainMoment(data + u32At(starts, row), endAt(data, ends, row)) || Iso.hasClock) return false;
    store<i32>(target + (row << 2), i32(Iso.days));
  }
  return true;
}

/** Reads timestamps that lose no digit, as i64 ticks. Unless `zoned`, they may have no zone. */
export function readPlainTimestamps(
  target: usize,
  data: usize,
  starts: usize,
  ends: usize,
  validity: usize,
  count: u32,
  ticksPerSecond: i32,
  zoned: bool,
): bool {
  const tick = 1_000_000_000 / ticksPerSecond;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    if (!readPlainMoment(data + u32At(starts, row), endAt(data, ends, row)) || (Iso.hasZone && !zoned)) return false;
    const fraction = Iso.nanoseconds === 0 ? 0 : Iso.nanoseconds / tick;
    if (fraction * tick !== Iso.nanoseconds || abs(secondsSinceEpoch()) >= NEAR_SECONDS) return false;
    store<i64>(target + (row << 3), secondsSinceEpoch() * ticksPerSecond + fraction);
  }
  return true;
}

/** Reads `true` and `false`, in any letter case, as bits. */
export function readPlainBools(
  target: usize,
  data: usize,
  starts: usize,
  ends: usize,
  validity: usize,
  count: u32,
): bool {
  let bits: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const at = data + u32At(starts, row);
    const length = endAt(data, ends, row) - at;
    const word = (load<u64>(at) | 0x2020202020) & ((1 << u64(8 * min<usize>(length, 7))) - 1);
    if ((u32(word !== TRUE) & u32(word !== FALSE) & u32(isValid(validity, row))) !== 0 || length > 5) return false;
    bits = select<u32>(bits, 0, (row & 31) !== 0) | (u32(word === TRUE) << row);
    setU32(target, row >> 5, bits);
  }
  return true;
}
