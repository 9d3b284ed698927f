// Rough sums of a file's columns, for telling a row of totals from a row of data. No result is made of them.
import { StorageType } from '../../codes';
import { endOf, fieldAt, startOf, widthOf } from '../shared/csv/fields';
import { isValid } from '../shared/inline/bits';
import { Char, LOWER_CASE } from '../shared/text/characters';

/** A sign, a currency symbol and a space fit in this many bytes. */
const LONGEST_AFFIX: usize = 8;

/** The number in a text such as `-1,234.50`, `($5)` or `12 kr`, or else NaN. */
function amountOf(at: usize, end: usize, decimal: i32): f64 {
  const start = at;
  let sign: f64 = 1;
  for (; at < end && u32(load<u8>(at)) - Char.Zero > 9 && i32(load<u8>(at)) !== decimal; at++) {
    const char = i32(load<u8>(at));
    if (at - start === LONGEST_AFFIX || u32((char | LOWER_CASE) - Char.LowerA) < 26) return NaN;
    // The last is the first byte of a true minus sign, and also of the euro sign.
    if (char === Char.Minus || char === Char.OpenParenthesis || (char === 0xe2 && load<u8>(at + 1) === 0x88)) sign = -1;
  }
  let digits: f64 = 0;
  let divisor: f64 = 0;
  let last: usize = 0;
  for (; at < end; at++) {
    const char = i32(load<u8>(at));
    if (u32(char - Char.Zero) < 10) {
      digits = 10 * digits + f64(char - Char.Zero);
      divisor *= 10;
      last = at;
    } else if (char === decimal) {
      if (divisor !== 0) return NaN;
      divisor = 1;
    } else if (!(char === Char.Point || char === Char.Comma || char === Char.Apostrophe || char === Char.Space)) {
      // A no-break space may group digits.
      if (char < 0x80) break;
    }
  }
  if (last === 0 || end - last > LONGEST_AFFIX) return NaN;
  for (; at < end; at++) {
    if (u32(load<u8>(at)) - Char.Zero < 10) return NaN;
    if (i32(load<u8>(at)) === Char.Minus) sign = -1;
  }
  return (sign * digits) / max(divisor, 1);
}

/**
 * Adds up the numbers in every `stride`th row of a split, from `from` to `to`. For each of `width` places, `sums` gets
 * four f64: the sum, how many numbers there are, how many of them are not 0, and the least of them. `decimals` has each
 * place's mark.
 */
export function csvSums(
  sums: usize,
  decimals: usize,
  width: u32,
  data: usize,
  bounds: usize,
  rows: usize,
  quote: i32,
  trims: bool,
  from: u32,
  to: u32,
  stride: u32,
): void {
  memory.fill(sums, 0, 32 * width);
  for (let place: u32 = 0; place < width; place++) store<f64>(sums + 32 * place, Infinity, 24);
  for (let row = from; row < to; row += stride) {
    for (let place: u32 = 0; place < min(width, widthOf(rows, row)); place++) {
      const field = fieldAt(data, bounds, rows, row, place, quote, trims);
      const amount = amountOf(data + startOf(field), data + endOf(field), load<u8>(decimals + place));
      if (F64.isNaN(amount)) continue;
      const at = sums + 32 * place;
      store<f64>(at, load<f64>(at) + amount);
      store<f64>(at, load<f64>(at, 8) + 1, 8);
      store<f64>(at, load<f64>(at, 16) + f64(amount !== 0), 16);
      store<f64>(at, min(load<f64>(at, 24), amount), 24);
    }
  }
}

/** The sum of a column of numbers, without their scale. */
export function roughSum(values: usize, validity: usize, storage: StorageType, count: u32): f64 {
  let sum: f64 = 0;
  let row: u32 = 0;
  if (validity === 0 && storage === StorageType.F64) {
    for (let at = values; row + 4 <= count; row += 4, at += 32)
      sum += load<f64>(at) + load<f64>(at, 8) + (load<f64>(at, 16) + load<f64>(at, 24));
  } else if (validity === 0 && storage === StorageType.I64) {
    for (let at = values; row + 4 <= count; row += 4, at += 32)
      sum += f64(load<i64>(at)) + f64(load<i64>(at, 8)) + (f64(load<i64>(at, 16)) + f64(load<i64>(at, 24)));
  }
  for (; row < count; row++) {
    if (!isValid(validity, row)) continue;
    if (storage === StorageType.F64) sum += load<f64>(values + (row << 3));
    else if (storage === StorageType.I64) sum += f64(load<i64>(values + (row << 3)));
    else if (storage === StorageType.I32) sum += f64(load<i32>(values + (row << 2)));
    else {
      // Read as signed, the low half of a small negative number keeps its digits.
      const low = load<i64>(values + (row << 4));
      sum += f64(load<i64>(values + (row << 4), 8) + i64(low < 0)) * 18446744073709551616.0 + f64(low);
    }
  }
  return sum;
}
