// Gives values their codes in a dictionary that is being written. Its hash table has `mask + 1` u32 slots, more than
// the `room` for entries, is probed linearly, and holds each code plus one. Values are equal only if their bits are.
// Both kernels keep the number of entries in the u32 at `size`, stop at the first value for which there is no room, and
// return how many they have coded.
import { copyPadded, lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';

const MULTIPLIER: u64 = 0x9e3779b97f4a7c15;

function internAll<T>(
  codes: usize,
  values: usize,
  count: u32,
  size: usize,
  slots: usize,
  mask: u32,
  entries: usize,
  room: u32,
): u32 {
  const shift = u64(32 + clz(mask));
  let row: u32 = 0;
  for (; row < count; row++) {
    const value = load<T>(values + row * sizeof<T>());
    let cursor = u32((u64(value) * MULTIPLIER) >> shift);
    let slot = u32At(slots, cursor);
    while (slot !== 0 && load<T>(entries + (slot - 1) * sizeof<T>()) !== value) {
      cursor = (cursor + 1) & mask;
      slot = u32At(slots, cursor);
    }
    if (slot === 0) {
      slot = load<u32>(size) + 1;
      if (slot > room) break;
      store<T>(entries + (slot - 1) * sizeof<T>(), value);
      store<u32>(size, slot);
      setU32(slots, cursor, slot);
    }
    setU32(codes, row, slot - 1);
  }
  return row;
}

/** For values of 4 or 8 bytes. */
export function internWords(
  width: u32,
  codes: usize,
  values: usize,
  count: u32,
  size: usize,
  slots: usize,
  mask: u32,
  entries: usize,
  room: u32,
): u32 {
  if (width === 4) return internAll<u32>(codes, values, count, size, slots, mask, entries, room);
  return internAll<u64>(codes, values, count, size, slots, mask, entries, room);
}

/** For byte strings, whose hashes `codes` holds at first. The entries may take `byteRoom` bytes. */
export function internStrings(
  codes: usize,
  data: usize,
  offsets: usize,
  count: u32,
  size: usize,
  slots: usize,
  mask: u32,
  entries: usize,
  entryOffsets: usize,
  room: u32,
  byteRoom: u32,
): u32 {
  let row: u32 = 0;
  for (; row < count; row++) {
    const start = data + u32At(offsets, row);
    const length = lengthAt(offsets, row);
    let cursor = u32At(codes, row) & mask;
    let slot = u32At(slots, cursor);
    while (slot !== 0) {
      const sameLength = lengthAt(entryOffsets, slot - 1) === length;
      if (sameLength && orderBytes(start, length, entries + u32At(entryOffsets, slot - 1), length) === 0) break;
      cursor = (cursor + 1) & mask;
      slot = u32At(slots, cursor);
    }
    if (slot === 0) {
      slot = load<u32>(size) + 1;
      const end = u32At(entryOffsets, slot - 1);
      if (slot > room || length > byteRoom - end) break;
      copyPadded(entries + end, start, length);
      setU32(entryOffsets, slot, end + length);
      store<u32>(size, slot);
      setU32(slots, cursor, slot);
    }
    setU32(codes, row, slot - 1);
  }
  return row;
}

/** How many runs of equal neighbours some u32 values make. */
export function countRuns(values: usize, count: u32): u32 {
  let runs = u32(count > 0);
  let row: u32 = 1;
  for (; row + 4 <= count; row += 4) {
    const at = values + (row << 2);
    runs += popcnt(i32x4.bitmask(i32x4.ne(v128.load(at), v128.load(at - 4))));
  }
  for (; row < count; row++) runs += u32(u32At(values, row) !== u32At(values, row - 1));
  return runs;
}
