// Where partitions, peers and frames start and end. An end is the first row beyond.
import { getBit, isValid } from '../shared/inline/bits';
import { orderRows } from '../shared/inline/bytes';
import { setRow } from '../shared/inline/rows';
import { civilDate, daysInMonth, daysSinceEpoch, floorQuotient } from '../shared/text/calendar';

/** For each row from `first` on, the last marked row up to it, or `before` if there is none here. */
export function runStarts(target: usize, marks: usize, first: f64, before: f64, count: u32): void {
  const base = i64(first);
  let start = i64(before);
  for (let index: u32 = 0; index < count; index++) {
    start = select<i64>(base + i64(index), start, getBit(marks, index));
    setRow(target, index, start);
  }
}

/** For each row from `first` on, the first marked row after it, or `after` if there is none here. */
export function runEnds(target: usize, marks: usize, first: f64, after: f64, count: u32): void {
  const base = i64(first);
  let end = i64(after);
  for (let index = count; index > 0; ) {
    setRow(target, --index, end);
    end = select<i64>(base + i64(index), end, getBit(marks, index));
  }
}

/** The first set bit from `from` on, or `count`. */
export function nextSetBit(bits: usize, from: u32, count: u32): u32 {
  for (; from < count; from = (from | 63) + 1) {
    const word = load<u64>(bits + ((from >> 6) << 3)) >> u64(from & 63);
    if (word !== 0) return min(count, from + u32(ctz(word)));
  }
  return count;
}

/** For each row, `before` plus the set bits up to and including its own. */
export function runningCounts(target: usize, bits: usize, before: f64, count: u32): void {
  let total = i64(before);
  for (let index: u32 = 0; index < count; index++) {
    total += i64(isValid(bits, index));
    setRow(target, index, total);
  }
}

/** The rows at `offset` from those from `first` on, but no lower than `least` nor higher than `most`. */
export function offsetRows(target: usize, first: f64, offset: f64, least: usize, most: usize, count: u32): void {
  const base = i64(first) + i64(offset);
  let rows = i64x2.replace_lane(i64x2.splat(base), 1, base + 1);
  for (let at: usize = 0; at < count << 3; at += 16, rows = i64x2.add(rows, i64x2.splat(2))) {
    const low = v128.load(least + at);
    const high = v128.load(most + at);
    const raised = v128.bitselect(low, rows, i64x2.gt_s(low, rows));
    v128.store(target + at, v128.bitselect(high, raised, i64x2.gt_s(raised, high)));
  }
}

/**
 * For ascending goals from `done` on, finds the first of a chunk's sorted keys from `cursor` on that is not below the
 * goal, or with `beyond`, that is above it. Returns how many are done, which is not all if the keys run out.
 */
export function findSortedKeys(
  target: usize,
  beyond: bool,
  goals: usize,
  goalOffsets: usize,
  done: u32,
  count: u32,
  keys: usize,
  keyOffsets: usize,
  first: f64,
  cursor: u32,
  length: u32,
): u32 {
  for (; done < count; done++) {
    while (orderRows(keys, keyOffsets, cursor, goals, goalOffsets, done) < i32(beyond)) {
      if (++cursor === length) return done;
    }
    setRow(target, done, i64(first) + i64(cursor));
  }
  return done;
}

/** The first key after `from` that is below the one before it, or `count`. */
export function endOfAscent(keys: usize, offsets: usize, from: u32, count: u32): u32 {
  while (++from < count && orderRows(keys, offsets, from - 1, keys, offsets, from) <= 0);
  return from;
}

/** The days from each i64 time to the same day of the month `months` later, or to that month's last if it is short. */
export function daysInMonthsFrom(target: usize, times: usize, ticksPerDay: f64, months: i32, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    const days = floorQuotient(load<i64>(times + (index << 3)), i64(ticksPerDay));
    const date = civilDate(days);
    const total = 12 * (date >> 16) + ((date >> 8) & 255) - 1 + i64(months);
    const year = floorQuotient(total, 12);
    const month = u32(total - 12 * year) + 1;
    const day = min(u32(date & 255), daysInMonth(year, month));
    store<i64>(target + (index << 3), daysSinceEpoch(year, month, day) - days);
  }
}
