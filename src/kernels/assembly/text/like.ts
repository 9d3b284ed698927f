// A pattern is segments between the wildcards for any text. The first is tied to the text's start and the last to its
// end. Each of the others takes its earliest place, which is never worse than a later one, so nothing backtracks.
// `any` and `one` are the bytes that stand for the two wildcards.
import { getBit, putBit, setBit } from '../shared/inline/bits';
import { continuesAt, endOf, nextCharacter, previousCharacter, startOf } from '../shared/inline/strings';
import { find } from '../shared/text/find';

/** Up to this many bytes, trying a segment at every place costs less than building a table for it. */
const SHORT_SEGMENT: u32 = 32;

/** Where a segment ends if it starts at `at`, or 0 if it does not fit there. */
function matchAt(at: usize, end: usize, segment: usize, segmentEnd: usize, one: u32): usize {
  for (; segment < segmentEnd; segment++) {
    const byte = u32(load<u8>(segment));
    if (at === end || (byte !== one && byte !== u32(load<u8>(at)))) return 0;
    at = byte === one ? nextCharacter(at, end) : at + 1;
  }
  return at;
}

/**
 * Tries all places at once, with a bit for each byte of the segment that says whether it matches up to there.
 * The scratch holds rows of such bits: | for each byte value, where it occurs | where wildcards are | the state |
 */
function findInParallel(at: usize, end: usize, segment: usize, size: u32, one: u32, scratch: usize): usize {
  const stride = ((size + 63) >> 6) << 3;
  const wildcards = scratch + 256 * stride;
  const state = wildcards + stride;
  memory.fill(scratch, 0, 258 * stride);
  for (let place: u32 = 0; place < size; place++) {
    const byte = u32(load<u8>(segment + place));
    setBit(byte === one ? wildcards : scratch + byte * stride, place);
  }
  for (; at < end; at++) {
    const occurrences = scratch + u32(load<u8>(at)) * stride;
    const continues = continuesAt(at);
    let carry: u64 = 1;
    for (let word: u32 = 0; word < stride; word += 8) {
      const before = load<u64>(state + word);
      const advanced = (before << 1) | carry;
      // A wildcard takes a character's first byte, and stays put for the others.
      const wild = (continues ? before : advanced) & load<u64>(wildcards + word);
      store<u64>(state + word, (advanced & load<u64>(occurrences + word)) | wild);
      carry = before >> 63;
    }
    if (getBit(state, size - 1)) return nextCharacter(at, end);
  }
  return 0;
}

/** Where the earliest match of a segment with wildcards ends, or 0. */
function findWild(at: usize, end: usize, segment: usize, size: u32, one: u32, scratch: usize): usize {
  if (size > SHORT_SEGMENT) return findInParallel(at, end, segment, size, one, scratch);
  for (; at < end; at = nextCharacter(at, end)) {
    const matchEnd = matchAt(at, end, segment, segment + size, one);
    if (matchEnd !== 0) return matchEnd;
  }
  return 0;
}

function isLike(at: usize, end: usize, pattern: usize, patternEnd: usize, any: u32, one: u32, scratch: usize): bool {
  for (let anchored = true; at !== 0; anchored = false) {
    let segmentEnd = pattern;
    let isPlain = true;
    for (; segmentEnd < patternEnd && u32(load<u8>(segmentEnd)) !== any; segmentEnd++) {
      if (segmentEnd - pattern >= end - at) return false;
      if (u32(load<u8>(segmentEnd)) === one) isPlain = false;
    }
    const size = u32(segmentEnd - pattern);
    if (segmentEnd === patternEnd) {
      const start = anchored ? at : startOfLast(at, end, pattern, patternEnd, one);
      return matchAt(start, end, pattern, patternEnd, one) === end;
    }
    if (anchored) at = matchAt(at, end, pattern, segmentEnd, one);
    else if (isPlain) {
      at = find(at, end, pattern, size);
      if (at !== 0) at += size;
    } else at = findWild(at, end, pattern, size, one, scratch);
    pattern = segmentEnd + 1;
  }
  return false;
}

/** Where a segment would have to start to end with the text, or `start` if the text is too short. */
function startOfLast(start: usize, at: usize, segment: usize, segmentEnd: usize, one: u32): usize {
  while (segmentEnd > segment && at > start) {
    at = u32(load<u8>(--segmentEnd)) === one ? previousCharacter(at, start) : at - 1;
  }
  return at;
}

/** The scratch that `keepLike` needs for segments of up to `size` bytes. */
export function likeScratchBytes(size: u32): f64 {
  return size > SHORT_SEGMENT ? 258 * 8 * f64((size + 63) >> 6) : 0;
}

/** Of the rows whose bit is set, keeps those that match their pattern. */
export function keepLike(
  bits: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  patterns: usize,
  patternOffsets: usize,
  patternCodes: usize,
  any: u32,
  one: u32,
  scratch: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    if (!getBit(bits, row)) continue;
    const pattern = startOf(patterns, patternOffsets, patternCodes, row);
    const patternEnd = endOf(patterns, patternOffsets, patternCodes, row);
    const start = startOf(values, offsets, codes, row);
    putBit(bits, row, isLike(start, endOf(values, offsets, codes, row), pattern, patternEnd, any, one, scratch));
  }
}
