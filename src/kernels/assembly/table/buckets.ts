// Iceberg's bucket transform: the 32-bit Murmur3 hash, with seed 0 and without its sign, modulo the number of buckets.
import { setU32 } from '../shared/inline/bytes';
import { endOf, startOf } from '../shared/inline/strings';

// @inline
function scrambled(word: u32): u32 {
  return rotl<u32>(word * 0xcc9e2d51, 15) * 0x1b873593;
}

// @inline
function bucketOf(start: usize, length: u32, buckets: u32): u32 {
  let hash: u32 = 0;
  let at: u32 = 0;
  for (; at + 4 <= length; at += 4) hash = rotl<u32>(hash ^ scrambled(load<u32>(start + at)), 13) * 5 + 0xe6546b64;
  hash ^= scrambled(load<u32>(start + at) & ((1 << (8 * (length - at))) - 1)) ^ length;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
  return ((hash ^ (hash >> 16)) & 0x7fffffff) % buckets;
}

/** Writes the i32 bucket of each i64. */
export function bucketIntegers(target: usize, values: usize, buckets: u32, count: u32): void {
  for (let row: u32 = 0; row < count; row++) setU32(target, row, bucketOf(values + (row << 3), 8, buckets));
}

/** Writes the i32 bucket of each byte string. */
export function bucketStrings(
  target: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  buckets: u32,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const start = startOf(values, offsets, codes, row);
    setU32(target, row, bucketOf(start, u32(endOf(values, offsets, codes, row) - start), buckets));
  }
}

/** Writes the i32 bucket of each i128, which is hashed as its fewest big-endian bytes. `scratch` holds 16 bytes. */
export function bucketDecimals(target: usize, values: usize, scratch: usize, buckets: u32, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    store<u64>(scratch, bswap<u64>(load<u64>(values + (row << 4), 8)));
    store<u64>(scratch, bswap<u64>(load<u64>(values + (row << 4))), 8);
    let skipped: u32 = 0;
    // A byte can go if it only repeats the sign of the next.
    while (skipped < 15 && load<i8>(scratch + skipped) === load<i8>(scratch + skipped, 1) >> 7) skipped++;
    setU32(target, row, bucketOf(scratch + skipped, 16 - skipped, buckets));
  }
}

/** Copies at most the first `width` bytes of each byte string, and writes the offsets after the first. */
export function truncateStrings(
  target: usize,
  targetOffsets: usize,
  values: usize,
  offsets: usize,
  width: u32,
  count: u32,
): void {
  for (let row: u32 = 0, size: u32 = 0; row < count; row++) {
    const start = startOf(values, offsets, 0, row);
    const length = min(width, u32(endOf(values, offsets, 0, row) - start));
    memory.copy(target + size, start, length);
    size += length;
    setU32(targetOffsets, row + 1, size);
  }
}
