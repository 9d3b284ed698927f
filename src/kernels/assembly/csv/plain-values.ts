// Most text that programs write has one plain form, which can be read in a single pass. These kernels give up at the
// first value in any other, and leave the column to the `respell` and `parse` kernels. They return whether they got to
// the end.
import { StorageType } from '../../codes';
import { isValid } from '../shared/inline/bits';
import { lengthAt, u32At } from '../shared/inline/bytes';
import { daysInMonth, daysSinceEpoch } from '../shared/text/calendar';
import { Char } from '../shared/text/characters';

/** So many digits are exact in a double, as is ten to that power, so that one division gives the nearest float. */
const MOST_DIGITS: usize = 15;

// @inline
function digitAt(at: usize): u32 {
  return u32(load<u8>(at)) - Char.Zero;
}

/**
 * Reads numerals like `-12.5`, without a plus, an exponent or zeros in front. They become floats in `StorageType.F64`.
 * In `StorageType.I64` they must be whole, and may have no point.
 */
export function readPlainNumbers(
  target: usize,
  data: usize,
  offsets: usize,
  validity: usize,
  count: u32,
  storage: i32,
  point: i32,
): bool {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    let at = data + u32At(offsets, row);
    const end = at + lengthAt(offsets, row);
    const negative = at < end && i32(load<u8>(at)) === Char.Minus;
    at += usize(negative);
    const start = at;
    let digits: i64 = 0;
    let divisor: f64 = 1;
    for (; at < end && digitAt(at) < 10; at++) digits = 10 * digits + i64(digitAt(at));
    if (at === start || (at - start > 1 && digitAt(start) === 0)) return false;
    const hasPoint = storage === StorageType.F64 && at + 1 < end && i32(load<u8>(at)) === point;
    if (hasPoint) {
      for (at++; at < end && digitAt(at) < 10; at++, divisor *= 10) digits = 10 * digits + i64(digitAt(at));
    }
    if (at < end || end - start - usize(hasPoint) > MOST_DIGITS || (negative && digits === 0)) return false;
    if (negative) digits = -digits;
    if (storage === StorageType.F64) store<f64>(target + (row << 3), f64(digits) / divisor);
    else store<i64>(target + (row << 3), digits);
  }
  return true;
}

// @inline
function twoDigitsAt(at: usize): u32 {
  return 10 * digitAt(at) + digitAt(at + 1);
}

/** Reads dates like `2026-01-31` as i32 days. */
export function readPlainDates(target: usize, data: usize, offsets: usize, validity: usize, count: u32): bool {
  // Less the least that each place of "0000-00-00" may hold, it is at most 9, or for a hyphen, 0.
  const least = i8x16(48, 48, 48, 48, 45, 48, 48, 45, 48, 48, 0, 0, 0, 0, 0, 0);
  const spread = i8x16(9, 9, 9, 9, 0, 9, 9, 0, 9, 9, -1, -1, -1, -1, -1, -1);
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const at = data + u32At(offsets, row);
    if (lengthAt(offsets, row) !== 10 || v128.any_true(i8x16.gt_u(i8x16.sub(v128.load(at), least), spread)))
      return false;
    const year = i64(100 * twoDigitsAt(at) + twoDigitsAt(at + 2));
    const month = twoDigitsAt(at + 5);
    const day = twoDigitsAt(at + 8);
    if (month - 1 >= 12 || day - 1 >= daysInMonth(year, month)) return false;
    store<i32>(target + (row << 2), i32(daysSinceEpoch(year, month, day)));
  }
  return true;
}
