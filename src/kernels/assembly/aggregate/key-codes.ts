// Kernels that find groups without hashing: by small codes that index a table, or by runs of equal keys.
import { StorageType } from '../../codes';
import { bitsInBytes, isValid, laneBits, laneMask } from '../shared/inline/bits';
import { setU32, u32At } from '../shared/inline/bytes';

const ABSENT: u32 = 0xffffffff;
/** The id of a new code that has been listed. */
const LISTED: u32 = 0xfffffffe;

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

// @inline
function lookUpFour(known: usize, codes: usize): v128 {
  let ids = v128.load32_zero(known + (load<u32>(codes) << 2));
  ids = v128.load32_lane(known + (load<u32>(codes, 4) << 2), ids, 1);
  ids = v128.load32_lane(known + (load<u32>(codes, 8) << 2), ids, 2);
  return v128.load32_lane(known + (load<u32>(codes, 12) << 2), ids, 3);
}

/**
 * Looks codes up in `known`, where -1 is a new code. Lists the first row of each such code, and counts them. The ids of
 * their rows are negative.
 */
export function lookUpCodes(ids: usize, unseen: usize, known: usize, codes: usize, count: u32): u32 {
  const absent = i32x4.splat(ABSENT);
  let misses: u32 = 0;
  for (let first: u32 = 0; first < count; first += 64) {
    const end = min(first + 64, count);
    let unknown: u64 = 0;
    let row = first;
    for (; end - row >= 8; row += 8) {
      const low = lookUpFour(known, codes + (row << 2));
      const high = lookUpFour(known, codes + (row << 2) + 16);
      v128.store(ids + (row << 2), low);
      v128.store(ids + (row << 2), high, 16);
      unknown |= u64(i16x8.bitmask(i16x8.narrow_i32x4_s(i32x4.eq(low, absent), i32x4.eq(high, absent)))) << u64(row);
    }
    for (; row < end; row++) {
      setU32(ids, row, u32At(known, u32At(codes, row)));
      unknown |= u64(u32At(ids, row) === ABSENT) << u64(row);
    }
    for (; unknown !== 0; unknown &= unknown - 1) {
      const code = u32At(codes, first + u32(ctz(unknown)));
      setU32(unseen, misses, first + u32(ctz(unknown)));
      misses += u32(u32At(known, code) === ABSENT);
      setU32(known, code, LISTED);
    }
  }
  return misses;
}

/** Looks up again the codes of the rows whose ids are negative. */
export function completeIds(ids: usize, known: usize, codes: usize, count: u32): void {
  let row: u32 = 0;
  for (; count - row >= 16; row += 16) {
    const at = ids + (row << 2);
    const signs = v128.or(v128.or(v128.load(at), v128.load(at, 16)), v128.or(v128.load(at, 32), v128.load(at, 48)));
    if (i32x4.bitmask(signs) === 0) continue;
    for (let part: usize = 0; part < 64; part += 16)
      v128.store(at + part, lookUpFour(known, codes + (row << 2) + part));
  }
  for (; row < count; row++) setU32(ids, row, u32At(known, u32At(codes, row)));
}

function windowCodes<T>(codes: usize, values: usize, least: i64, size: u32, validity: usize, count: u32): bool {
  const base = i64x2.splat(least);
  const sizes = i32x4.splat(size);
  const own = laneBits<u32>();
  let outside = i32x4.splat(0);
  let row: u32 = 0;
  for (; count - row >= 4; row += 4) {
    const at = values + row * sizeof<T>();
    const first = i64x2.sub(sizeof<T>() === 4 ? v128.load32x2_s(at) : v128.load(at), base);
    const second = i64x2.sub(sizeof<T>() === 4 ? v128.load32x2_s(at, 8) : v128.load(at, 16), base);
    let distances = v128.shuffle<u32>(first, second, 0, 2, 4, 6);
    let beyond = v128.or(v128.shuffle<u32>(first, second, 1, 3, 5, 7), i32x4.ge_u(distances, sizes));
    if (validity !== 0) {
      const valid = laneMask(bitsInBytes(validity, row), own);
      distances = v128.bitselect(distances, sizes, valid);
      beyond = v128.and(beyond, valid);
    }
    outside = v128.or(outside, beyond);
    v128.store(codes + (row << 2), distances);
  }
  for (; row < count; row++) {
    const code = u64(i64(load<T>(values + row * sizeof<T>())) - least);
    if (code >= u64(size) && isValid(validity, row)) return false;
    setU32(codes, row, isValid(validity, row) ? u32(code) : size);
  }
  return !v128.any_true(outside);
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

/**
 * Gives I32 or I64 values their distance from `least` as codes, and nulls `size`. Returns false if a distance is not
 * below that.
 */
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
