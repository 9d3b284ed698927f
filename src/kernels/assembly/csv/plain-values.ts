// Most text that programs write has one plain form, which can be read in a single pass, and where it lies. These kernels
// give up at the first value in any other, and leave the column to the `respell` and `parse` kernels. They return
// whether they got to the end. A value lies between two neighbouring offsets into `data`, less a `gap` at its start. The
// offsets of the next are `stride` bytes further on.
import { isValid } from '../shared/inline/bits';
import { setU32 } from '../shared/inline/bytes';
import { Iso, readIso, secondsSinceEpoch } from '../shared/json/moments';
import {
  Decimal,
  isNumber,
  isSafe,
  nearestDouble,
  readDecimal,
  readFewDigits,
  readShortFloat,
} from '../shared/json/numerals';
import { SECONDS_PER_DAY } from '../shared/text/calendar';
import { Char } from '../shared/text/characters';
import { NEAR_SECONDS } from '../shared/text/clock-text';

/** In lower case, little-endian. */
const TRUE: u64 = 0x65757274;
const FALSE: u64 = 0x65736c6166;

/** Gives each value that is not empty a bit, and counts those. */
export function markFilled(bits: usize, offsets: usize, stride: u32, gap: u32, count: u32): u32 {
  let filled: u32 = 0;
  for (let first: u32 = 0; first < count; first += 32) {
    let word: u32 = 0;
    for (let row = first, last = min(count, first + 32); row < last; row++, offsets += stride)
      word |= u32(load<u32>(offsets, 4) !== load<u32>(offsets) + gap) << row;
    setU32(bits, first >> 5, word);
    filled += popcnt(word);
  }
  return filled;
}

/** Whether a numeral without its sign starts and ends with a digit, and has no zeros in front. */
// @inline
function hasPlainEnds(first: usize, end: usize, point: i32): bool {
  const leading = u32(load<u8>(first)) - Char.Zero;
  if (max<u32>(leading, u32(load<u8>(end - 1)) - Char.Zero) > 9) return false;
  return leading !== 0 || first + 1 >= end || i32(load<u8>(first, 1)) === point;
}

/** Reads whole numerals that a double could hold too, as i64. */
export function readPlainIntegers(
  target: usize,
  data: usize,
  offsets: usize,
  stride: u32,
  gap: u32,
  validity: usize,
  count: u32,
): bool {
  for (let row: u32 = 0; row < count; row++, offsets += stride) {
    if (!isValid(validity, row)) continue;
    const at = data + gap + load<u32>(offsets);
    const end = data + load<u32>(offsets, 4);
    const first = at + usize(i32(load<u8>(at)) === Char.Minus);
    let digits = readFewDigits(load<u64>(first), u32(end - first));
    if (digits < 0) {
      if (!readDecimal(at, end) || !Decimal.isWhole || !isSafe()) return false;
      digits = i64(Decimal.digits);
    }
    if (!hasPlainEnds(first, end, -1) || (digits === 0 && first > at)) return false;
    store<i64>(target + (row << 3), select<i64>(-digits, digits, first > at));
  }
  return true;
}

