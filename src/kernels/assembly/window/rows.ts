// Ranks, and the rows that functions take their values from. Row -1 stands for none.
import { Ranking } from '../../codes';
import { setU32 } from '../shared/inline/bytes';
import { rowAt, setRow } from '../shared/inline/rows';

/** The first `size % buckets` buckets have one row more than the others. */
function bucketOf(position: i64, size: i64, buckets: i64): i64 {
  const small = size / buckets;
  const large = size % buckets;
  return 1 + (position < large * (small + 1) ? position / (small + 1) : (position - large) / small);
}

/**
 * Ranks the rows from `first` on, as i64 or f64. `peers` has the ends of their peers for `CumeDist`, and else the
 * starts. `parameter` is the number of buckets for `Ntile`, and the rank of the row before for `DenseRank`.
 */
export function rankRows(
  ranking: Ranking,
  target: usize,
  first: f64,
  starts: usize,
  ends: usize,
  peers: usize,
  parameter: f64,
  count: u32,
): void {
  let dense = i64(parameter);
  for (let index: u32 = 0, row = i64(first); index < count; index++, row++, target += 8) {
    const start = rowAt(starts, index);
    if (ranking === Ranking.RowNumber) store<i64>(target, row - start + 1);
    else if (ranking === Ranking.Rank) store<i64>(target, rowAt(peers, index) - start + 1);
    else if (ranking === Ranking.DenseRank) {
      dense = select<i64>(1, dense + i64(rowAt(peers, index) === row), start === row);
      store<i64>(target, dense);
    } else {
      const size = rowAt(ends, index) - start;
      if (ranking === Ranking.Ntile) store<i64>(target, bucketOf(row - start, size, i64(parameter)));
      else store<f64>(target, f64(rowAt(peers, index) - start) / f64(max(1, size - i64(ranking !== Ranking.CumeDist))));
    }
  }
}

/** The row at a position in each frame: 1 is its first, and -1 its last. */
export function pickRows(target: usize, starts: usize, ends: usize, position: f64, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    const start = rowAt(starts, index);
    const end = rowAt(ends, index);
    const row = position > 0 ? start + i64(position) - 1 : end + i64(position);
    setRow(target, index, row >= start && row < end ? row : -1);
  }
}

/** The place of the first row from `from` on that is not -1, or `count`. */
export function nextPresentRow(rows: usize, from: u32, count: u32): u32 {
  while (from < count && rowAt(rows, from) < 0) from++;
  return from;
}

/** Turns rows into u32 places in a chunk, and -1 into 0, until one lies outside it. Returns how many it has turned. */
export function placeRows(target: usize, rows: usize, first: f64, length: u32, count: u32): u32 {
  for (let index: u32 = 0; index < count; index++) {
    const row = rowAt(rows, index);
    const place = row < 0 ? 0 : row - i64(first);
    if (u64(place) >= u64(length)) return index;
    setU32(target, index, u32(place));
  }
  return count;
}

/**
 * Lists the rows of one frame after another, for as long as they fit `room`, and a frame that repeats only once. Each
 * list gets an end in `offsets`, and each frame the u32 number of its list. Returns how many frames are done.
 */
export function listFrames(
  rows: usize,
  offsets: usize,
  lists: usize,
  starts: usize,
  ends: usize,
  room: u32,
  count: u32,
): u32 {
  let listed: u32 = 0;
  let total: u32 = 0;
  setU32(offsets, 0, 0);
  for (let index: u32 = 0; index < count; index++) {
    const start = rowAt(starts, index);
    const end = rowAt(ends, index);
    if (index === 0 || start !== rowAt(starts, index - 1) || end !== rowAt(ends, index - 1)) {
      if (end - start > i64(room - total)) return index;
      for (let row = start; row < end; row++) setRow(rows, total++, row);
      setU32(offsets, ++listed, total);
    }
    setU32(lists, index, listed - 1);
  }
  return count;
}

/** How many frames in a row are the same as the first. */
export function countEqualFrames(starts: usize, ends: usize, count: u32): u32 {
  let index: u32 = 1;
  while (index < count && rowAt(starts, index) === rowAt(starts, 0) && rowAt(ends, index) === rowAt(ends, 0)) index++;
  return index;
}
