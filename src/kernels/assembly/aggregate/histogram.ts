// The sketch of `approxQuantile`, over i64 that are in the order of the values. A group keeps its values while they are
// few. Past that it has a histogram, in which values share a bucket if they agree in all but their last `shift` bits.
// Only the buckets that have values are kept, in no order, each as three i64:
//
//   | least value | greatest value | count |
//
// The shift is the least that leaves at most MOST_BUCKETS. A part of the values never needs a greater shift than all of
// them do, and a bucket lies inside one bucket of any greater shift. So the histogram depends only on the values, and
// not on the order in which they are added or merged.
import { Histograms } from '../../aggregate-codes';
import { fill } from '../column/memory';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';

const BUCKET: u32 = 24;
const GREATEST = 8;
const COUNT = 16;
const MOST_BYTES: u32 = Histograms.MostBuckets * BUCKET;
const SLOT_BITS = ctz<u32>(Histograms.SlotBytes >> 1);
/** No values fill too many buckets at this shift. */
const WIDEST: u32 = 64 - ctz<u32>(Histograms.MostBuckets);

/**
 * Adds some values to the histogram of `size` bytes at `target`. `slots` is a hash table of u16, each of which is 0 or a
 * bucket's number from 1. Returns the new size, which is past MOST_BYTES if they have no room.
 */
// @inline
function addToBucket(target: usize, size: u32, slots: usize, shift: i64, least: i64, greatest: i64, count: i64): u32 {
  let slot = u32((u64(least >> shift) * 0x9e3779b97f4a7c15) >> u64(64 - SLOT_BITS)) << 1;
  for (; load<u16>(slots + slot) !== 0; slot = (slot + 2) & (Histograms.SlotBytes - 1)) {
    const bucket = target + (u32(load<u16>(slots + slot)) - 1) * BUCKET;
    if ((load<i64>(bucket) ^ least) >> shift !== 0) continue;
    store<i64>(bucket, min(load<i64>(bucket), least));
    store<i64>(bucket, max(load<i64>(bucket, GREATEST), greatest), GREATEST);
    store<i64>(bucket, load<i64>(bucket, COUNT) + count, COUNT);
    return size;
  }
  if (size < MOST_BYTES) {
    store<u16>(slots + slot, size / BUCKET + 1);
    store<i64>(target + size, least);
    store<i64>(target + size, greatest, GREATEST);
    store<i64>(target + size, count, COUNT);
  }
  return size + BUCKET;
}

/** Writes the histogram of some values and buckets at one shift. Returns its size as `addToBucket` does. */
function fillBuckets(
  target: usize,
  slots: usize,
  shift: u32,
  values: usize,
  valuesEnd: usize,
  buckets: usize,
  bucketsEnd: usize,
): u32 {
  fill(slots, 0, Histograms.SlotBytes);
  let size: u32 = 0;
  for (let at = buckets; at < bucketsEnd && size <= MOST_BYTES; at += BUCKET)
    size = addToBucket(target, size, slots, shift, load<i64>(at), load<i64>(at, GREATEST), load<i64>(at, COUNT));
  for (let at = values; at < valuesEnd && size <= MOST_BYTES; at += 8)
    size = addToBucket(target, size, slots, shift, load<i64>(at), load<i64>(at), 1);
  return size;
}

/** As `fillBuckets`, at the least shift that splits none of the buckets and leaves few enough. */
function makeHistogram(
  target: usize,
  slots: usize,
  values: usize,
  valuesEnd: usize,
  buckets: usize,
  bucketsEnd: usize,
): u32 {
  let differing: u64 = 0;
  for (let at = buckets; at < bucketsEnd; at += BUCKET) differing |= load<u64>(at) ^ load<u64>(at, GREATEST);
  let low = 64 - u32(clz(differing));
  let high = WIDEST;
  let shift = low;
  let size: u32;
  // A binary search, after some tries of the least shifts: an earlier histogram seldom has to widen much.
  for (let tries = differing === 0 ? 0 : 2; ; tries--) {
    size = fillBuckets(target, slots, shift, values, valuesEnd, buckets, bucketsEnd);
    if (size > MOST_BYTES) low = shift + 1;
    else if (shift === low) break;
    else high = shift;
    shift = tries > 0 ? low : (low + high) >> 1;
  }
  return size;
}

/** Whether a group that has so many values, and so many words of buckets, is to have only buckets. */
// @inline
function isLarge(values: u32, words: u32): bool {
  return words > 0 || values > u32(Histograms.MostValues);
}

