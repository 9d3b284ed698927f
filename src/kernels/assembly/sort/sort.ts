// A stable radix sort of keys, most significant byte first. It moves entries that carry eight bytes of their key:
//
//   entry:  | word: u64 | row: u32 |
//   task:   | first entry: u32 | count: u32 | depth: u32 |     entries whose keys agree before byte `depth`
//
// Tasks wait on a stack, so that the sort can stop and go on. They never overlap, and each has over SMALL entries.

import { copy, fill } from '../column/memory';
import { indexAt, lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';
import { keyWord } from '../shared/inline/key-words';

const ENTRY: u32 = 12;
const TASK: u32 = 12;
/** Up to here, insertion beats counting. */
const SMALL: u32 = 32;
/** A pass has about a bucket for each entry, but no more than can be written to without missing the cache. */
const MOST_BITS: u32 = 11;

/** Loads each entry's word from `depth` on, padded with zeros. Returns false if the keys end before it. */
function loadWords(first: usize, count: u32, keys: usize, offsets: usize, depth: u32): bool {
  if (lengthAt(offsets, load<u32>(first, 8)) <= depth) return false;
  for (let entry = first; entry < first + count * ENTRY; entry += ENTRY) {
    const row = load<u32>(entry, 8);
    store<u64>(entry, keyWord(keys + u32At(offsets, row) + depth, lengthAt(offsets, row) - depth));
  }
  return true;
}

// @inline
function tailIsLess(keys: usize, offsets: usize, depth: u32, a: u32, b: u32): bool {
  const length = lengthAt(offsets, a);
  if (length <= depth) return false;
  const other = keys + u32At(offsets, b) + depth;
  return orderBytes(keys + u32At(offsets, a) + depth, length - depth, other, lengthAt(offsets, b) - depth) < 0;
}

function insertionSort(first: usize, count: u32, keys: usize, offsets: usize, depth: u32): void {
  for (let next = first + ENTRY; next < first + count * ENTRY; next += ENTRY) {
    const word = load<u64>(next);
    const row = load<u32>(next, 8);
    let hole = next;
    for (; hole > first; hole -= ENTRY) {
      const earlier = load<u64>(hole - ENTRY);
      const earlierRow = load<u32>(hole - ENTRY, 8);
      if (earlier < word || (earlier === word && !tailIsLess(keys, offsets, depth + 8, row, earlierRow))) break;
      store<u64>(hole, earlier);
      store<u32>(hole, earlierRow, 8);
    }
    store<u64>(hole, word);
    store<u32>(hole, row, 8);
  }
}

/** Orders entries by the digit of their words less `least`, and leaves the end of each bucket in `buckets`. */
function distribute(first: usize, count: u32, least: u64, shift: u64, digits: u32, spare: usize, buckets: usize): void {
  const end = first + count * ENTRY;
  fill(buckets, 0, digits << 2);
  for (let entry = first; entry < end; entry += ENTRY) {
    const digit = u32((load<u64>(entry) - least) >> shift);
    setU32(buckets, digit, u32At(buckets, digit) + 1);
  }
  let total: u32 = 0;
  for (let digit: u32 = 0; digit < digits; digit++) {
    const size = u32At(buckets, digit);
    setU32(buckets, digit, total);
    total += size;
  }
  for (let entry = first; entry < end; entry += ENTRY) {
    const word = load<u64>(entry);
    const digit = u32((word - least) >> shift);
    const position = u32At(buckets, digit);
    setU32(buckets, digit, position + 1);
    store<u64>(spare + position * ENTRY, word);
    store<u32>(spare + position * ENTRY, load<u32>(entry, 8), 8);
  }
  copy(first, spare, count * ENTRY);
}

// @inline
function putTask(tasks: usize, index: u32, start: u32, count: u32, depth: u32): void {
  store<u32>(tasks + index * TASK, start);
  store<u32>(tasks + index * TASK, count, 4);
  store<u32>(tasks + index * TASK, depth, 8);
}

/** Makes an entry for each key, in the order of `initial` if that is not 0, and returns the number of tasks. */
export function startSort(entries: usize, tasks: usize, keys: usize, offsets: usize, initial: usize, count: u32): u32 {
  for (let row: u32 = 0; row < count; row++) store<u32>(entries + row * ENTRY, indexAt(initial, row), 8);
  putTask(tasks, 0, 0, count, 0);
  return u32(count > 1 && loadWords(entries, count, keys, offsets, 0));
}

/** Works on tasks until about `quota` entries have been visited, and returns the number left. `buckets` has a u32 for each entry, up to 2048. */
export function continueSort(
  entries: usize,
  spare: usize,
  buckets: usize,
  tasks: usize,
  taskCount: u32,
  keys: usize,
  offsets: usize,
  quota: i32,
): u32 {
  while (taskCount > 0 && quota > 0) {
    const task = tasks + --taskCount * TASK;
    const start = load<u32>(task);
    const count = load<u32>(task, 4);
    const depth = load<u32>(task, 8);
    const first = entries + start * ENTRY;
    quota -= count;
    let least = load<u64>(first);
    let greatest = least;
    let ascends = true;
    for (let entry = first + ENTRY; entry < first + count * ENTRY; entry += ENTRY) {
      const word = load<u64>(entry);
      ascends = bool(u32(ascends) & u32(word >= greatest));
      least = min(least, word);
      greatest = max(greatest, word);
    }
    if (least === greatest) {
      if (loadWords(first, count, keys, offsets, depth + 8)) putTask(tasks, taskCount++, start, count, depth + 8);
      continue;
    }
    if (ascends) {
      for (let from: u32 = 0, to: u32 = 1; to <= count; to++) {
        if (to < count && load<u64>(first + to * ENTRY) === load<u64>(first + from * ENTRY)) continue;
        if (to - from > SMALL) putTask(tasks, taskCount++, start + from, to - from, depth);
        else if (to - from > 1) insertionSort(first + from * ENTRY, to - from, keys, offsets, depth);
        from = to;
      }
      continue;
    }
    const bits = min(MOST_BITS, 31 - clz(count));
    const shift = u64(max(64 - i32(clz(greatest - least)) - i32(bits), 0));
    const digits = u32((greatest - least) >> shift) + 1;
    distribute(first, count, least, shift, digits, spare, buckets);
    // Small buckets that lie side by side are sorted in one go, since no entry will leave its own.
    let unsorted: u32 = 0;
    for (let digit: u32 = 0, from: u32 = 0; digit < digits; from = u32At(buckets, digit++)) {
      const size = u32At(buckets, digit) - from;
      if (size <= SMALL) continue;
      putTask(tasks, taskCount++, start + from, size, depth);
      insertionSort(first + unsorted * ENTRY, from - unsorted, keys, offsets, depth);
      unsorted = from + size;
    }
    insertionSort(first + unsorted * ENTRY, count - unsorted, keys, offsets, depth);
  }
  return taskCount;
}

/** Lists the rows of sorted entries as u32. */
export function finishSort(target: usize, entries: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) setU32(target, index, load<u32>(entries + index * ENTRY, 8));
}

/** Writes the split of each ordinal as u32, counted from the least of them, and returns how many splits they span. */
export function splitsOfOrdinals(splits: usize, ordinals: usize, count: u32): u32 {
  let least = u32.MAX_VALUE;
  let greatest: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    least = min(least, load<u32>(ordinals + (row << 3), 4));
    greatest = max(greatest, load<u32>(ordinals + (row << 3), 4));
  }
  for (let row: u32 = 0; row < count; row++) setU32(splits, row, load<u32>(ordinals + (row << 3), 4) - least);
  return greatest - least + 1;
}
