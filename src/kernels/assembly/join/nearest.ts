// The search of an as-of join, over sort keys that hold a row's group and then its place in that group.
import { isValid, putBit } from '../shared/inline/bits';
import { lengthAt, orderBytes, orderRows, setU32, u32At } from '../shared/inline/bytes';
import { keyWord } from '../shared/inline/key-words';

/**
 * For each of `count` ascending keys, finds the last candidate at or before it, or if `forward` the first at or after
 * it. A row's bit in `found` says whether it has no null key and that candidate is of its group, which takes as many
 * bytes of its key as `groupOffsets` say. Every row gets the number of some candidate, so there must be one.
 */
export function nearestRows(
  rows: usize,
  found: usize,
  forward: bool,
  keys: usize,
  offsets: usize,
  groupOffsets: usize,
  validity: usize,
  count: u32,
  candidates: usize,
  candidateOffsets: usize,
  candidateCount: u32,
): void {
  let passed: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const key = keys + u32At(offsets, row);
    for (; passed < candidateCount; passed++) {
      const next = candidates + u32At(candidateOffsets, passed);
      const order = orderBytes(next, lengthAt(candidateOffsets, passed), key, lengthAt(offsets, row));
      if (order > 0 || (forward && order === 0)) break;
    }
    const exists = forward ? passed < candidateCount : passed > 0;
    const nearest: u32 = !exists ? 0 : forward ? passed : passed - 1;
    const groupSize = lengthAt(groupOffsets, row);
    const shared = min(groupSize, lengthAt(candidateOffsets, nearest));
    const inGroup = orderBytes(candidates + u32At(candidateOffsets, nearest), shared, key, groupSize) === 0;
    setU32(rows, row, nearest);
    putBit(found, row, exists && inGroup && isValid(validity, row));
  }
}

/** Extends the span of each valid row's group to that row, which is numbered from `first`. `ids` is 0 for one group. */
export function extendSpans(spans: usize, ids: usize, validity: usize, first: u32, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const span = spans + (ids === 0 ? 0 : u32At(ids, row) << 3);
    if (load<u32>(span, 4) === 0) store<u32>(span, first + row);
    store<u32>(span, first + row + 1, 4);
  }
}

/** Writes the first word of each key. */
export function firstWords(words: usize, keys: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    store<u64>(words + (row << 3), keyWord(keys + u32At(offsets, row), lengthAt(offsets, row)));
}

/**
 * As `nearestRows`, for keys in any order that leave out the group. Each is sought in the span of its group in `ids`,
 * where -1 stands for none. `words` has the first word of each candidate, and `searches` is 1 KiB.
 */
export function searchSpans(
  rows: usize,
  found: usize,
  searches: usize,
  forward: bool,
  ids: usize,
  keys: usize,
  offsets: usize,
  validity: usize,
  count: u32,
  spans: usize,
  words: usize,
  candidates: usize,
  candidateOffsets: usize,
): void {
  // Some binary searches take their steps in turn, so that their loads overlap. The state of each is
  //
  //   | its key's word: u64 | the candidates that it has passed: u32 | how many remain: u32 | limit: u32 | unused |
  for (let first: u32 = 0; first < count; first += 32) {
    const end = searches + (min(32, count - first) << 5);
    let longest: u32 = 0;
    for (let search = searches, row = first; search < end; search += 32, row++) {
      const id = ids === 0 ? 0 : u32At(ids, row);
      const span = i32(id) >= 0 && isValid(validity, row) ? load<u64>(spans + (id << 3)) : 0;
      store<u64>(search, keyWord(keys + u32At(offsets, row), lengthAt(offsets, row)));
      store<u32>(search, u32(span), 8);
      store<u32>(search, u32(span >> 32) - u32(span), 12);
      store<u32>(search, u32(forward ? span >> 32 : span), 16);
      longest |= load<u32>(search, 12);
    }
    for (; longest > 0; longest >>= 1) {
      for (let search = searches; search < end; search += 32) {
        const left = load<u32>(search, 12);
        const middle = load<u32>(search, 8) + (left >> 1);
        const word = load<u64>(words + (middle << 3));
        let passes = u32(word < load<u64>(search));
        if (word === load<u64>(search) && left > 0) {
          const row = first + u32((search - searches) >> 5);
          passes = u32(orderRows(candidates, candidateOffsets, middle, keys, offsets, row) < i32(!forward));
        }
        // By a mask, since the way cannot be predicted. Either way, half of the candidates remain.
        store<u32>(search, load<u32>(search, 8) + ((left - (left >> 1)) & (0 - passes)), 8);
        store<u32>(search, left >> 1, 12);
      }
    }
    for (let search = searches, row = first; search < end; search += 32, row++) {
      const exists = load<u32>(search, 8) !== load<u32>(search, 16);
      setU32(rows, row, exists ? load<u32>(search, 8) - u32(!forward) : 0);
      putBit(found, row, exists);
    }
  }
}
