// XXH64 with the seed 0. Four lanes take in the input's 32-byte stripes, and are merged before the rest is mixed in.

const PRIME_1: u64 = 0x9e3779b185ebca87;
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME_3: u64 = 0x165667b19e3779f9;
const PRIME_4: u64 = 0x85ebca77c2b2ae63;
const PRIME_5: u64 = 0x27d4eb2f165667c5;

// @inline
function round(state: u64, word: u64): u64 {
  return rotl<u64>(state + word * PRIME_2, 31) * PRIME_1;
}

// @inline
function mergeLane(state: u64, lane: u64): u64 {
  return (state ^ round(0, lane)) * PRIME_1 + PRIME_4;
}

/** The merged lanes after some stripes. They are saved at `lanes` unless it is 0, and `resume` starts from there. */
export function hashStripes(lanes: usize, resume: bool, at: usize, stripes: u32): u64 {
  let first = resume ? load<u64>(lanes) : PRIME_1 + PRIME_2;
  let second = resume ? load<u64>(lanes, 8) : PRIME_2;
  let third = resume ? load<u64>(lanes, 16) : u64(0);
  let fourth = resume ? load<u64>(lanes, 24) : u64(0) - PRIME_1;
  for (; stripes > 0; stripes--, at += 32) {
    first = round(first, load<u64>(at));
    second = round(second, load<u64>(at, 8));
    third = round(third, load<u64>(at, 16));
    fourth = round(fourth, load<u64>(at, 24));
  }
  if (lanes !== 0) {
    store<u64>(lanes, first);
    store<u64>(lanes, second, 8);
    store<u64>(lanes, third, 16);
    store<u64>(lanes, fourth, 24);
  }
  const state = rotl<u64>(first, 1) + rotl<u64>(second, 7) + rotl<u64>(third, 12) + rotl<u64>(fourth, 18);
  return mergeLane(mergeLane(mergeLane(mergeLane(state, first), second), third), fourth);
}

/** The hash of `length` bytes, from their merged lanes and from what follows their last stripe, at `rest`. */
// @inline
export function finishHash(merged: u64, rest: usize, length: u64): u64 {
  let state = (length < 32 ? PRIME_5 : merged) + length;
  let left = u32(length) & 31;
  for (; left >= 8; left -= 8, rest += 8) state = rotl<u64>(state ^ round(0, load<u64>(rest)), 27) * PRIME_1 + PRIME_4;
  if (left >= 4) {
    state = rotl<u64>(state ^ (u64(load<u32>(rest)) * PRIME_1), 23) * PRIME_2 + PRIME_3;
    left -= 4;
    rest += 4;
  }
  for (; left > 0; left--, rest++) state = rotl<u64>(state ^ (u64(load<u8>(rest)) * PRIME_5), 11) * PRIME_1;
  state = (state ^ (state >> 33)) * PRIME_2;
  state = (state ^ (state >> 29)) * PRIME_3;
  return state ^ (state >> 32);
}

// @inline
export function xxh64(start: usize, length: u32): u64 {
  return finishHash(length < 32 ? 0 : hashStripes(0, false, start, length >> 5), start + (length & ~31), u64(length));
}
