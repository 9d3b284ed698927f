// A k-way merge of sorted runs of keys and records, by a tree of losers. Each run has a cursor over its current batch:
//
//   | key bytes | row's key offset | record bytes | row's record offset | rows left, or -1 at the run's end | ... |
//   | at 32: the first 16 bytes of the row's key, as two u64 that compare as the bytes do |
//
// The first four are addresses, and a cursor takes 64 bytes. `tree[0]` is the winning run, and `tree[node]` the run
// that lost at that node. Keys are never equal.
import { copyPadded, orderBytes, setU32, u32At } from '../shared/inline/bytes';
import { keyWord } from '../shared/inline/key-words';

const KEYS = 0;
const KEY_OFFSET = 4;
const RECORDS = 8;
const RECORD_OFFSET = 12;
const LEFT = 16;
const HIGH = 32;
const LOW = 40;
/** Once a run has won this many times in a row, it is likely to go on, and its rows are moved without matches. */
const STREAK: u32 = 6;

// @inline
function sizeAt(offset: usize): u32 {
  return load<u32>(offset, 4) - load<u32>(offset);
}

// @inline
function loadPrefix(cursor: usize): void {
  const ended = load<i32>(cursor, LEFT) < 0;
  const offset = load<usize>(cursor, KEY_OFFSET);
  const key = load<usize>(cursor, KEYS) + load<u32>(offset);
  store<u64>(cursor, ended ? u64.MAX_VALUE : keyWord(key, sizeAt(offset)), HIGH);
  store<u64>(cursor, ended ? u64.MAX_VALUE : keyWord(key + 8, sizeAt(offset) - 8), LOW);
}

function precedes(cursors: usize, first: u32, second: u32): bool {
  const a = cursors + (first << 6);
  const b = cursors + (second << 6);
  if ((load<i32>(a, LEFT) | load<i32>(b, LEFT)) < 0) return load<i32>(a, LEFT) >= 0;
  const aOffset = load<usize>(a, KEY_OFFSET);
  const bOffset = load<usize>(b, KEY_OFFSET);
  const aKey = load<usize>(a, KEYS) + load<u32>(aOffset);
  return orderBytes(aKey, sizeAt(aOffset), load<usize>(b, KEYS) + load<u32>(bOffset), sizeAt(bOffset)) < 0;
}

function playOff(tree: usize, cursors: usize, runs: u32, node: u32): u32 {
  if (node >= runs) {
    loadPrefix(cursors + ((node - runs) << 6));
    return node - runs;
  }
  const left = playOff(tree, cursors, runs, 2 * node);
  const right = playOff(tree, cursors, runs, 2 * node + 1);
  const leftWins = precedes(cursors, left, right);
  setU32(tree, node, leftWins ? right : left);
  return leftWins ? left : right;
}

export function startMerge(tree: usize, cursors: usize, runs: u32): void {
  setU32(tree, 0, playOff(tree, cursors, runs, 1));
}

/** Plays the matches of a run whose cursor has moved, and gives the run that then wins. */
// @inline
function replay(tree: usize, cursors: usize, runs: u32, winner: u32): u32 {
  loadPrefix(cursors + (winner << 6));
  let high = load<u64>(cursors + (winner << 6), HIGH);
  let low = load<u64>(cursors + (winner << 6), LOW);
  for (let node = (winner + runs) >> 1; node > 0; node >>= 1) {
    const rival = u32At(tree, node);
    const rivalHigh = load<u64>(cursors + (rival << 6), HIGH);
    const rivalLow = load<u64>(cursors + (rival << 6), LOW);
    let upset = u32(rivalHigh < high) | (u32(rivalHigh === high) & u32(rivalLow < low));
    if (((rivalHigh ^ high) | (rivalLow ^ low)) === 0) upset = u32(precedes(cursors, rival, winner));
    // By masks, since who wins cannot be predicted.
    const swap = 0 - u64(upset);
    const change = (rival ^ winner) & u32(swap);
    setU32(tree, node, rival ^ change);
    winner ^= change;
    high ^= (high ^ rivalHigh) & swap;
    low ^= (low ^ rivalLow) & swap;
  }
  return winner;
}

/** Finds the winner again, once the last one's cursor has been set anew. */
export function replayMerge(tree: usize, cursors: usize, runs: u32): u32 {
  setU32(tree, 0, replay(tree, cursors, runs, u32At(tree, 0)));
  return u32At(tree, 0);
}

