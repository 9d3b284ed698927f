// A table of short strings is a power of two of 16-byte slots, probed linearly. A slot holds its string, so finding one
// touches one line of the cache:  | the string, padded with zeros: 12 bytes | its length: 4 bits | its id + 1: 28 bits |
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';

const LONGEST: u32 = 12;
/** The slots of this many rows are fetched before any of them is compared. */
const FETCHED: u32 = 128;
/** Keeps the loads that fetch slots from being optimised away. */
let fetched: u32 = 0;

/** A string's slot without an id. One that is too long gets a length that no slot has. */
// @inline
function slotFor(data: usize, offsets: usize, row: u32): v128 {
  const length = min(lengthAt(offsets, row), LONGEST + 1);
  const inside = i8x16.lt_s(i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), i8x16.splat(i8(length)));
  return i32x4.replace_lane(v128.and(v128.load(data + u32At(offsets, row)), inside), 3, length);
}

// @inline
function hashOf(slot: v128): u32 {
  const mixed = (u64(i64x2.extract_lane(slot, 0)) * 0x9e3779b97f4a7c15) ^ u64(i64x2.extract_lane(slot, 1));
  return u32(((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15) >> 32);
}

/** The slot that has a string, or else the free one where it belongs. */
// @inline
function probe(slots: usize, mask: u32, cursor: u32, wanted: v128): usize {
  let slot = slots + ((cursor & mask) << 4);
  while (v128.any_true(v128.and(v128.xor(v128.load(slot), wanted), i32x4(-1, -1, -1, 15))) && load<u32>(slot, 12) !== 0)
    slot = slots + ((++cursor & mask) << 4);
  return slot;
}

/** Writes the id of each string. Those that the table lacks are listed in `missing`, and their number is returned. */
export function findShortStrings(
  ids: usize,
  missing: usize,
  slots: usize,
  mask: u32,
  data: usize,
  offsets: usize,
  count: u32,
): u32 {
  let misses: u32 = 0;
  let sum = fetched;
  for (let first: u32 = 0; first < count; first += FETCHED) {
    const end = min(first + FETCHED, count);
    for (let row = first; row < end; row++) setU32(ids, row, hashOf(slotFor(data, offsets, row)) & mask);
    for (let row = first; row < end; row++) sum += load<u32>(slots + (u32At(ids, row) << 4));
    for (let row = first; row < end; row++) {
      const entry = load<u32>(probe(slots, mask, u32At(ids, row), slotFor(data, offsets, row)), 12) >> 4;
      setU32(ids, row, entry - 1);
      if (entry === 0) setU32(missing, misses++, row);
    }
  }
  fetched = sum;
  return misses;
}

/** Enters those of some strings that are short enough, each with its id. */
export function addShortStrings(slots: usize, mask: u32, ids: usize, data: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const length = lengthAt(offsets, row);
    if (length > LONGEST) continue;
    const wanted = slotFor(data, offsets, row);
    const filled = i32x4.replace_lane(wanted, 3, ((u32At(ids, row) + 1) << 4) | length);
    v128.store(probe(slots, mask, hashOf(wanted), wanted), filled);
  }
}
