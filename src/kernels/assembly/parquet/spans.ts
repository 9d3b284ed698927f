// While a page is decoded, a byte string is a span into that page, and so has a fixed width like any other value:
//
//   | address: u32 | length: u32 |
import { copyPadded, lengthAt, setU32, u32At } from '../shared/inline/bytes';

/** Lists of strings stop once they cover this many bytes, so that the caller can end a batch that grows too large. */
const STEP_BYTES: u32 = 32768;

/**
 * Each length tells where the next one is, so the bytes this far on are loaded early, into the cache. It must stay within
 * the heap's `READ_MARGIN`.
 */
const AHEAD: usize = 768;

/**
 * Lists up to `count` strings that each follow their u32 length, and returns their number: 0 only if none is whole. It
 * stops after a step, or after `enough` bytes if that is more.
 */
export function readPrefixedSpans(spans: usize, source: usize, length: usize, count: u32, enough: usize): u32 {
  const limit = max(enough, STEP_BYTES);
  let index: u32 = 0;
  for (let at: usize = 0; index < count && at < limit && length - at >= 4; index++) {
    const size = load<u32>(source + at);
    load<u8>(source + at, AHEAD);
    load<u8>(source + at, AHEAD + 64);
    at += 4;
    if (size > length - at) break;
    store<usize>(spans + (index << 3), source + at);
    store<u32>(spans + (index << 3), size, 4);
    at += size;
  }
  return index;
}

/** As `readPrefixedSpans`, for strings that lie end to end and whose u32 lengths are given. */
export function measuredSpans(spans: usize, source: usize, length: usize, lengths: usize, count: u32): u32 {
  let index: u32 = 0;
  for (let at: usize = 0; index < count && at < STEP_BYTES && u32At(lengths, index) <= length - at; index++) {
    store<usize>(spans + (index << 3), source + at);
    store<u32>(spans + (index << 3), u32At(lengths, index), 4);
    at += u32At(lengths, index);
  }
  return index;
}

/** How many of `count` strings, each a prefix and a suffix of the given u32 lengths, make one step. */
export function stepOfPrefixed(prefixes: usize, suffixes: usize, count: u32): u32 {
  let index: u32 = 0;
  for (let total: u64 = 0; index < count && total < STEP_BYTES; index++)
    total += u64(u32At(prefixes, index)) + u64(u32At(suffixes, index));
  return index;
}

/** The bytes of strings that each are a prefix of the last and then a span; -1 if a prefix is longer than the last. */
export function measurePrefixed(spans: usize, prefixes: usize, lastLength: u32, count: u32): f64 {
  let total: u64 = 0;
  for (let index: u32 = 0; index < count; index++) {
    if (u32At(prefixes, index) > lastLength) return -1;
    lastLength = u32At(prefixes, index) + load<u32>(spans + (index << 3), 4);
    total += u64(lastLength);
  }
  return f64(total);
}

/** Writes those strings out in full, and points the spans at them. */
export function joinPrefixed(target: usize, spans: usize, prefixes: usize, last: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++, spans += 8) {
    const prefix = u32At(prefixes, index);
    copyPadded(target, last, prefix);
    copyPadded(target + prefix, load<usize>(spans), load<u32>(spans, 4));
    last = target;
    store<usize>(spans, target);
    store<u32>(spans, prefix + load<u32>(spans, 4), 4);
    target += load<u32>(spans, 4);
  }
}

/** Whether every span is `length` bytes long. */
export function spansHaveLength(spans: usize, length: u32, count: u32): bool {
  for (let index: u32 = 0; index < count; index++) if (load<u32>(spans + (index << 3), 4) !== length) return false;
  return true;
}

/** Lists `count` strings of `width` bytes each. */
export function fixedSpans(spans: usize, source: usize, width: u32, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    store<usize>(spans + (index << 3), source + index * width);
    store<u32>(spans + (index << 3), width, 4);
  }
}

/** Lists the strings of a dictionary that `codes` name. */
export function codeSpans(spans: usize, data: usize, offsets: usize, codes: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    const code = u32At(codes, index);
    store<usize>(spans + (index << 3), data + u32At(offsets, code));
    store<u32>(spans + (index << 3), lengthAt(offsets, code), 4);
  }
}

/** The bytes that spans cover. */
export function measureSpans(spans: usize, count: u32): f64 {
  let total: u64 = 0;
  for (const end = spans + (count << 3); spans < end; spans += 8) total += u64(load<u32>(spans, 4));
  return f64(total);
}

/** Writes the `count + 1` offsets of the strings laid end to end, and returns the last without wrapping it. */
export function spanOffsets(offsets: usize, spans: usize, count: u32): f64 {
  let end: u64 = 0;
  store<u32>(offsets, 0);
  for (let index: u32 = 0; index < count; index++) {
    end += u64(load<u32>(spans + (index << 3), 4));
    setU32(offsets, index + 1, u32(end));
  }
  return f64(end);
}

export function copySpans(target: usize, spans: usize, count: u32): void {
  for (const end = spans + (count << 3); spans < end; spans += 8) {
    const length = load<u32>(spans, 4);
    copyPadded(target, load<usize>(spans), length);
    target += length;
  }
}

/** Whether no string starts inside a UTF-8 character. Then, if all of them together are valid, each one is. */
export function startOnCharacters(data: usize, offsets: usize, count: u32): bool {
  const end = u32At(offsets, count);
  for (let index: u32 = 0; index < count; index++) {
    const start = u32At(offsets, index);
    if (start < end && (load<u8>(data + start) & 0xc0) === 0x80) return false;
  }
  return true;
}

/** Reads big-endian two's complement integers into values of 8 or 16 bytes. Returns false if one does not fit. */
export function spansToIntegers(width: u32, target: usize, spans: usize, count: u32): bool {
  for (const end = spans + (count << 3); spans < end; spans += 8, target += width) {
    let start = load<usize>(spans);
    let length = load<u32>(spans, 4);
    if (length === 0) return false;
    for (; length > width; start++, length--) {
      if (load<i8>(start) !== load<i8>(start, 1) >> 7) return false;
    }
    const leading = i64(bswap<u64>(load<u64>(start))) >> i64((0 - length) << 3);
    if (length > 8) {
      store<u64>(target, bswap<u64>(load<u64>(start + length - 8)));
      store<i64>(target, leading, 8);
    } else {
      store<i64>(target, leading);
      if (width === 16) store<i64>(target, leading >> 63, 8);
    }
  }
  return true;
}
