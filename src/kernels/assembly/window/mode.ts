// The most frequent of some sorted values is that of the longest run. `firsts` has a bit for the first row of each run.
import { getBit } from '../shared/inline/bits';
import { setU32, u32At } from '../shared/inline/bytes';

/**
 * The last row from `start` up to `end` at which a run grew longer than all before it, or -1. `lengths` has two i64,
 * which last from one call to the next: the length of the current run, and that of the longest.
 */
export function findLongestRun(lengths: usize, firsts: usize, start: u32, end: u32): i32 {
  let current = load<i64>(lengths);
  let longest = load<i64>(lengths, 8);
  let found = -1;
  for (let row = start; row < end; row++) {
    current = select<i64>(1, current + 1, getBit(firsts, row));
    found = select<i32>(row, found, current > longest);
    longest = max(longest, current);
  }
  store<i64>(lengths, current);
  store<i64>(lengths, longest, 8);
  return found;
}

/** Writes the u32 position of an item in the first longest run of each list, or 0. `lengths` is 16 bytes of scratch. */
export function findLongestRuns(target: usize, lengths: usize, firsts: usize, offsets: usize, count: u32): void {
  for (let list: u32 = 0; list < count; list++) {
    v128.store(lengths, i64x2.splat(0));
    setU32(target, list, max(0, findLongestRun(lengths, firsts, u32At(offsets, list), u32At(offsets, list + 1))));
  }
}
