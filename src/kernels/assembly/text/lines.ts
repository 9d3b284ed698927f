import { copyPadded, setU32 } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';
import { findLineBreak, pastLineBreak } from '../shared/text/search-characters';

/** So many matches can be counted in the lanes of a vector of bytes, four vectors at a time. */
const COUNTED_BYTES: usize = 63 * 64;

/** All ones in each lane where a line break starts. That is a CR, or an LF that follows no CR. */
// @inline
function breakStarts(at: usize): v128 {
  const bytes = v128.load(at);
  const returns = i8x16.splat(i8(Char.Return));
  const feeds = v128.andnot(i8x16.eq(bytes, i8x16.splat(i8(Char.LineFeed))), i8x16.eq(v128.load(at - 1), returns));
  return v128.or(feeds, i8x16.eq(bytes, returns));
}

/** Counts the line breaks that start between two offsets: LF, CRLF and CR. */
export function countLineBreaks(data: usize, from: u32, to: u32): u32 {
  const end = data + to;
  let at = data + from;
  let count: u32 = 0;
  // Nothing comes before the first byte.
  if (from === 0 && to > 0) count = u32(findLineBreak(data, data + 1) === at++);
  while (at + 64 <= end) {
    let lanes = i8x16.splat(0);
    for (const stop = min(end - 63, at + COUNTED_BYTES); at < stop; at += 64) {
      const low = i8x16.add(breakStarts(at), breakStarts(at + 16));
      lanes = i8x16.sub(lanes, i8x16.add(low, i8x16.add(breakStarts(at + 32), breakStarts(at + 48))));
    }
    const sums = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(lanes));
    count += i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1);
    count += i32x4.extract_lane(sums, 2) + i32x4.extract_lane(sums, 3);
  }
  for (; at < end; at += 16) count += popcnt(i8x16.bitmask(breakStarts(at)) & ((1 << min<u32>(16, end - at)) - 1));
  return count;
}

/** Where the line after the one at `from` starts, or else `length`. */
export function endOfLine(data: usize, from: u32, length: u32): u32 {
  return u32(pastLineBreak(findLineBreak(data + from, data + length), data + length) - data);
}

/** Copies at most `most` lines, without their breaks, as strings. It counts them, and `result` gets where they end. */
export function splitLines(
  result: usize,
  text: usize,
  offsets: usize,
  data: usize,
  from: u32,
  to: u32,
  most: u32,
): u32 {
  const end = data + to;
  let at = data + from;
  let target = text;
  let count: u32 = 0;
  setU32(offsets, 0, 0);
  while (at < end && count < most) {
    const lineBreak = findLineBreak(at, end);
    copyPadded(target, at, lineBreak - at);
    target += lineBreak - at;
    setU32(offsets, ++count, target - text);
    at = pastLineBreak(lineBreak, end);
  }
  setU32(result, 0, at - data);
  return count;
}
