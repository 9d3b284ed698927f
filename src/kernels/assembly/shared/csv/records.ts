// Finds the delimiters and line breaks of CSV that lie outside quotes. It takes 64 bytes at a time, as masks with a bit
// for each byte. Where quotes are not simply round whole fields, or there is an escape character or a comment, it goes
// back to the start of the record and reads it field by field.
import { SplitStop } from '../../../codes';
import { oddUpTo } from '../inline/bits';
import { setU32, u32At } from '../inline/bytes';
import { Char, charAt } from '../text/characters';
import { findAny, findLineBreak } from '../text/search-characters';
import { closingQuote, skipPadding } from './fields';

const BLOCK: usize = 64;

/** What `scanRecords` last found. */
export namespace Records {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  /** Where the whole records end. */
  export let end: usize = 0;
  export let breakCount: u32 = 0;
  /** Where the last field that was read by itself starts. */
  export let field: usize = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

// @inline
function matches(at: usize, first: v128, second: v128): u64 {
  const bytes = v128.load(at);
  return u64(u32(i8x16.bitmask(v128.or(i8x16.eq(bytes, first), i8x16.eq(bytes, second)))));
}

/** A bit for each byte of a block that is one of two characters. */
// @inline
function maskOf(at: usize, first: v128, second: v128): u64 {
  const low = matches(at, first, second) | (matches(at + 16, first, second) << 16);
  return low | (matches(at + 32, first, second) << 32) | (matches(at + 48, first, second) << 48);
}

/** Writes the offsets of the lowest four bits, whether or not there are so many, and returns the other bits. */
// @inline
function listFour(target: usize, offset: u32, bits: u64): u64 {
  store<u32>(target, offset + u32(ctz(bits)));
  bits &= bits - 1;
  store<u32>(target, offset + u32(ctz(bits)), 4);
  bits &= bits - 1;
  store<u32>(target, offset + u32(ctz(bits)), 8);
  bits &= bits - 1;
  store<u32>(target, offset + u32(ctz(bits)), 12);
  return bits & (bits - 1);
}

/** Writes the place of the lowest line break among a block's separators, and returns the other line breaks. */
// @inline
function listBreak(target: usize, first: u32, separators: u64, breaks: u64): u64 {
  store<u32>(target, first + u32(popcnt(separators & ~breaks & (breaks - 1))));
  return breaks & (breaks - 1);
}

/**
 * Goes through the records from `from` on, and returns a `SplitStop`. If it `lists`, `bounds` gets the offset before
 * the first field and then that of each separator, and `breaks` the places in `bounds` of the line breaks. It stops soon
 * after either is full, and may write 80 entries past that. If it does not, it passes over records whose quoted field
 * goes on after its closing quote. These end at the first line break after the opening one.
 */
// @inline
export function scanRecords(
  lists: bool,
  data: usize,
  from: usize,
  end: usize,
  isLast: bool,
  delimiter: i32,
  quote: i32,
  escaper: i32,
  comment: i32,
  bounds: usize,
  maxBounds: u32,
  breaks: usize,
  maxBreaks: u32,
): i32 {
  const delimiterBytes = i8x16.splat(i8(delimiter));
  const quoteBytes = i8x16.splat(i8(quote));
  const feedBytes = i8x16.splat(i8(Char.LineFeed));
  const returnBytes = i8x16.splat(i8(Char.Return));
  const quoting: u64 = quote < 0 ? 0 : u64.MAX_VALUE;
  const hasOthers = escaper !== quote || comment >= 0;
  let stop = SplitStop.Starved;
  let record = from;
  let count: u32 = 1;
  let breakCount: u32 = 0;
  if (lists) setU32(bounds, 0, u32(from - data) - 1);
  for (let goesOn = true; goesOn; ) {
    // What the last byte of a block hands on: whether it is in quotes, may precede a quote, or closes quotes.
    let wasInside: u64 = 0;
    let mayOpen: u64 = 1;
    let wasClosing: u64 = 0;
    let block = record;
    for (; block + BLOCK <= end && (!lists || (count <= maxBounds && breakCount < maxBreaks)); block += BLOCK) {
      if (
        hasOthers &&
        maskOf(block, i8x16.splat(i8(escaper === quote ? comment : escaper)), i8x16.splat(i8(comment))) !== 0
      )
        break;
      const quotes = maskOf(block, quoteBytes, quoteBytes) & quoting;
      const inside = oddUpTo(quotes) ^ wasInside;
      const closing = quotes & ~inside;
      const lineBreaks = maskOf(block, feedBytes, returnBytes) & ~inside;
      const separators = (maskOf(block, delimiterBytes, delimiterBytes) & ~inside) | lineBreaks;
      const strayOpening = quotes & inside & ~(((separators | closing) << 1) | mayOpen);
      if ((strayOpening | (((closing << 1) | wasClosing) & ~(separators | quotes))) !== 0) break;
      wasInside = u64(i64(inside) >> 63);
      mayOpen = (separators | closing) >> 63;
      wasClosing = closing >> 63;
      record = select<usize>(block + BLOCK - usize(clz(lineBreaks)), record, lineBreaks !== 0);
      if (!lists) continue;
      // A fixed number is written, so that the processor seldom has to guess how many there are.
      const offset = u32(block - data);
      let target = bounds + (count << 2);
      let rest = listFour(target + 16, offset, listFour(target, offset, separators));
      for (target += 32; rest !== 0; target += 16) rest = listFour(target, offset, rest);
      target = breaks + (breakCount << 2);
      rest = listBreak(target + 4, count, separators, listBreak(target, count, separators, lineBreaks));
      for (target += 8; rest !== 0; target += 4) rest = listBreak(target, count, separators, rest);
      count += u32(popcnt(separators));
      breakCount += u32(popcnt(lineBreaks));
    }
    if (lists) count = breakCount > 0 ? u32At(breaks, breakCount - 1) + 1 : 1;

    let at = record;
    for (; record < block + BLOCK; at++) {
      goesOn = false;
      if (record >= end) break;
      if (lists && (count > maxBounds || breakCount >= maxBreaks)) {
        stop = SplitStop.Full;
        break;
      }
      const start = skipPadding(at, end, delimiter);
      if (at === record && charAt(at, end) === comment) at = findLineBreak(at, end);
      else if (charAt(start, end) !== quote) at = findAny(at, end, delimiter, Char.LineFeed, Char.Return);
      else {
        Records.field = at;
        at = closingQuote(start + 1, end, quote, escaper);
        if (at === end && isLast) stop = SplitStop.OpenQuote;
        if (at === end) break;
        at = skipPadding(at + 1, end, delimiter);
        const next = charAt(at, end);
        if (at < end && next !== delimiter && next !== Char.LineFeed && next !== Char.Return) {
          stop = SplitStop.TextAfterQuote;
          if (lists) break;
          at = findLineBreak(start, end);
        }
      }
      if (at === end && !isLast) break;
      goesOn = true;
      if (lists) setU32(bounds, count++, u32(at - data));
      if (charAt(at, end) === delimiter) continue;
      if (lists) setU32(breaks, breakCount++, count - 1);
      record = min(at + 1, end);
    }
  }
  Records.end = record;
  Records.breakCount = breakCount;
  return stop;
}
