// Moves fields between columns and records, whose starts in `data` are u32 offsets. `field` is a place in the record.
import { getBit } from '../shared/inline/bits';
import { copyPadded, indexAt, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { copy } from './memory';

function putAll<T>(data: usize, starts: usize, values: usize, count: u32): void {
  for (; count >= 4; count -= 4, starts += 16, values += 4 * sizeof<T>()) {
    store<T>(data + load<u32>(starts), load<T>(values));
    store<T>(data + load<u32>(starts, 4), load<T>(values, sizeof<T>()));
    store<T>(data + load<u32>(starts, 8), load<T>(values, 2 * sizeof<T>()));
    store<T>(data + load<u32>(starts, 12), load<T>(values, 3 * sizeof<T>()));
  }
  for (let row: u32 = 0; row < count; row++) store<T>(data + u32At(starts, row), load<T>(values + row * sizeof<T>()));
}

function getAll<T>(values: usize, data: usize, starts: usize, count: u32): void {
  for (; count >= 4; count -= 4, starts += 16, values += 4 * sizeof<T>()) {
    store<T>(values, load<T>(data + load<u32>(starts)));
    store<T>(values, load<T>(data + load<u32>(starts, 4)), sizeof<T>());
    store<T>(values, load<T>(data + load<u32>(starts, 8)), 2 * sizeof<T>());
    store<T>(values, load<T>(data + load<u32>(starts, 12)), 3 * sizeof<T>());
  }
  for (let row: u32 = 0; row < count; row++) store<T>(values + row * sizeof<T>(), load<T>(data + u32At(starts, row)));
}

/** Writes values of 4, 8 or 16 bytes; or for width 0, bits, as a byte each. */
export function putField(data: usize, starts: usize, field: u32, width: u32, values: usize, count: u32): void {
  if (width === 4) putAll<u32>(data + field, starts, values, count);
  else if (width === 8) putAll<u64>(data + field, starts, values, count);
  else if (width === 16) putAll<v128>(data + field, starts, values, count);
  else
    for (let row: u32 = 0; row < count; row++) store<u8>(data + field + u32At(starts, row), u32(getBit(values, row)));
}

/** Reads values of 1, 4, 8 or 16 bytes. */
export function getField(values: usize, data: usize, starts: usize, field: u32, width: u32, count: u32): void {
  if (width === 1) getAll<u8>(values, data + field, starts, count);
  else if (width === 4) getAll<u32>(values, data + field, starts, count);
  else if (width === 8) getAll<u64>(values, data + field, starts, count);
  else getAll<v128>(values, data + field, starts, count);
}

/** Writes the length of each byte string, or 0 for null, and adds it to its record's size. `codes` may be 0. */
export function measureField(
  lengths: usize,
  sizes: usize,
  offsets: usize,
  codes: usize,
  validity: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const length = validity === 0 || getBit(validity, row) ? lengthAt(offsets, indexAt(codes, row)) : 0;
    setU32(lengths, row, length);
    setU32(sizes, row, u32At(sizes, row) + length);
  }
}

/**
 * Writes byte strings at each record's cursor, and moves it on. `ends` is where each record ends. It may overwrite the
 * rest of the record, and the first `spare` bytes of the next.
 */
export function putBytes(
  data: usize,
  cursors: usize,
  ends: usize,
  spare: u32,
  lengths: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const at = u32At(cursors, row);
    const length = u32At(lengths, row);
    const source = values + u32At(offsets, indexAt(codes, row));
    const room = u32At(ends, row) + spare - at;
    if (length <= 16 && room >= 16) v128.store(data + at, v128.load(source));
    else if (room >= length + 32) copyPadded(data + at, source, length);
    else copy(data + at, source, length);
    setU32(cursors, row, at + length);
  }
}

/** The reverse of `putBytes`, into a column whose offsets are known. */
export function getBytes(values: usize, offsets: usize, data: usize, cursors: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    copyPadded(values + u32At(offsets, row), data + u32At(cursors, row), lengthAt(offsets, row));
    setU32(cursors, row, u32At(cursors, row) + lengthAt(offsets, row));
  }
}

/** Finds the start of each item of lists that are stored as their items' records, which each begin with its size. */
export function findItems(starts: usize, data: usize, listStarts: usize, listOffsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    let at = u32At(listStarts, row);
    for (let item = u32At(listOffsets, row); item < u32At(listOffsets, row + 1); item++) {
      setU32(starts, item, at);
      at += load<u32>(data + at);
    }
  }
}

/** Moves each cursor on by its length. */
export function skipBytes(cursors: usize, lengths: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) setU32(cursors, row, u32At(cursors, row) + u32At(lengths, row));
}

/** Sets one bit of the u32 of each row that is null. */
export function markNulls(words: usize, bit: u32, validity: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++)
    setU32(words, row, u32At(words, row) | (u32(!getBit(validity, row)) << bit));
}

/** The reverse of `markNulls`. */
export function unmarkNulls(validity: usize, bit: u32, words: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row += 8, words += 32) {
    const low = i32x4.bitmask(i32x4.shl(v128.load(words), 31 - bit));
    store<u8>(validity + (row >> 3), ~(low | (i32x4.bitmask(i32x4.shl(v128.load(words, 16), 31 - bit)) << 4)));
  }
}

/** The bits that are set in any of some u32. */
export function anyBits(words: usize, count: u32): i32 {
  let bits: u32 = 0;
  for (let row: u32 = 0; row < count; row++) bits |= u32At(words, row);
  return bits;
}