/** The most i64 that `makeHistograms` writes. */
export function measureHistograms(valueOffsets: usize, bucketOffsets: usize, count: u32): u32 {
  let total: u32 = 0;
  for (let group: u32 = 0; group < count; group++) {
    const values = lengthAt(valueOffsets, group);
    const words = lengthAt(bucketOffsets, group);
    if (isLarge(values, words)) total += min<u32>(MOST_BYTES >> 3, words + 3 * values);
  }
  return total;
}

/**
 * Writes a list of buckets for each group: one histogram of its values and its buckets if it is large, and otherwise
 * none. The lists of values start at 0, and those of the large groups are emptied in place.
 */
export function makeHistograms(
  target: usize,
  targetOffsets: usize,
  slots: usize,
  values: usize,
  valueOffsets: usize,
  buckets: usize,
  bucketOffsets: usize,
  count: u32,
): void {
  let words: u32 = 0;
  let kept = values;
  let start = values;
  setU32(targetOffsets, 0, 0);
  for (let group: u32 = 0; group < count; group++) {
    const end = values + (u32At(valueOffsets, group + 1) << 3);
    if (isLarge(u32(end - start) >> 3, lengthAt(bucketOffsets, group))) {
      const first = buckets + (u32At(bucketOffsets, group) << 3);
      const last = buckets + (u32At(bucketOffsets, group + 1) << 3);
      words += makeHistogram(target + (words << 3), slots, start, end, first, last) >> 3;
    } else if (kept === start) kept = end;
    else for (; start < end; start += 8, kept += 8) store<i64>(kept, load<i64>(start));
    start = end;
    setU32(valueOffsets, group + 1, u32(kept - values) >> 3);
    setU32(targetOffsets, group + 1, words);
  }
}

/** The value that would have this rank if those of each bucket were evenly spaced. */
function estimateAtRank(start: usize, end: usize, rank: i64): i64 {
  // The wanted bucket's least value lies from `low` to `high`. Each round halves that, and then shrinks it to a bucket's.
  let low = i64.MIN_VALUE;
  let high = i64.MAX_VALUE;
  while (low < high) {
    const middle = low + i64(u64(high - low) >> 1);
    let upToMiddle: i64 = 0;
    let before = low;
    let after = high;
    for (let at = start; at < end; at += BUCKET) {
      const least = load<i64>(at);
      upToMiddle += select<i64>(load<i64>(at, COUNT), 0, least <= middle);
      before = max(before, select<i64>(least, before, least <= middle));
      after = min(after, select<i64>(after, least, least <= middle));
    }
    if (rank < upToMiddle) high = before;
    else low = after;
  }
  let bucket = start;
  for (let at = start; at < end; at += BUCKET) {
    if (load<i64>(at) < low) rank -= load<i64>(at, COUNT);
    else if (load<i64>(at) === low) bucket = at;
  }
  const width = load<i64>(bucket, GREATEST) - low;
  return rank === 0 ? low : low + i64(nearest(f64(width) * (f64(rank) / f64(load<i64>(bucket, COUNT) - 1))));
}

/**
 * Finds the two i64 between which a quantile of each group lies, and as an f64 how far it is from the lower to the
 * upper. `placeQuantiles` must have reordered the values.
 */
export function locateInHistograms(
  lower: usize,
  upper: usize,
  weights: usize,
  fraction: f64,
  values: usize,
  valueOffsets: usize,
  buckets: usize,
  bucketOffsets: usize,
  count: u32,
): void {
  for (let group: u32 = 0; group < count; group++) {
    const own = values + (u32At(valueOffsets, group) << 3);
    const start = buckets + (u32At(bucketOffsets, group) << 3);
    const end = buckets + (u32At(bucketOffsets, group + 1) << 3);
    let size = i64(lengthAt(valueOffsets, group));
    for (let at = start; at < end; at += BUCKET) size += load<i64>(at, COUNT);
    const place = f64(max<i64>(size - 1, 0)) * fraction;
    let low: i64 = 0;
    let high: i64 = 0;
    if (start < end) {
      low = estimateAtRank(start, end, i64(floor(place)));
      high = estimateAtRank(start, end, i64(ceil(place)));
    } else if (size > 0) {
      low = load<i64>(own + (u32(floor(place)) << 3));
      high = load<i64>(own + (u32(ceil(place)) << 3));
    }
    store<i64>(lower + (group << 3), low);
    store<i64>(upper + (group << 3), high);
    store<f64>(weights + (group << 3), place - floor(place));
  }
}
