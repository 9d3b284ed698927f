import { StorageType } from '../../codes';
import { bitsInBytes, getBit, isValid, laneBits, laneMask } from '../shared/inline/bits';
import { indexAt, setU32, u32At } from '../shared/inline/bytes';
import { canonicalBits } from '../shared/inline/order';

const MULTIPLIER: u64 = 0x9e3779b97f4a7c15;
const NULL_WORD: u64 = 0x6a09e667f3bcc909;

// @inline
function absorb(state: u64, word: u64): u64 {
  const mixed = (state ^ word) * MULTIPLIER;
  return mixed ^ (mixed >> 32);
}

/** The first addends of a string's words, and what they grow by. V8 would build a literal vector anew for each string. */
const ADDENDS = memory.data<u32>([
  0xbe4ba423, 0x396cfeb8, 0x1cad21f7, 0x2c81017c, 0xdb979083, 0xe96dd4de, 0x7c01812d, 0xa44072bb, 0x78e5c0cd,
  0x4ee679cb, 0x2172ffcd, 0x7dd05a83, 0x8e2443f7, 0x744608b9, 0x4c263a81, 0xe69035e1,
]);
/** 32 bytes of ones and 32 of zeros, in which the mask for a string's last bytes is found. */
const MASKS = memory.data<i64>([-1, -1, -1, -1, 0, 0, 0, 0]);

/** The four 64-bit products of the words of two vectors, added in pairs. */
// @inline
function products(left: v128, right: v128): v128 {
  return i64x2.add(i64x2.extmul_low_i32x4_u(left, right), i64x2.extmul_high_i32x4_u(left, right));
}

/**
 * Takes 32 bytes at a time, as UMAC's NH does: each word is added to a constant for its place, and they are multiplied
 * in pairs. No step waits for the one before, and most strings take the same few steps.
 */
// @inline
function hashString(values: usize, offsets: usize, row: u32): u64 {
  const bounds = load<u64>(offsets + (row << 2));
  const length = u32(bounds >> 32) - u32(bounds);
  let at = values + u32(bounds);
  let first = v128.load(ADDENDS);
  let second = v128.load(ADDENDS, 16);
  let sums = i64x2.splat(0);
  let rest = length;
  if (rest > 32) {
    do {
      sums = i64x2.add(sums, products(i32x4.add(v128.load(at), first), i32x4.add(v128.load(at, 16), second)));
      first = i32x4.add(first, v128.load(ADDENDS, 32));
      second = i32x4.add(second, v128.load(ADDENDS, 48));
      at += 32;
      rest -= 32;
    } while (rest > 32);
  }
  const mask = MASKS + 32 - rest;
  const low = v128.and(v128.load(at), v128.load(mask));
  const high = v128.and(v128.load(at, 16), v128.load(mask, 16));
  sums = i64x2.add(sums, products(i32x4.add(low, first), i32x4.add(high, second)));
  return (i64x2.extract_lane(sums, 0) + length) * MULTIPLIER + i64x2.extract_lane(sums, 1);
}

/** Writes an i64 for each byte string, which can be hashed in its place. `codes` is 0 without a dictionary. */
export function digestStrings(target: usize, values: usize, offsets: usize, codes: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    store<u64>(target + (row << 3), hashString(values, offsets, indexAt(codes, row)));
}

// @inline
function absorbRow(state: u64, storage: StorageType, values: usize, offsets: usize, row: u32): u64 {
  if (storage === StorageType.Bit) return absorb(state, u64(getBit(values, row)));
  if (storage === StorageType.I32) return absorb(state, u64(u32At(values, row)));
  if (storage === StorageType.I64) return absorb(state, load<u64>(values + (row << 3)));
  if (storage === StorageType.F64) return absorb(state, canonicalBits(load<f64>(values + (row << 3))));
  if (storage === StorageType.I128)
    return absorb(absorb(state, load<u64>(values + (row << 4))), load<u64>(values + (row << 4), 8));
  return absorb(state, hashString(values, offsets, row));
}

// @inline
function scramble(words: v128, factor: v128): v128 {
  const mixed = i32x4.mul(words, factor);
  return v128.xor(mixed, i32x4.shr_u(mixed, 15));
}

/** Hashes four rows at a time. */
// @inline
function hashIntegers<T>(hashes: usize, values: usize, validity: usize, count: u32): void {
  const first = i32x4.splat(0x9e3779b1);
  const second = i32x4.splat(0x846ca68b);
  const own = laneBits<u32>();
  for (let at: usize = 0; at < count << 2; at += 16, values += 4 * sizeof<T>()) {
    const before = v128.load(hashes + at);
    let words = v128.load(values);
    if (sizeof<T>() === 8) {
      const next = v128.load(values, 16);
      const upper = scramble(v128.xor(before, v128.shuffle<u32>(words, next, 1, 3, 5, 7)), second);
      words = i32x4.add(scramble(upper, first), v128.shuffle<u32>(words, next, 0, 2, 4, 6));
    }
    if (validity !== 0) words = v128.bitselect(words, second, laneMask(bitsInBytes(validity, at >> 2), own));
    v128.store(hashes + at, scramble(scramble(i32x4.add(i32x4.add(before, first), words), first), second));
  }
}

/** Mixes a column's values into the u32 hashes of its rows. */
export function hashColumn(
  storage: StorageType,
  hashes: usize,
  values: usize,
  offsets: usize,
  validity: usize,
  count: u32,
): void {
  if (storage === StorageType.I32) hashIntegers<i32>(hashes, values, validity, count);
  else if (storage === StorageType.I64) hashIntegers<i64>(hashes, values, validity, count);
  else {
    for (let row: u32 = 0; row < count; row++) {
      let state = u64(u32At(hashes, row)) * MULTIPLIER;
      state = isValid(validity, row) ? absorbRow(state, storage, values, offsets, row) : absorb(state, NULL_WORD);
      setU32(hashes, row, u32((state * MULTIPLIER) >> 32));
    }
  }
}

// @inline
function wideHashLoop(storage: StorageType, target: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    store<u64>(target + (row << 3), absorb(absorb(absorbRow(NULL_WORD, storage, values, 0, row), 0), 0) >> 1);
}

/** Hashes each value of a fixed width to an i64 that is not negative, and whose every bit depends on all of the value's. */
export function hashWidely(storage: StorageType, target: usize, values: usize, count: u32): void {
  if (storage === StorageType.I32) wideHashLoop(StorageType.I32, target, values, count);
  else if (storage === StorageType.I64) wideHashLoop(StorageType.I64, target, values, count);
  else wideHashLoop(storage, target, values, count);
}
