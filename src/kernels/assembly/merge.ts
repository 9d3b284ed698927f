// A k-way merge of sorted runs of keys and records, by a tree of losers. Each run has a cursor over its current batch:
//
//   | key bytes | the row's key offset | record bytes | the row's record offset | rows left, or -1 at the run's end | ... |
//
// The first four are addresses, and a cursor takes 32 bytes. `tree[0]` is the winning run, and `tree[node]` the run that
// lost at that node. Keys are never equal.
import { copyPadded, orderBytes, setU32, u32At } from './inline/bytes';

const KEYS = 0;
const KEY_OFFSET = 4;
const RECORDS = 8;
const RECORD_OFFSET = 12;
const LEFT = 16;

// @inline
function sizeAt(offset: usize): u32 {
  return load<u32>(offset, 4) - load<u32>(offset);
}

// @inline
function precedes(cursors: usize, first: u32, second: u32): bool {
  const a = cursors + (first << 5);
  const b = cursors + (second << 5);
  if ((load<i32>(a, LEFT) | load<i32>(b, LEFT)) < 0) return load<i32>(a, LEFT) >= 0;
  const aOffset = load<usize>(a, KEY_OFFSET);
  const bOffset = load<usize>(b, KEY_OFFSET);
  const aKey = load<usize>(a, KEYS) + load<u32>(aOffset);
  return orderBytes(aKey, sizeAt(aOffset), load<usize>(b, KEYS) + load<u32>(bOffset), sizeAt(bOffset)) < 0;
}

function playOff(tree: usize, cursors: usize, runs: u32, node: u32): u32 {
  if (node >= runs) return node - runs;
  const left = playOff(tree, cursors, runs, 2 * node);
  const right = playOff(tree, cursors, runs, 2 * node + 1);
  const leftWins = precedes(cursors, left, right);
  setU32(tree, node, leftWins ? right : left);
  return leftWins ? left : right;
}

export function startMerge(tree: usize, cursors: usize, runs: u32): void {
  setU32(tree, 0, playOff(tree, cursors, runs, 1));
}

// @inline
function append(data: usize, offsets: usize, row: u32, from: usize, offset: usize): void {
  copyPadded(data + u32At(offsets, row), from + load<u32>(offset), sizeAt(offset));
  setU32(offsets, row + 1, u32At(offsets, row) + sizeAt(offset));
}

/**
 * Moves rows, in order, to output that has `done` already, and returns how many it then has. It stops when it has `most`,
 * when the next row would pass `room` bytes, when the winner's batch is used up, and at the end. `keys` may be 0.
 */
export function mergeRows(
  tree: usize,
  cursors: usize,
  runs: u32,
  keys: usize,
  keyOffsets: usize,
  records: usize,
  recordOffsets: usize,
  room: u32,
  done: u32,
  most: u32,
): u32 {
  let winner = u32At(tree, 0);
  for (; load<i32>(cursors + (winner << 5), LEFT) !== 0; done++) {
    for (let node = (winner + runs) >> 1; node > 0; node >>= 1) {
      const rival = u32At(tree, node);
      const upset = precedes(cursors, rival, winner);
      setU32(tree, node, select<u32>(winner, rival, upset));
      winner = select<u32>(rival, winner, upset);
    }
    const cursor = cursors + (winner << 5);
    if (done === most || load<i32>(cursor, LEFT) < 0) break;
    const keyOffset = load<usize>(cursor, KEY_OFFSET);
    const recordOffset = load<usize>(cursor, RECORD_OFFSET);
    if (sizeAt(recordOffset) > room - u32At(recordOffsets, done)) break;
    if (keys !== 0) {
      if (sizeAt(keyOffset) > room - u32At(keyOffsets, done)) break;
      append(keys, keyOffsets, done, load<usize>(cursor, KEYS), keyOffset);
    }
    append(records, recordOffsets, done, load<usize>(cursor, RECORDS), recordOffset);
    store<usize>(cursor, keyOffset + 4, KEY_OFFSET);
    store<usize>(cursor, recordOffset + 4, RECORD_OFFSET);
    store<i32>(cursor, load<i32>(cursor, LEFT) - 1, LEFT);
  }
  setU32(tree, 0, winner);
  return done;
}
