// Kernels that find groups without hashing: by small codes that index a table, or by runs of equal keys.
import { StorageType } from '../../codes';
import { bitsInBytes, isValid, laneBits, laneMask } from '../shared/inline/bits';
import { setU32, u32At } from '../shared/inline/bytes';

const ABSENT: u32 = 0xffffffff;

/**
 * Appends a digit of base `radix` to each of `numbers`: the row's code, or the highest digit for null. Numbers at
 * address 0 have no digits yet.
 */
export function combineCodes(
  target: usize,
  numbers: usize,
  codes: usize,
  validity: usize,
  radix: u32,
  count: u32,
): void {
  const factor = i32x4.splat(radix);
  const last = i32x4.splat(radix - 1);
  const own = laneBits<u32>();
  for (let at: usize = 0; at < count << 2; at += 16) {
    let digits = v128.load(codes + at);
    if (validity !== 0) digits = v128.bitselect(digits, last, laneMask(bitsInBytes(validity, at >> 2), own));
    if (numbers !== 0) digits = i32x4.add(i32x4.mul(v128.load(numbers + at), factor), digits);
    v128.store(target + at, digits);
  }
}

/** Looks codes up in `known`, where -1 is a new code. Lists the first row of each such code, and counts them. */
export function lookUpCodes(ids: usize, unseen: usize, known: usize, codes: usize, count: u32): u32 {
  let misses: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const id = u32At(known, u32At(codes, row));
    setU32(ids, row, id);
    if (id === ABSENT) {
      setU32(known, u32At(codes, row), 0);
      setU32(unseen, misses++, row);
    }
  }
  return misses;
}

function windowCodes<T>(codes: usize, values: usize, least: i64, size: u64, validity: usize, count: u32): bool {
  let row: u32 = 0;
  let outside: u32 = 0;
  if (validity === 0) {
    const base = i64x2.splat(least);
    let upper = i32x4.splat(0);
    let greatest = upper;
    for (; count - row >= 4; row += 4) {
      const at = values + row * sizeof<T>();
      const first = i64x2.sub(sizeof<T>() === 4 ? v128.load32x2_s(at) : v128.load(at), base);
      const second = i64x2.sub(sizeof<T>() === 4 ? v128.load32x2_s(at, 8) : v128.load(at, 16), base);
      const distances = v128.shuffle<u32>(first, second, 0, 2, 4, 6);
      upper = v128.or(upper, v128.shuffle<u32>(first, second, 1, 3, 5, 7));
      greatest = i32x4.max_u(greatest, distances);
      v128.store(codes + (row << 2), distances);
    }
    outside = u32(v128.any_true(v128.or(upper, i32x4.ge_u(greatest, i32x4.splat(i32(size))))));
  }
  for (; row < count; row++) {
    const code = u64(i64(load<T>(values + row * sizeof<T>())) - least);
    outside |= u32(code >= size) & u32(isValid(validity, row));
    setU32(codes, row, u32(code));
  }
  return outside === 0;
}

function runLoop<T>(ids: usize, firstRows: usize, firstId: u32, values: usize, count: u32): u32 {
  let runs: u32 = 1;
  let last = load<T>(values);
  setU32(firstRows, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    const value = load<T>(values + row * sizeof<T>());
    if (value < last) return 0;
    setU32(firstRows, runs, row);
    runs += u32(value > last);
    setU32(ids, row, firstId + runs - 1);
    last = value;
  }
  return runs;
}

/**
 * Numbers the runs of equal I32 or I64 values from `firstId` on, lists the first row of each, and counts them. Returns 0
 * as soon as the values descend.
 */
export function numberRuns(
  storage: StorageType,
  ids: usize,
  firstRows: usize,
  firstId: u32,
  values: usize,
  count: u32,
): u32 {
  if (storage === StorageType.I32) return runLoop<i32>(ids, firstRows, firstId, values, count);
  return runLoop<i64>(ids, firstRows, firstId, values, count);
}

/** Gives I32 or I64 values their distance from `least` as codes. Returns false if one of those is not below `size`. */
export function integerCodes(
  storage: StorageType,
  codes: usize,
  values: usize,
  least: f64,
  size: u32,
  validity: usize,
  count: u32,
): bool {
  if (storage === StorageType.I32) return windowCodes<i32>(codes, values, i64(least), size, validity, count);
  return windowCodes<i64>(codes, values, i64(least), size, validity, count);
}