/** Reads numerals that a double gives back digit for digit. */
export function readPlainFloats(
  target: usize,
  data: usize,
  offsets: usize,
  stride: u32,
  gap: u32,
  validity: usize,
  count: u32,
  point: i32,
): bool {
  for (let row: u32 = 0; row < count; row++, offsets += stride) {
    if (!isValid(validity, row)) continue;
    const at = data + gap + load<u32>(offsets);
    const end = data + load<u32>(offsets, 4);
    const first = at + usize(i32(load<u8>(at)) === Char.Minus);
    let value = point === Char.Point ? readShortFloat(first, u32(end - first)) : -1;
    if (value < 0) {
      if (!readDecimal(at, end, point)) return false;
      value = abs(nearestDouble(false));
      if (!isNumber(value)) return false;
    }
    if (!hasPlainEnds(first, end, point)) return false;
    store<u64>(target + (row << 3), reinterpret<u64>(value) | (u64(first - at) << 63));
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
  offsets: usize,
  stride: u32,
  gap: u32,
  validity: usize,
  count: u32,
): bool {
  for (let row: u32 = 0; row < count; row++, offsets += stride) {
    if (!isValid(validity, row)) continue;
    if (!readPlainMoment(data + gap + load<u32>(offsets), data + load<u32>(offsets, 4)) || Iso.hasClock) return false;
    store<i32>(target + (row << 2), i32(Iso.days));
  }
  return true;
}

/** The seconds since midnight of eight bytes such as `12:34:56`, or else -1. */
// @inline
function secondsOfClock(at: usize): i32 {
  // Less `00:00:00`, each byte is a digit or 0. Adding these carries one that is too large into its upper half.
  const digits = load<u64>(at) ^ 0x30303a30303a3030;
  const pairs = digits * 10 + (digits >> 8);
  const hours = i32(pairs) & 0xff;
  if (((digits | (digits + 0x060a0f060a0f060d)) & 0xf0f0f0f0f0f0f0f0) !== 0 || hours > 23) return -1;
  return 3600 * hours + 60 * (i32(pairs >> 24) & 0xff) + (i32(pairs >> 48) & 0xff);
}

/** Reads timestamps that lose no digit, as i64 ticks. Unless `zoned`, they may have no zone. */
export function readPlainTimestamps(
  target: usize,
  data: usize,
  offsets: usize,
  stride: u32,
  gap: u32,
  validity: usize,
  count: u32,
  ticksPerSecond: i32,
  zoned: bool,
): bool {
  const tick = 1_000_000_000 / ticksPerSecond;
  // Neighbouring rows are often of one day. Then only a clock of the form `12:34:56` is left to read.
  let dated: usize = 0;
  let midnight: i64 = 0;
  for (let row: u32 = 0; row < count; row++, offsets += stride) {
    if (!isValid(validity, row)) continue;
    const at = data + gap + load<u32>(offsets);
    const end = data + load<u32>(offsets, 4);
    const isSameDay =
      dated !== 0 && ((load<u64>(at) ^ load<u64>(dated)) | (load<u64>(at, 3) ^ load<u64>(dated, 3))) === 0;
    const clock = isSameDay && end - at === 19 ? secondsOfClock(at + 11) : -1;
    if (clock >= 0) {
      store<i64>(target + (row << 3), (midnight + i64(clock)) * ticksPerSecond);
      continue;
    }
    if (!readPlainMoment(at, end) || (Iso.hasZone && !zoned)) return false;
    const fraction = Iso.nanoseconds === 0 ? 0 : Iso.nanoseconds / tick;
    if (fraction * tick !== Iso.nanoseconds || abs(secondsSinceEpoch()) >= NEAR_SECONDS) return false;
    store<i64>(target + (row << 3), secondsSinceEpoch() * ticksPerSecond + fraction);
    dated = Iso.hasClock ? at : 0;
    midnight = Iso.days * SECONDS_PER_DAY;
  }
  return true;
}

/** Reads `true` and `false`, in any letter case, as bits. */
export function readPlainBools(
  target: usize,
  data: usize,
  offsets: usize,
  stride: u32,
  gap: u32,
  validity: usize,
  count: u32,
): bool {
  let bits: u32 = 0;
  for (let row: u32 = 0; row < count; row++, offsets += stride) {
    const at = data + gap + load<u32>(offsets);
    const length = data + load<u32>(offsets, 4) - at;
    const word = (load<u64>(at) | 0x2020202020) & ((1 << u64(8 * min<usize>(length, 7))) - 1);
    if ((u32(word !== TRUE) & u32(word !== FALSE) & u32(isValid(validity, row))) !== 0 || length > 5) return false;
    bits = select<u32>(bits, 0, (row & 31) !== 0) | (u32(word === TRUE) << row);
    setU32(target, row >> 5, bits);
  }
  return true;
}
