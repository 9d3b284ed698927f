// DELTA_BINARY_PACKED. The input may come in pieces, so a decoder's state lives in the heap, and is zero at first:
//
//   | bytes consumed by the last call | values left in all | values in a miniblock | miniblocks in a block |   u32
//   | miniblocks begun in this block | values used of this miniblock | last value: i64 | least delta: i64 | widths... |
import { copy } from '../column/memory';

const CONSUMED = 0;
const LEFT = 4;
const MINIBLOCK_SIZE = 8;
const MINIBLOCKS = 12;
const BEGUN = 16;
const USED = 20;
const LAST = 24;
const LEAST = 32;
const WIDTHS: usize = 40;
/** What fits the 1 KiB of a state. Writers use 4 or 8. */
const MAX_MINIBLOCKS: u64 = 512;

/** The number that `readVarint` read. */
let varint: u64 = 0;

/** Returns the address after a varint, or 0 if it passes `end`. An `at` of 0 is passed on. */
function readVarint(at: usize, end: usize): usize {
  varint = 0;
  for (let shift: u64 = 0; at !== 0 && at < end && shift < 64; shift += 7) {
    varint |= u64(load<u8>(at) & 127) << shift;
    if (load<i8>(at++) >= 0) return at;
  }
  return 0;
}

// @inline
function signedVarint(): u64 {
  return (varint >> 1) ^ (0 - (varint & 1));
}

/** Reads the header, and returns its size; 0 if it is cut short or malformed. */
export function startDelta(state: usize, source: usize, length: usize): u32 {
  const end = source + length;
  let at = readVarint(source, end);
  const blockSize = varint;
  at = readVarint(at, end);
  const miniblocks = varint;
  at = readVarint(at, end);
  const total = varint;
  at = readVarint(at, end);
  if (at === 0 || miniblocks - 1 >= MAX_MINIBLOCKS || (blockSize | total) >> 31 !== 0) return 0;
  if (blockSize === 0 || blockSize % (miniblocks << 3) !== 0) return 0;
  store<u32>(state, u32(total), LEFT);
  store<u32>(state, u32(blockSize / miniblocks), MINIBLOCK_SIZE);
  store<u32>(state, u32(miniblocks), MINIBLOCKS);
  // No miniblock begun: the first value, from the header, is still to be put out.
  store<u32>(state, 0, BEGUN);
  store<u64>(state, signedVarint(), LAST);
  return at - source;
}

/** After `startDelta`: the size of the blocks at `source`; -1 if they are cut short or malformed. */
export function measureDelta(state: usize, source: usize, length: usize): f64 {
  const end = source + length;
  const size = load<u32>(state, MINIBLOCK_SIZE);
  const miniblocks = load<u32>(state, MINIBLOCKS);
  let at = source;
  for (let left = i64(load<u32>(state, LEFT)) - 1; left > 0; ) {
    const widths = readVarint(at, end);
    if (widths === 0 || miniblocks > end - widths) return -1;
    at = widths + miniblocks;
    for (let index: u32 = 0; index < miniblocks && left > 0; index++, left -= i64(size)) {
      const bytes = u64(size >> 3) * u64(load<u8>(widths + index));
      if (bytes > u64(end - at)) return -1;
      at += usize(bytes);
    }
  }
  return f64(at - source);
}

function addDeltas<T>(target: usize, source: usize, width: u32, first: u32, count: u32, last: u64, least: u64): u64 {
  const mask = width === 64 ? u64.MAX_VALUE : (u64(1) << u64(width)) - 1;
  let bit = u64(first * width);
  for (const end = target + count * sizeof<T>(); target < end; target += sizeof<T>(), bit += u64(width)) {
    const at = source + usize(bit >> 3);
    let packed = load<u64>(at) >> (bit & 7);
    if (width > 56) packed |= (u64(load<u8>(at, 8)) << 56) << (8 - (bit & 7));
    last += least + (packed & mask);
    store<T>(target, <T>last);
  }
  return last;
}

/** Decodes up to `count` values of 4 or 8 bytes, as far as the input goes, and returns their number. */
export function readDelta(state: usize, source: usize, length: usize, valueWidth: u32, target: usize, count: u32): u32 {
  const end = source + length;
  const miniblockSize = load<u32>(state, MINIBLOCK_SIZE);
  const miniblocks = load<u32>(state, MINIBLOCKS);
  let begun = load<u32>(state, BEGUN);
  let used = load<u32>(state, USED);
  let last = load<u64>(state, LAST);
  let at = source;
  let done: u32 = 0;
  count = min(count, load<u32>(state, LEFT));
  if (begun === 0 && count > 0) {
    store<u64>(target, last);
    done = 1;
    begun = miniblocks;
    used = miniblockSize;
  }
  while (done < count) {
    if (used === miniblockSize) {
      if (begun === miniblocks) {
        const widths = readVarint(at, end);
        if (widths === 0 || miniblocks > end - widths) break;
        store<u64>(state, signedVarint(), LEAST);
        copy(state + WIDTHS, widths, miniblocks);
        at = widths + miniblocks;
        begun = 0;
      }
      begun++;
      used = 0;
    }
    const width = u32(load<u8>(state + WIDTHS + begun - 1));
    if (width > 64) break;
    const first = used & 7;
    let size = min(miniblockSize - used, count - done);
    if (u64(first + size) * u64(width) > u64(end - at) << 3) size = u32((u64(end - at) << 3) / u64(width)) - first;
    if (size === 0) break;
    const to = target + done * valueWidth;
    const least = load<u64>(state, LEAST);
    last =
      valueWidth === 4
        ? addDeltas<u32>(to, at, width, first, size, last, least)
        : addDeltas<u64>(to, at, width, first, size, last, least);
    at += ((first + size) >> 3) * width;
    used += size;
    done += size;
  }
  store<usize>(state, at - source, CONSUMED);
  store<u32>(state, load<u32>(state, LEFT) - done, LEFT);
  store<u32>(state, begun, BEGUN);
  store<u32>(state, used, USED);
  store<u64>(state, last, LAST);
  return done;
}
