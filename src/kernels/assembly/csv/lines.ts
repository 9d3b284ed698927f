import { Char } from '../shared/text/characters';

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
