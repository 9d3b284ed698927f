// Finds the values at given ranks among i64, without sorting them.
import { lengthAt, u32At } from '../shared/inline/bytes';

/** Turns floats into i64 that are in the same order, with NaN last, or with `back` does the reverse. */
export function floatsAsIntegers(target: usize, back: bool, values: usize, count: u32): void {
  const nan = i64x2.splat(0x7ff8000000000000);
  for (let at: usize = 0; at < count << 3; at += 16) {
    let bits = v128.load(values + at);
    if (!back) bits = v128.bitselect(bits, nan, f64x2.eq(bits, bits));
    v128.store(target + at, v128.xor(bits, i64x2.shr_u(i64x2.shr_s(bits, 63), 1)));
  }
}

/** Moves the values below `bound` to the front, without a branch, and returns where they end. */
function partitionBelow(start: usize, end: usize, bound: i64): usize {
  for (let at = start; at < end; at += 8) {
    const value = load<i64>(at);
    store<i64>(at, load<i64>(start));
    store<i64>(start, value);
    start += usize(value < bound) << 3;
  }
  return start;
}

// @inline
function sampleOf(start: usize, end: usize, random: u64): i64 {
  return load<i64>(start + (usize(((random & 0xffffffff) * u64((end - start) >> 3)) >> 32) << 3));
}

/** Puts at `wanted` the value that a sort would, with none greater before it and none less after it. */
function quickselect(start: usize, end: usize, wanted: usize): void {
  let random = u64(end - start);
  while (end - start > 8) {
    random = (random + 1) * 0x9e3779b97f4a7c15;
    const first = sampleOf(start, end, random >> 32);
    const second = sampleOf(start, end, random >> 21);
    const pivot = max(min(first, second), min(max(first, second), sampleOf(start, end, random >> 10)));
    let middle = partitionBelow(start, end, pivot);
    if (middle === start) {
      // The pivot is the least value, so its copies are set apart.
      middle = pivot === i64.MAX_VALUE ? end : partitionBelow(start, end, pivot + 1);
      if (wanted < middle) return;
    }
    if (wanted < middle) end = middle;
    else start = middle;
  }
}

/** Reorders each list, so that the one or two items that decide a quantile lie where a sort would put them. */
export function placeQuantiles(items: usize, offsets: usize, fraction: f64, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const size = lengthAt(offsets, row);
    if (size < 2) continue;
    const start = items + (u32At(offsets, row) << 3);
    const end = start + (size << 3);
    const place = f64(size - 1) * fraction;
    const lower = start + (u32(place) << 3);
    quickselect(start, end, lower);
    if (place === floor(place)) continue;
    let least = lower + 8;
    let upper = load<i64>(least);
    for (let at = least; at < end; at += 8) {
      if (load<i64>(at) >= upper) continue;
      least = at;
      upper = load<i64>(at);
    }
    store<i64>(least, load<i64>(lower, 8));
    store<i64>(lower, upper, 8);
  }
}

/** The `rank` of a value is how many a sort would put before it. Puts the value of that rank in its place. */
export function placeRank(values: usize, rank: u32, count: u32): void {
  quickselect(values, values + (count << 3), values + (rank << 3));
}

/** Copies the values that lie within `bounds`, the least and the greatest as i64, and counts them. */
export function keepWithin(target: usize, bounds: usize, values: usize, count: u32): u32 {
  const least = load<u64>(bounds);
  const span = load<u64>(bounds, 8) - least;
  let next = target;
  for (const end = values + (count << 3); values < end; values += 8) {
    const value = load<u64>(values);
    store<u64>(next, value);
    next += usize(value - least <= span) << 3;
  }
  return u32(next - target) >> 3;
}

/** Counts the values that are less than the i64 at `bound`. */
export function countBelow(bound: usize, values: usize, count: u32): u32 {
  const bounds = v128.load64_splat(bound);
  let totals = i64x2.splat(0);
  for (; count >= 2; count -= 2, values += 16) totals = i64x2.sub(totals, i64x2.lt_s(v128.load(values), bounds));
  const last = count > 0 && load<i64>(values) < load<i64>(bound);
  return u32(i64x2.extract_lane(totals, 0) + i64x2.extract_lane(totals, 1)) + u32(last);
}

/** Counts values, as f64, in buckets that are `2 ** shift` wide and start at the i64 at `least`. */
export function countInBuckets(counts: usize, least: usize, shift: u32, values: usize, count: u32): void {
  const base = load<u64>(least);
  for (const end = values + (count << 3); values < end; values += 8) {
    const bucket = counts + (usize((load<u64>(values) - base) >> u64(shift)) << 3);
    store<f64>(bucket, load<f64>(bucket) + 1);
  }
}
