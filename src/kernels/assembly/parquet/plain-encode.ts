// The PLAIN forms of values whose storage types differ from them.
import { copyPadded, lengthAt, u32At } from '../shared/inline/bytes';

const NANOSECONDS_PER_MILLISECOND: u64 = 1000000;

/** Writes byte strings, each after its length as a u32. */
export function writePrefixed(target: usize, data: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const length = lengthAt(offsets, row);
    store<u32>(target, length);
    copyPadded(target + 4, data + u32At(offsets, row), length);
    target += 4 + length;
  }
}

/** Writes i128 values with their high byte first. */
export function writeBigEndian(target: usize, source: usize, count: u32): void {
  const reversed = i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  for (let at: usize = 0; at < count << 4; at += 16) {
    v128.store(target + at, i8x16.swizzle(v128.load(source + at), reversed));
  }
}

/** The reverse of `readIntervals`. Stops at the first whose time is not a u32 of milliseconds, and returns its row. */
export function writeIntervals(target: usize, source: usize, count: u32): u32 {
  let row: u32 = 0;
  for (; row < count; row++, target += 12, source += 16) {
    const nanoseconds = load<u64>(source, 8);
    const milliseconds = u32(nanoseconds / NANOSECONDS_PER_MILLISECOND);
    if (u64(milliseconds) * NANOSECONDS_PER_MILLISECOND !== nanoseconds) break;
    store<u64>(target, load<u64>(source));
    store<u32>(target, milliseconds, 8);
  }
  return row;
}
