// A range index lists the build rows key by key, and those of each key in the order of one value. A probe row's limits
// on that value cut a range out of the list. Values are i64 words that are ordered as the values are.
//
// A limit on a second value is served by a Fenwick tree of maxima over the list. The node at position `p`, counted from
// 1, covers the `p & -p` positions that end with it:
//
//   node:  | word: i64 | the greatest word that it covers: i64 | the greatest word of its key up to here: i64 |
import { getBit } from '../shared/inline/bits';
import { orderRows, setU32, u32At } from '../shared/inline/bytes';
import { canonicalBits } from '../shared/inline/order';
import { rowAt, setRow } from '../shared/inline/rows';

const NODE: u32 = 24;

export function floatsToWords(target: usize, values: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const bits = i64(canonicalBits(load<f64>(values + (row << 3))));
    setRow(target, row, bits ^ ((bits >> 63) & i64.MAX_VALUE));
  }
}

/** Gives byte strings words by their place among `size` others, which `order` lists as they sort. */
export function stringsToWords(
  target: usize,
  values: usize,
  offsets: usize,
  others: usize,
  otherOffsets: usize,
  order: usize,
  size: u32,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    let low: u32 = 0;
    let equal = false;
    for (let high = size; low < high; ) {
      const middle = (low + high) >> 1;
      const sign = orderRows(others, otherOffsets, u32At(order, middle), values, offsets, row);
      if (sign === 0) equal = true;
      if (sign < 0) low = middle + 1;
      else high = middle;
    }
    setRow(target, row, 2 * i64(low) + i64(equal));
  }
}

/**
 * Replaces each head in `ends` with the end of its key's rows in the list, and writes their start. `keyEnds` has the
 * end for each head. The head 0 has no rows.
 */
export function findKeyRanges(starts: usize, ends: usize, keyEnds: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const head = u32At(ends, row);
    setU32(starts, row, u32At(keyEnds, head - u32(head !== 0)));
    setU32(ends, row, u32At(keyEnds, head));
  }
}

// @inline
function searchOne(words: usize, start: u32, size: u32, limit: i64): u32 {
  if (size === 0) return start;
  for (; size > 1; size -= size >> 1) start += (size >> 1) & -u32(rowAt(words, start + (size >> 1)) <= limit);
  return start + u32(rowAt(words, start) <= limit);
}

/** Finds the first position of each range whose word is above the row's limit, or with `orEqual`, not below it. */
export function searchRanges(
  target: usize,
  starts: usize,
  ends: usize,
  words: usize,
  limits: usize,
  orEqual: bool,
  count: u32,
): void {
  const less = i64(orEqual);
  let row: u32 = 0;
  // Each step of a search waits for the last, so four searches of one range go side by side.
  for (; row + 4 <= count; row += 4) {
    const start = u32At(starts, row);
    const end = u32At(ends, row);
    const at = row << 2;
    const others = v128.or(
      v128.xor(v128.load(starts + at), i32x4.splat(start)),
      v128.xor(v128.load(ends + at), i32x4.splat(end)),
    );
    const least = min(
      min(rowAt(limits, row), rowAt(limits, row + 1)),
      min(rowAt(limits, row + 2), rowAt(limits, row + 3)),
    );
    if (v128.any_true(others) || start === end || least === i64.MIN_VALUE) {
      searchEach(target, starts, ends, words, limits, less, row, row + 4);
      continue;
    }
    const limitA = rowAt(limits, row) - less;
    const limitB = rowAt(limits, row + 1) - less;
    const limitC = rowAt(limits, row + 2) - less;
    const limitD = rowAt(limits, row + 3) - less;
    let a = start;
    let b = start;
    let c = start;
    let d = start;
    for (let size = end - start; size > 1; size -= size >> 1) {
      const half = size >> 1;
      a += half & -u32(rowAt(words, a + half) <= limitA);
      b += half & -u32(rowAt(words, b + half) <= limitB);
      c += half & -u32(rowAt(words, c + half) <= limitC);
      d += half & -u32(rowAt(words, d + half) <= limitD);
    }
    store<u32>(target + at, a + u32(rowAt(words, a) <= limitA));
    store<u32>(target + at, b + u32(rowAt(words, b) <= limitB), 4);
    store<u32>(target + at, c + u32(rowAt(words, c) <= limitC), 8);
    store<u32>(target + at, d + u32(rowAt(words, d) <= limitD), 12);
  }
  searchEach(target, starts, ends, words, limits, less, row, count);
}

