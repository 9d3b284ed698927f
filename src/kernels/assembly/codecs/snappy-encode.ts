// Compresses to Snappy's block format: the length as a varint, then literals and copies of earlier bytes.
import { copyPadded, putVarint } from '../shared/inline/bytes';

/** Matches are sought within windows of this size, so that a position fits 16 bits. */
const WINDOW: usize = 0x10000;
const TABLE_BITS: u32 = 14;
/** No match starts this near the end of a window, so that looking for one reads only the input. */
const MARGIN: usize = 16;
/** After every 2^this misses in a row, the search takes longer steps. It soon passes over what will not compress. */
const PATIENCE: u32 = 5;

/** Where the table remembers the last position of four bytes. */
// @inline
function slotOf(table: usize, word: u32): usize {
  return table + (((word * 0x1e35a7bd) >> (32 - TABLE_BITS)) << 1);
}

// @inline
function putLiteral(out: usize, source: usize, length: usize): usize {
  if (length <= 60) store<u8>(out++, (length - 1) << 2);
  else {
    const extra: usize = length <= 256 ? 1 : 2;
    store<u32>(out, ((59 + extra) << 2) | ((length - 1) << 8));
    out += 1 + extra;
  }
  if (length <= 16) v128.store(out, v128.load(source));
  else copyPadded(out, source, length);
  return out + length;
}

// @inline
function putCopy(out: usize, distance: usize, length: usize): usize {
  // A copy has 4 to 64 bytes, and pieces of 60 always leave enough for the last.
  for (; length > 64; length -= 60, out += 3) store<u32>(out, 2 | (59 << 2) | (distance << 8));
  const short = u32(length < 12) & u32(distance < 2048);
  const twoBytes = 1 | ((length - 4) << 2) | ((distance >> 8) << 5);
  store<u32>(out, select<usize>(twoBytes, 2 | ((length - 1) << 2), short) | (distance << 8));
  return out + 3 - short;
}

/** How many bytes from `at`, up to `end`, equal those from `earlier`. */
// @inline
function matchLength(earlier: usize, at: usize, end: usize): usize {
  let length: usize = 4;
  let difference = load<u64>(earlier, 4) ^ load<u64>(at, 4);
  while (difference === 0 && at + length + 8 < end) {
    length += 8;
    difference = load<u64>(earlier + length) ^ load<u64>(at + length);
  }
  return min(length + (usize(ctz(difference)) >> 3), end - at);
}

function encodeWindow(out: usize, start: usize, end: usize, table: usize): usize {
  for (let at: usize = 0; at < 2 << TABLE_BITS; at += 16) v128.store(table + at, i32x4.splat(0));
  const limit = end - MARGIN;
  let written = start;
  let misses: u32 = 1 << PATIENCE;
  for (let at = start + 1; at < limit; ) {
    const word = load<u32>(at);
    const slot = slotOf(table, word);
    const earlier = start + load<u16>(slot);
    store<u16>(slot, at - start);
    if (load<u32>(earlier) !== word) {
      at += misses++ >> PATIENCE;
      continue;
    }
    if (at > written) out = putLiteral(out, written, at - written);
    const length = matchLength(earlier, at, end);
    out = putCopy(out, at - earlier, length);
    at += length;
    written = at;
    misses = 1 << PATIENCE;
    store<u16>(slotOf(table, load<u32>(at - 1)), at - 1 - start);
  }
  return written < end ? putLiteral(out, written, end - written) : out;
}

/** Returns the compressed size, which is at most `32 + length + length / 6`. `table` is 32 KiB of scratch. */
export function snappyEncode(target: usize, source: usize, length: usize, table: usize): f64 {
  let out = putVarint(target, u32(length));
  for (let done: usize = 0; done < length; done += WINDOW) {
    out = encodeWindow(out, source + done, source + done + min(WINDOW, length - done), table);
  }
  return f64(out - target);
}
