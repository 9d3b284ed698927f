// The checksums of LZ4 and zstd frames.
import { finishHash, hashStripes } from '../shared/xxh64';

const PRIME_1: u32 = 0x9e3779b1;
const PRIME_2: u32 = 0x85ebca77;
const PRIME_3: u32 = 0xc2b2ae3d;
const PRIME_4: u32 = 0x27d4eb2f;
const PRIME_5: u32 = 0x165667b1;

// @inline
function round(lane: u32, word: u32): u32 {
  return rotl<u32>(lane + word * PRIME_2, 13) * PRIME_1;
}

/** XXH32 with the seed 0, which is LZ4's checksum. */
export function xxh32(at: usize, length: u32): i32 {
  let first = PRIME_1 + PRIME_2;
  let second = PRIME_2;
  let third: u32 = 0;
  let fourth = u32(0) - PRIME_1;
  let left = length;
  for (; left >= 16; left -= 16, at += 16) {
    first = round(first, load<u32>(at));
    second = round(second, load<u32>(at, 4));
    third = round(third, load<u32>(at, 8));
    fourth = round(fourth, load<u32>(at, 12));
  }
  const merged = rotl<u32>(first, 1) + rotl<u32>(second, 7) + rotl<u32>(third, 12) + rotl<u32>(fourth, 18);
  let state = (length < 16 ? PRIME_5 : merged) + length;
  for (; left >= 4; left -= 4, at += 4) state = rotl<u32>(state + load<u32>(at) * PRIME_3, 17) * PRIME_4;
  for (; left > 0; left--, at++) state = rotl<u32>(state + u32(load<u8>(at)) * PRIME_5, 11) * PRIME_1;
  state = (state ^ (state >> 15)) * PRIME_2;
  state = (state ^ (state >> 13)) * PRIME_3;
  return i32(state ^ (state >> 16));
}

/**
 * Goes on with the XXH64 of `total` bytes, and returns its low half, which is zstd's checksum. `state` has 32 bytes of
 * lanes and then the last `length` of the bytes, which start at a stripe. The lanes take in their whole stripes.
 */
export function continueXxh64(state: usize, length: u32, total: f64): i32 {
  const merged = hashStripes(state, total > f64(length), state + 32, length >> 5);
  return i32(finishHash(merged, state + 32 + (length & ~31), u64(total)));
}
