// A table of short strings is a power of two of buckets, probed linearly, and `mask` is one less than their number. A
// bucket is one line of the cache, and holds four entries:
//
//   | the string, padded with zeros: 12 bytes | its length: 4 bits | its id + 1: 28 bits |
//
// It has the first u32 of all four, then the second, and so on. So all four are compared at once, without a branch.
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';

const LONGEST: u32 = 12;
/** 12 bytes of ones and 16 of zeros, in which the mask for a string is found. */
const MASKS = memory.data<i32>([-1, -1, -1, 0, 0, 0, 0]);

/** Writes a string's entry without an id, and returns its hash. One that is too long gets a length that no entry has. */
// @inline
function writeEntry(entry: usize, data: usize, offsets: usize, row: u32): u32 {
  const length = min(lengthAt(offsets, row), LONGEST + 1);
  const inside = MASKS + LONGEST - min(length, LONGEST);
  const start = data + u32At(offsets, row);
  const lower = load<u64>(start) & load<u64>(inside);
  const upper = u64(load<u32>(start, 8) & load<u32>(inside, 8)) | (u64(length) << 32);
  store<u64>(entry, lower);
  store<u64>(entry, upper, 8);
  const mixed = (lower * 0x9e3779b97f4a7c15) ^ upper;
  return u32(((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15) >> 32);
}

/** A bit for each entry of a bucket that has the string of `entry`. A free one has the empty string. */
// @inline
function matchesIn(bucket: usize, entry: usize): u32 {
  let differences = i32x4.shl(v128.xor(v128.load(bucket, 48), v128.load32_splat(entry, 12)), 28);
  differences = v128.or(differences, v128.xor(v128.load(bucket), v128.load32_splat(entry)));
  differences = v128.or(differences, v128.xor(v128.load(bucket, 16), v128.load32_splat(entry, 4)));
  differences = v128.or(differences, v128.xor(v128.load(bucket, 32), v128.load32_splat(entry, 8)));
  return i32x4.bitmask(i32x4.eq(differences, i32x4.splat(0)));
}

/** The address of the entry that has a string, or else of the free one where it belongs. */
function probe(buckets: usize, mask: u32, cursor: u32, entry: usize): usize {
  while (true) {
    const bucket = buckets + ((cursor++ & mask) << 6);
    const found = matchesIn(bucket, entry) | i32x4.bitmask(i32x4.eq(v128.load(bucket, 48), i32x4.splat(0)));
    if (found !== 0) return bucket + (ctz(found) << 2);
  }
}

function writeEntries(entries: usize, hashes: usize, data: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) setU32(hashes, row, writeEntry(entries + (row << 4), data, offsets, row));
}

/** Looks for up to 64 entries in their own buckets, and gives a bit for each that it does not find. */
function probeOwnBuckets(ids: usize, buckets: usize, mask: u32, entries: usize, hashes: usize, count: u32): u64 {
  let others: u64 = 0;
  for (let row = count; row-- > 0; ) {
    const bucket = buckets + ((u32At(hashes, row) & mask) << 6);
    const matches = matchesIn(bucket, entries + (row << 4));
    const id = ((load<u32>(bucket + ((ctz(matches) & 3) << 2), 48) >> 4) & (i32(0 - matches) >> 31)) - 1;
    setU32(ids, row, id);
    others = (others << 1) | u64(id >> 31);
  }
  return others;
}

/**
 * Writes the id of each string. Those that the table lacks are listed in `missing`, and their number is returned.
 * `scratch` takes 20 bytes for each of 64 rows.
 */
export function findShortStrings(
  ids: usize,
  missing: usize,
  scratch: usize,
  buckets: usize,
  mask: u32,
  data: usize,
  offsets: usize,
  count: u32,
): u32 {
  const hashes = scratch + 64 * 16;
  let misses: u32 = 0;
  for (let first: u32 = 0; first < count; first += 64) {
    const length = min<u32>(64, count - first);
    writeEntries(scratch, hashes, data, offsets + (first << 2), length);
    let rest = probeOwnBuckets(ids + (first << 2), buckets, mask, scratch, hashes, length);
    for (; rest !== 0; rest &= rest - 1) {
      const row = u32(ctz(rest));
      const id = load<u32>(probe(buckets, mask, u32At(hashes, row), scratch + (row << 4)), 48) >> 4;
      setU32(ids, first + row, id - 1);
      if (id === 0) setU32(missing, misses++, first + row);
    }
  }
  return misses;
}

/** Enters those of some strings that are short enough, each with its id. `scratch` takes an entry. */
export function addShortStrings(
  scratch: usize,
  buckets: usize,
  mask: u32,
  ids: usize,
  data: usize,
  offsets: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    if (lengthAt(offsets, row) > LONGEST) continue;
    const entry = probe(buckets, mask, writeEntry(scratch, data, offsets, row), scratch);
    for (let word: u32 = 0; word < 3; word++) store<u32>(entry + (word << 4), u32At(scratch, word));
    store<u32>(entry, ((u32At(ids, row) + 1) << 4) | lengthAt(offsets, row), 48);
  }
}
