import { copyPadded, setU32 } from '../shared/inline/bytes';
import { Char } from '../shared/text/characters';
import { findLineBreak, pastLineBreak } from '../shared/text/line-breaks';

/** Counts line breaks: LF, CRLF and CR. A CR in the last byte is one. */
export function countLineBreaks(data: usize, length: u32): u32 {
  let count: u32 = 0;
  let afterReturn: u32 = 0;
  for (let at: u32 = 0; at < length; at += 16) {
    const bytes = v128.load(data + at);
    const inside = (1 << min<u32>(16, length - at)) - 1;
    const feeds = i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(i8(Char.LineFeed)))) & inside;
    const returns = i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(i8(Char.Return)))) & inside;
    count += popcnt(returns | (feeds & ~((returns << 1) | afterReturn)));
    afterReturn = returns >> 15;
  }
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
