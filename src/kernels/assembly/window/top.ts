// The least keys of each group so far, as a binary heap with the greatest of them at its root:
//
//   | entries: u32 | unused | up to `most` entries, each the first `width` bytes of a key, as u64 in the same order |
//
// Keys that differ only after those bytes count as ties, which can only keep more rows.
import { putBit } from '../shared/inline/bits';
import { lengthAt, u32At } from '../shared/inline/bytes';
import { keyWord } from '../shared/inline/key-words';

const HEADER: u32 = 8;

// @inline
function wordOfKey(key: usize, length: u32, at: u32): u64 {
  return keyWord(key + at, length - at);
}

// @inline
function orderKey(key: usize, length: u32, entry: usize, width: u32): i32 {
  let order = 0;
  for (let at: u32 = 0; at < width && order === 0; at += 8) {
    const word = wordOfKey(key, length, at);
    order = i32(word > load<u64>(entry + at)) - i32(word < load<u64>(entry + at));
  }
  return order;
}

// @inline
function isBelow(left: usize, right: usize, width: u32): bool {
  let at: u32 = 0;
  while (at + 8 < width && load<u64>(left + at) === load<u64>(right + at)) at += 8;
  return load<u64>(left + at) < load<u64>(right + at);
}

// @inline
function moveEntry(entries: usize, to: u32, from: u32, width: u32): u32 {
  for (let at: u32 = 0; at < width; at += 8)
    store<u64>(entries + to * width + at, load<u64>(entries + from * width + at));
  return from;
}

function contains(heap: usize, width: u32, key: usize, length: u32): bool {
  for (let index: u32 = 0; index < load<u32>(heap); index++) {
    if (orderKey(key, length, heap + HEADER + index * width, width) === 0) return true;
  }
  return false;
}

/** Adds a key to a heap, in the place of its root if it is full. */
// @inline
function insert(heap: usize, most: u32, width: u32, key: usize, length: u32): void {
  const entries = heap + HEADER;
  const size = load<u32>(heap);
  let hole: u32 = 0;
  if (size < most) {
    store<u32>(heap, size + 1);
    for (hole = size; hole > 0 && orderKey(key, length, entries + ((hole - 1) >> 1) * width, width) > 0; ) {
      hole = moveEntry(entries, hole, (hole - 1) >> 1, width);
    }
  } else {
    for (let child: u32 = 1; child < size; child = 2 * hole + 1) {
      if (child + 1 < size && isBelow(entries + child * width, entries + (child + 1) * width, width)) child++;
      if (orderKey(key, length, entries + child * width, width) >= 0) break;
      hole = moveEntry(entries, hole, child, width);
    }
  }
  for (let at: u32 = 0; at < width; at += 8) store<u64>(entries + hole * width + at, wordOfKey(key, length, at));
}

/**
 * A bit for each of up to 32 rows from `first` on that does not lose by its first word, as most do. A loop that does
 * nothing else overlaps its cache misses.
 */
function hopefulRows(
  heaps: usize,
  most: u32,
  width: u32,
  groups: usize,
  keys: usize,
  offsets: usize,
  first: u32,
  count: u32,
): u32 {
  let hopeful: u32 = 0;
  for (let row = first; row < min(count, first + 32); row++) {
    const heap = heaps + u32At(groups, row) * (HEADER + most * width);
    const word = keyWord(keys + u32At(offsets, row), lengthAt(offsets, row));
    hopeful |= (u32(load<u32>(heap) < most) | u32(word <= load<u64>(heap, HEADER))) << (row - first);
  }
  return hopeful;
}

/**
 * Puts each key into its group's heap if it belongs there, and sets a bit for those that were not beyond the root of a
 * full one. With `distinct`, a heap holds no key twice.
 */
export function offerKeys(
  bits: usize,
  heaps: usize,
  most: u32,
  width: u32,
  distinct: bool,
  groups: usize,
  keys: usize,
  offsets: usize,
  count: u32,
): void {
  for (let first: u32 = 0; first < count; first += 32) {
    let hopeful = hopefulRows(heaps, most, width, groups, keys, offsets, first, count);
    store<u32>(bits + (first >> 3), hopeful);
    for (; hopeful !== 0; hopeful &= hopeful - 1) {
      const row = first + ctz(hopeful);
      const heap = heaps + u32At(groups, row) * (HEADER + most * width);
      const key = keys + u32At(offsets, row);
      const length = lengthAt(offsets, row);
      const order = load<u32>(heap) < most ? -1 : orderKey(key, length, heap + HEADER, width);
      putBit(bits, row, order <= 0);
      if (order < 0 && !(distinct && contains(heap, width, key, length))) insert(heap, most, width, key, length);
    }
  }
}

/** Of keys that have been offered, sets a bit for those that are not beyond their heap's root. */
export function markLeadingKeys(
  bits: usize,
  heaps: usize,
  most: u32,
  width: u32,
  groups: usize,
  keys: usize,
  offsets: usize,
  count: u32,
): void {
  for (let first: u32 = 0; first < count; first += 32) {
    let hopeful = hopefulRows(heaps, most, width, groups, keys, offsets, first, count);
    store<u32>(bits + (first >> 3), hopeful);
    for (; hopeful !== 0; hopeful &= hopeful - 1) {
      const row = first + ctz(hopeful);
      const root = heaps + u32At(groups, row) * (HEADER + most * width) + HEADER;
      putBit(bits, row, orderKey(keys + u32At(offsets, row), lengthAt(offsets, row), root, width) <= 0);
    }
  }
}
