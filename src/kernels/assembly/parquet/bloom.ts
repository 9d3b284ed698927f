// Parquet's split-block bloom filter, and the XXH64 hash (seed 0) that feeds it.
// A filter is a run of 32-byte blocks. A hash picks one block with its high half, and one bit in each of the block's
// eight words with its low half.

import { lengthAt, u32At } from '../shared/inline/bytes';
import { xxh64 } from '../shared/xxh64';

// @inline
function fixedLoop(hashes: usize, values: usize, width: u32, count: u32): void {
  for (let row: u32 = 0; row < count; row++) store<u64>(hashes + (row << 3), xxh64(values + row * width, width));
}

/** Writes the u64 hash of each of `count` values of `width` bytes, which lie end to end as PLAIN stores them. */
export function xxh64Fixed(hashes: usize, values: usize, width: u32, count: u32): void {
  if (width === 4) fixedLoop(hashes, values, 4, count);
  else if (width === 8) fixedLoop(hashes, values, 8, count);
  else fixedLoop(hashes, values, width, count);
}

/** Writes the u64 hash of each of `count` byte strings, given by Arrow's u32 offsets into `values`. */
export function xxh64Strings(hashes: usize, values: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    store<u64>(hashes + (row << 3), xxh64(values + u32At(offsets, row), lengthAt(offsets, row)));
  }
}

// @inline
function blockOf(filter: usize, blockCount: u32, hash: u64): usize {
  return filter + (usize(((hash >> 32) * u64(blockCount)) >> 32) << 5);
}

/** Four words with one bit each. Vectors have no shift by lane, so the bit is made as the float 2^n. */
// @inline
function bitsOf(hash: u64, salts: v128): v128 {
  const positions = i32x4.shr_u(i32x4.mul(i32x4.splat(i32(hash)), salts), 27);
  return i32x4.trunc_sat_f32x4_u(i32x4.shl(i32x4.add(positions, i32x4.splat(127)), 23));
}

// @inline
function lowBits(hash: u64): v128 {
  return bitsOf(hash, i32x4(0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d));
}

// @inline
function highBits(hash: u64): v128 {
  return bitsOf(hash, i32x4(0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31));
}

/** Enters `count` u64 hashes into a filter of `blockCount` blocks, at least one, which began as zeros. */
export function bloomInsert(filter: usize, blockCount: u32, hashes: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const hash = load<u64>(hashes + (row << 3));
    const block = blockOf(filter, blockCount, hash);
    v128.store(block, v128.or(v128.load(block), lowBits(hash)));
    v128.store(block, v128.or(v128.load(block, 16), highBits(hash)), 16);
  }
}

/** Returns 1 if any of `count` u64 hashes may have been entered into a filter of `blockCount` blocks, and else 0. */
export function bloomMayHoldAny(filter: usize, blockCount: u32, hashes: usize, count: u32): u32 {
  for (let row: u32 = 0; row < count; row++) {
    const hash = load<u64>(hashes + (row << 3));
    const block = blockOf(filter, blockCount, hash);
    const low = v128.andnot(lowBits(hash), v128.load(block));
    const high = v128.andnot(highBits(hash), v128.load(block, 16));
    if (!v128.any_true(v128.or(low, high))) return 1;
  }
  return 0;
}