/** How many of a cursor's rows come before a key. */
function rowsBefore(cursor: usize, key: usize, size: u32): u32 {
  let low: u32 = 0;
  for (let high = u32(max(load<i32>(cursor, LEFT), 0)); low < high; ) {
    const middle = (low + high) >> 1;
    const offset = load<usize>(cursor, KEY_OFFSET) + (middle << 2);
    if (orderBytes(load<usize>(cursor, KEYS) + load<u32>(offset), sizeAt(offset), key, size) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many of the winner's rows come before those of all other runs. The next best run is one that has lost to it. */
function leadOf(tree: usize, cursors: usize, runs: u32, winner: u32): u32 {
  const cursor = cursors + (winner << 6);
  let second = winner;
  for (let node = (winner + runs) >> 1; node > 0; node >>= 1)
    if (second === winner || precedes(cursors, u32At(tree, node), second)) second = u32At(tree, node);
  const rival = cursors + (second << 6);
  if (second === winner || load<i32>(rival, LEFT) < 0) return max(load<i32>(cursor, LEFT), 0);
  const offset = load<usize>(rival, KEY_OFFSET);
  return rowsBefore(cursor, load<usize>(rival, KEYS) + load<u32>(offset), sizeAt(offset));
}

/**
 * Moves the rows that come before the last key of the last of `count` slices from the cursors of all runs but `skipped`
 * into further slices, and returns how many there then are. A slice is a cursor too.
 */
export function cutCursors(slices: usize, count: u32, cursors: usize, runs: u32, skipped: u32): u32 {
  const last = slices + ((count - 1) << 6);
  const offset = load<usize>(last, KEY_OFFSET) + ((load<u32>(last, LEFT) - 1) << 2);
  const key = load<usize>(last, KEYS) + load<u32>(offset);
  for (let run: u32 = 0; run < runs; run++) {
    const cursor = cursors + (run << 6);
    const rows = run === skipped ? 0 : rowsBefore(cursor, key, sizeAt(offset));
    if (rows === 0) continue;
    const slice = slices + (count++ << 6);
    v128.store(slice, v128.load(cursor));
    store<u32>(slice, rows, LEFT);
    store<usize>(cursor, load<usize>(cursor, KEY_OFFSET) + (rows << 2), KEY_OFFSET);
    store<usize>(cursor, load<usize>(cursor, RECORD_OFFSET) + (rows << 2), RECORD_OFFSET);
    store<u32>(cursor, load<u32>(cursor, LEFT) - rows, LEFT);
  }
  return count;
}

export function rowsOfCursors(cursors: usize, count: u32): u32 {
  let rows: u32 = 0;
  for (let index: u32 = 0; index < count; index++) rows += load<u32>(cursors + (index << 6), LEFT);
  return rows;
}

/** WebAssembly has no prefetch, but loads that nothing branches on overlap their cache misses just as well. */
// @inline
function fetchBytes(start: usize, end: usize): void {
  for (let line = start & ~63; line < end; line += 64) atomic.load<u8>(line);
}

/** Brings what the matches read into the cache. A merge of many runs would wait for each line of it in turn. */
export function fetchCursors(cursors: usize, count: u32): void {
  for (const end = cursors + (count << 6); cursors < end; cursors += 64) {
    const last = load<u32>(cursors, LEFT) << 2;
    const offsets = load<usize>(cursors, KEY_OFFSET);
    fetchBytes(offsets, offsets + last);
    fetchBytes(load<usize>(cursors, RECORD_OFFSET), load<usize>(cursors, RECORD_OFFSET) + last);
    fetchBytes(load<usize>(cursors, KEYS) + load<u32>(offsets), load<usize>(cursors, KEYS) + load<u32>(offsets + last));
  }
}

// @inline
function append(data: usize, offsets: usize, row: u32, from: usize, offset: usize, copies: bool): void {
  if (copies) copyPadded(data + u32At(offsets, row), from + load<u32>(offset), sizeAt(offset));
  else setU32(data, row, from + load<u32>(offset));
  setU32(offsets, row + 1, u32At(offsets, row) + sizeAt(offset));
}

/**
 * Moves rows, in order, to output that has `done` already, and returns how many it then has. It stops when it has
 * `most`, when the next row would pass `room` bytes, when the winner's batch is used up, and at the end. `keys` may be
 * 0. Unless it `copies` the records, `records` gets the address of each.
 */
export function mergeRows(
  tree: usize,
  cursors: usize,
  runs: u32,
  keys: usize,
  keyOffsets: usize,
  records: usize,
  recordOffsets: usize,
  copies: bool,
  room: u32,
  done: u32,
  most: u32,
): u32 {
  let winner = u32At(tree, 0);
  let streak: u32 = 0;
  let certain: u32 = 0;
  for (; load<i32>(cursors + (winner << 6), LEFT) !== 0; done++) {
    if (certain > 0) certain--;
    else {
      const last = winner;
      winner = replay(tree, cursors, runs, winner);
      streak = (streak + 1) & (0 - u32(winner === last));
      if (streak === STREAK) {
        certain = max(leadOf(tree, cursors, runs, winner), 1) - 1;
        streak = 0;
      }
    }
    const cursor = cursors + (winner << 6);
    if (done === most || load<i32>(cursor, LEFT) < 0) break;
    const keyOffset = load<usize>(cursor, KEY_OFFSET);
    const recordOffset = load<usize>(cursor, RECORD_OFFSET);
    if (sizeAt(recordOffset) > room - u32At(recordOffsets, done)) break;
    if (keys !== 0) {
      if (sizeAt(keyOffset) > room - u32At(keyOffsets, done)) break;
      append(keys, keyOffsets, done, load<usize>(cursor, KEYS), keyOffset, true);
    }
    append(records, recordOffsets, done, load<usize>(cursor, RECORDS), recordOffset, copies);
    store<usize>(cursor, keyOffset + 4, KEY_OFFSET);
    store<usize>(cursor, recordOffset + 4, RECORD_OFFSET);
    store<i32>(cursor, load<i32>(cursor, LEFT) - 1, LEFT);
  }
  setU32(tree, 0, winner);
  return done;
}
