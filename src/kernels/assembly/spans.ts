// While a page is decoded, a byte string is a span into that page, and so has a fixed width like any other value:
//
//   | address: u32 | length: u32 |
import { copyPadded, lengthAt, setU32, u32At } from './inline/bytes';

/** Lists `count` strings that each follow their u32 length. Returns the bytes they took, or -1 if they pass `length`. */
export function readPrefixedSpans(spans: usize, source: usize, length: usize, count: u32): f64 {
  let at: usize = 0;
  for (let index: u32 = 0; index < count; index++) {
    if (length - at < 4) return -1;
    const size = load<u32>(source + at);
    at += 4;
    if (size > length - at) return -1;
    store<usize>(spans + (index << 3), source + at);
    store<u32>(spans + (index << 3), size, 4);
    at += size;
  }
  return f64(at);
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
