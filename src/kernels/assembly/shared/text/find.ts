import { orderBytes } from '../inline/bytes';

/** How many bytes may be compared for each one passed, before text counts as hostile. That is two vectors. */
const EFFORT_PER_BYTE: u64 = 32;

/** The greatest suffix of a needle, in byte order or its reverse, as `period << 32 | start`. */
function greatestSuffix(needle: usize, length: u32, reversed: bool): u64 {
  let start: u32 = 0;
  let rival: u32 = 1;
  let matched: u32 = 0;
  let period: u32 = 1;
  while (rival + matched < length) {
    const ours = load<u8>(needle + start + matched);
    const theirs = load<u8>(needle + rival + matched);
    if (ours === theirs) {
      if (++matched < period) continue;
      rival += period;
    } else if (ours > theirs !== reversed) {
      rival += matched + 1;
      period = rival - start;
    } else {
      start = rival++;
      period = 1;
    }
    matched = 0;
  }
  return (u64(period) << 32) | u64(start);
}

/** Crochemore and Perrin's two-way search, which takes linear time on any text and needs no memory. */
function findTwoWay(at: usize, last: usize, needle: usize, length: u32): usize {
  const forward = greatestSuffix(needle, length, false);
  const backward = greatestSuffix(needle, length, true);
  const suffix = u32(forward) > u32(backward) ? forward : backward;
  const cut = u32(suffix);
  const periodic = orderBytes(needle, cut, needle + u32(suffix >> 32), cut) === 0;
  const shift = periodic ? u32(suffix >> 32) : max(cut, length - cut) + 1;
  let known: u32 = 0;
  while (at <= last) {
    let right = max(cut, known);
    while (right < length && load<u8>(needle + right) === load<u8>(at + right)) right++;
    if (right < length) {
      at += right - cut + 1;
      known = 0;
      continue;
    }
    let left = cut;
    while (left > known && load<u8>(needle + left - 1) === load<u8>(at + left - 1)) left--;
    if (left <= known) return at;
    at += shift;
    known = periodic ? length - shift : 0;
  }
  return 0;
}

/** A bit for each of 16 places at which the needle's first and last bytes both fit. */
// @inline
function candidatesAt(at: usize, length: u32, first: v128, final: v128): u32 {
  return i8x16.bitmask(v128.and(i8x16.eq(v128.load(at), first), i8x16.eq(v128.load(at + length - 1), final)));
}

/** The address of the first occurrence of a needle from `start` to `end`, or 0. */
export function find(start: usize, end: usize, needle: usize, length: u32): usize {
  if (length === 0) return start;
  if (length > end - start) return 0;
  const last = end - length;
  const first = v128.load8_splat(needle);
  const final = v128.load8_splat(needle + length - 1);
  let effort: u64 = 0;
  for (let block = start; block <= last; block += 32) {
    let candidates = candidatesAt(block, length, first, final) | (candidatesAt(block + 16, length, first, final) << 16);
    for (; candidates !== 0; candidates &= candidates - 1) {
      const at = block + ctz(candidates);
      if (at > last) return 0;
      if (orderBytes(at, length, needle, length) === 0) return at;
      effort += length;
      if (effort > EFFORT_PER_BYTE * u64(at - start + length)) return findTwoWay(at, last, needle, length);
    }
  }
  return 0;
}
