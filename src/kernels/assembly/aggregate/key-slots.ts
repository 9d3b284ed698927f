// A key table is a power of two of u32 slots, in buckets of four that are probed linearly and compared as one vector.
// `mask` is one less than their number. A hash is shifted left by two, since the keys of one partition share its top bits.
// Its bits within the mask then choose the bucket, and the others are a tag:
//
//   | the tag | the key's id + 1, within the mask |    A free slot is 0.
import { StorageType } from '../../codes';
import { getBit, isValid } from '../shared/inline/bits';
import { indexAt, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { equalAt } from '../shared/inline/order';

/** What this many rows need is fetched before any of them is branched on, so that their cache misses overlap. */
const STEP: u32 = 256;
/** Stored byte strings of more than this size do not stay in the second-level cache. */
const CACHED_BYTES: u32 = 0x80000;
/** Keeps the loads that only fetch from being optimised away. */
let fetched: u32 = 0;

// @inline
function bucketOf(slots: usize, mask: u32, cursor: u32): usize {
  return slots + ((cursor & mask & ~3) << 2);
}

/** A bit for each slot of a bucket that is free. */
// @inline
function freeSlots(bucket: v128): u32 {
  return i32x4.bitmask(i32x4.eq(bucket, i32x4.splat(0)));
}

/** A bit for each slot of a bucket that has a hash's tag. A free slot has the tag 0. */
// @inline
function taggedSlots(bucket: v128, tags: v128, hash: u32): u32 {
  return freeSlots(v128.and(v128.xor(bucket, i32x4.splat(hash)), tags));
}

/** The first slot from `cursor` on that is free or has a hash's tag. */
// @inline
function nextSlot(slots: usize, mask: u32, tags: v128, hash: u32, cursor: u32): usize {
  let bucket = bucketOf(slots, mask, cursor);
  let found = (freeSlots(v128.load(bucket)) | taggedSlots(v128.load(bucket), tags, hash)) & (15 << (cursor & 3));
  while (found === 0) {
    cursor += 4;
    bucket = bucketOf(slots, mask, cursor);
    found = freeSlots(v128.load(bucket)) | taggedSlots(v128.load(bucket), tags, hash);
  }
  return bucket + (ctz(found) << 2);
}

/** The lesser of each pair of neighbouring words, of one vector and then of another. */
// @inline
function leastOfPairs(left: v128, right: v128): v128 {
  return i32x4.min_u(v128.shuffle<u32>(left, right, 0, 2, 4, 6), v128.shuffle<u32>(left, right, 1, 3, 5, 7));
}

/**
 * Looks for up to 64 rows in their own buckets, four at a time and without a branch, so that their cache misses overlap.
 * Gives a bit for each row that it finds. A slot with the row's tag is the least of its bucket once that tag is cleared.
 */
function probeBuckets(slots: usize, mask: u32, hashes: usize, ids: usize, count: u32): u64 {
  const masks = i32x4.splat(mask);
  const buckets = i32x4.splat(mask & ~3);
  const base = i32x4.splat(i32(slots));
  let found: u64 = 0;
  for (let row: u32 = 0; row < count; row += 4) {
    const own = i32x4.shl(v128.load(hashes + (row << 2)), 2);
    const tags = v128.andnot(own, masks);
    const at = i32x4.add(base, i32x4.shl(v128.and(own, buckets), 2));
    const first = v128.xor(v128.load(i32x4.extract_lane(at, 0)), v128.shuffle<u32>(tags, tags, 0, 0, 0, 0));
    const second = v128.xor(v128.load(i32x4.extract_lane(at, 1)), v128.shuffle<u32>(tags, tags, 1, 1, 1, 1));
    const third = v128.xor(v128.load(i32x4.extract_lane(at, 2)), v128.shuffle<u32>(tags, tags, 2, 2, 2, 2));
    const fourth = v128.xor(v128.load(i32x4.extract_lane(at, 3)), v128.shuffle<u32>(tags, tags, 3, 3, 3, 3));
    const least = i32x4.add(leastOfPairs(leastOfPairs(first, second), leastOfPairs(third, fourth)), i32x4.splat(-1));
    v128.store(ids + (row << 2), least);
    found |= u64(i32x4.bitmask(i32x4.le_u(least, buckets))) << u64(row);
  }
  return found;
}

/**
 * Finds for each row the first slot that has its tag, and notes that slot's id in `ids`. Those rows are listed in
 * `found`, to have their keys compared, and their number is returned.
 *
 * A row that reaches a free slot takes it with the next id from `size` on, and is listed in `added`. Without `added`
 * the table is only read, and the row's id is -1.
 *
 * `rows` is 0 for all rows. Otherwise it lists rows whose keys proved unequal, and each goes on after the id that it has.
 */
export function probeSlots(
  slots: usize,
  mask: u32,
  size: u32,
  hashes: usize,
  ids: usize,
  found: usize,
  added: usize,
  rows: usize,
  count: u32,
): u32 {
  const tags = i32x4.splat(~mask);
  const start = found;
  for (let first: u32 = 0; first < count; first += 64) {
    const length = min<u32>(64, count - first);
    const all = u64.MAX_VALUE >> u64(64 - length);
    let hits = rows === 0 ? probeBuckets(slots, mask, hashes + (first << 2), ids + (first << 2), length) & all : 0;
    for (let left = all & ~hits; left !== 0; left &= left - 1) {
      const row = indexAt(rows, first + u32(ctz(left)));
      const hash = u32At(hashes, row) << 2;
      let cursor = hash;
      if (rows !== 0) while ((u32At(slots, cursor++ & mask) & mask) !== u32At(ids, row) + 1);
      const slot = nextSlot(slots, mask, tags, hash, cursor);
      const entry = load<u32>(slot) & mask;
      if (entry !== 0 || added === 0) {
        setU32(ids, row, entry - 1);
        store<u32>(found, row);
        found += u32(entry !== 0) << 2;
      } else {
        setU32(ids, row, size);
        store<u32>(slot, (hash & ~mask) | ++size);
        store<u32>(added, row);
        added += 4;
      }
    }
    for (; hits !== 0; hits &= hits - 1, found += 4) store<u32>(found, first + u32(ctz(hits)));
  }
  return u32(found - start) >> 2;
}

/** There is no prefetch instruction, but loads that nothing branches on overlap their cache misses just as well. */
function fetchBuckets(slots: usize, mask: u32, hashes: usize, first: u32, end: u32): void {
  let sum = fetched;
  for (let row = first; row < end; row++) sum += u32At(slots, (u32At(hashes, row) << 2) & mask);
  fetched = sum;
}

/** Enters the ids below `count` into an empty table, given the hash of each. */
export function fillSlots(slots: usize, mask: u32, hashes: usize, count: u32): void {
  for (let first: u32 = 0; first < count; first += STEP) {
    const end = min(first + STEP, count);
    fetchBuckets(slots, mask, hashes, first, end);
    for (let id = first; id < end; id++) {
      const hash = u32At(hashes, id) << 2;
      let cursor = hash;
      let free = freeSlots(v128.load(bucketOf(slots, mask, cursor)));
      for (; free === 0; free = freeSlots(v128.load(bucketOf(slots, mask, cursor)))) cursor += 4;
      setU32(bucketOf(slots, mask, cursor), ctz(free), (hash & ~mask) | (id + 1));
    }
  }
}

/** A bit for each of 32 bytes that differs. */
// @inline
function differingBytes(left: usize, right: usize): u32 {
  const low = i8x16.bitmask(i8x16.eq(v128.load(left), v128.load(right)));
  return ~(low | (i8x16.bitmask(i8x16.eq(v128.load(left, 16), v128.load(right, 16))) << 16));
}

// @inline
function sameString(values: usize, offsets: usize, row: u32, keys: usize, keyOffsets: usize, id: u32): bool {
  const left = values + u32At(offsets, row);
  const right = keys + u32At(keyOffsets, id);
  const length = lengthAt(offsets, row);
  let same = length === lengthAt(keyOffsets, id);
  for (let at: u32 = 0; same; at += 32) {
    const equalBytes = ctz(differingBytes(left + at, right + at));
    if (equalBytes >= length - at) break;
    same = equalBytes === 32;
  }
  return same;
}

// @inline
function sameKey(
  storage: StorageType,
  values: usize,
  offsets: usize,
  row: u32,
  keys: usize,
  keyOffsets: usize,
  id: u32,
): bool {
  if (storage === StorageType.I32) return equalAt<i32>(values + (row << 2), keys + (id << 2));
  if (storage === StorageType.I64) return equalAt<i64>(values + (row << 3), keys + (id << 3));
  if (storage === StorageType.F64) return equalAt<f64>(values + (row << 3), keys + (id << 3));
  if (storage === StorageType.I128) return equalAt<v128>(values + (row << 4), keys + (id << 4));
  if (storage === StorageType.Bit) return getBit(values, row) === getBit(keys, id);
  return sameString(values, offsets, row, keys, keyOffsets, id);
}

/** Fetches both ends of the stored byte strings of some rows. */
function fetchStrings(keys: usize, keyOffsets: usize, ids: usize, rows: usize, first: u32, end: u32): void {
  let sum = fetched;
  for (let index = first; index < end; index++) sum += u32At(keyOffsets, u32At(ids, u32At(rows, index)));
  for (let index = first; index < end; index++) {
    const id = u32At(ids, u32At(rows, index));
    sum += u32(load<u8>(keys + u32At(keyOffsets, id))) + u32(load<u8>(keys + u32At(keyOffsets, id + 1)));
  }
  fetched = sum;
}

/** The place of the first of `rows` from `index` on that differs from its stored key, or else `end`. Neither has nulls. */
// @inline
function skipEqual(
  storage: StorageType,
  values: usize,
  offsets: usize,
  codes: usize,
  keys: usize,
  keyOffsets: usize,
  ids: usize,
  rows: usize,
  index: u32,
  end: u32,
): u32 {
  for (; index < end; index++) {
    const row = u32At(rows, index);
    if (!sameKey(storage, values, offsets, indexAt(codes, row), keys, keyOffsets, u32At(ids, row))) break;
  }
  return index;
}

/**
 * Compares each of `rows` with the stored key that `ids` gives for it; null equals null. Rows that are equal stay
 * listed, in any order, and their number is returned. The others are listed in `unequal`. `codes` is 0 without a
 * dictionary, and `size` is the number of stored keys.
 */
export function matchKeys(
  storage: StorageType,
  values: usize,
  offsets: usize,
  codes: usize,
  validity: usize,
  keys: usize,
  keyOffsets: usize,
  keyValidity: usize,
  size: u32,
  ids: usize,
  unequal: usize,
  rows: usize,
  count: u32,
): u32 {
  const fetches = storage === StorageType.Bytes && u32At(keyOffsets, size) > CACHED_BYTES;
  let end: u32 = 0;
  for (let index: u32 = 0; index < count; ) {
    if (index >= end) {
      end = fetches ? min(index + STEP / 2, count) : count;
      if (fetches) fetchStrings(keys, keyOffsets, ids, rows, index, end);
    }
    end = min(end, count);
    // Keys with one tag are nearly always equal, so a loop that only checks gets through most rows.
    if ((validity | keyValidity) === 0) {
      if (storage === StorageType.I32) index = skipEqual(StorageType.I32, values, 0, 0, keys, 0, ids, rows, index, end);
      else if (storage === StorageType.I64)
        index = skipEqual(StorageType.I64, values, 0, 0, keys, 0, ids, rows, index, end);
      else if (storage === StorageType.Bytes)
        index = skipEqual(StorageType.Bytes, values, offsets, codes, keys, keyOffsets, ids, rows, index, end);
    }
    for (; index < end; index++) {
      const row = u32At(rows, index);
      const id = u32At(ids, row);
      const valid = isValid(validity, row);
      if (valid !== isValid(keyValidity, id)) break;
      if (valid && !sameKey(storage, values, offsets, indexAt(codes, row), keys, keyOffsets, id)) break;
    }
    if (index === end) continue;
    store<u32>(unequal, u32At(rows, index));
    unequal += 4;
    setU32(rows, index, u32At(rows, --count));
  }
  return count;
}