function searchEach(
  target: usize,
  starts: usize,
  ends: usize,
  words: usize,
  limits: usize,
  less: i64,
  row: u32,
  end: u32,
): void {
  for (; row < end; row++) {
    const start = u32At(starts, row);
    const limit = rowAt(limits, row);
    const size = limit - less > limit ? 0 : u32At(ends, row) - start;
    setU32(target, row, searchOne(words, start, size, limit - less));
  }
}

// @inline
function nodeAt(tree: usize, position: u32): usize {
  return tree + (position - 1) * NODE;
}

function greatestCovered(tree: usize, position: u32): i64 {
  let greatest = load<i64>(nodeAt(tree, position));
  for (let step: u32 = 1; (position & step) === 0; step <<= 1)
    greatest = max(greatest, load<i64>(nodeAt(tree, position - step), 8));
  return greatest;
}

/**
 * Makes the nodes after position `start`, up to `end`. `words` and `heads` go by the rows that `order` lists. With
 * `reversed`, the tree has the words in the opposite order.
 */
export function makeRangeTree(
  tree: usize,
  order: usize,
  words: usize,
  heads: usize,
  reversed: bool,
  start: u32,
  end: u32,
): void {
  for (let position = start + 1; position <= end; position++) {
    const node = nodeAt(tree, position);
    const row = u32At(order, position - 1);
    const word = rowAt(words, row) ^ -i64(reversed);
    const goesOn = position > 1 && u32At(heads, u32At(order, position - 2)) === u32At(heads, row);
    store<i64>(node, word);
    store<i64>(node, greatestCovered(tree, position), 8);
    store<i64>(node, goesOn ? max(word, load<i64>(node - NODE, 16)) : word, 16);
  }
}

/** Maxima only fall, so a thread that reads an old one does more work and finds the same rows. */
function removeNode(tree: usize, size: u32, position: u32): void {
  store<i64>(nodeAt(tree, position), i64.MIN_VALUE);
  for (; position <= size; position += position & -position) {
    const greatest = greatestCovered(tree, position);
    if (greatest === load<i64>(nodeAt(tree, position), 8)) return;
    store<i64>(nodeAt(tree, position), greatest, 8);
  }
}

/**
 * As `nextPairs`, for the positions of each row's range, which shrinks from its end. With a `tree`, it lists only those
 * whose word reaches the row's limit, or passes it if `strict`. With `firstOnly`, one pair is enough for a probe row.
 * If `removeAmong` is not 0, one is enough for a build row, which then leaves the tree of that many nodes.
 */
export function nextRangePairs(
  probeRows: usize,
  buildRows: usize,
  capacity: u32,
  starts: usize,
  ends: usize,
  order: usize,
  tree: usize,
  limits: usize,
  reversed: bool,
  strict: bool,
  firstOnly: bool,
  removeAmong: u32,
  settled: usize,
  row: u32,
  count: u32,
): u32 {
  let pairs: u32 = 0;
  for (; row < count && pairs < capacity; row++) {
    if (settled !== 0 && getBit(settled, row)) continue;
    const start = u32At(starts, row);
    let position = u32At(ends, row);
    let limit: i64 = 0;
    if (tree !== 0) {
      limit = rowAt(limits, row) ^ -i64(reversed);
      if (strict && limit === i64.MAX_VALUE) continue;
      limit += i64(strict);
    }
    while (position > start && pairs < capacity) {
      if (tree !== 0) {
        const node = nodeAt(tree, position);
        if (load<i64>(node, 16) < limit) {
          position = 0;
          break;
        }
        if (load<i64>(node) < limit) {
          position -= load<i64>(node, 8) < limit ? position & -position : 1;
          continue;
        }
        if (removeAmong !== 0) removeNode(tree, removeAmong, position);
      }
      setU32(probeRows, pairs, row);
      setU32(buildRows, pairs++, u32At(order, --position));
      if (firstOnly) position = 0;
    }
    setU32(ends, row, position);
  }
  return pairs;
}
