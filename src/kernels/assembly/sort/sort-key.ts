// A sort key is a byte string that compares as its row does. It is each column's part in turn:
//
//   | 0 or 1, by where nulls go (nullable columns only) | the value, absent if null, inverted if descending |
//
// Numbers are big-endian with the sign flipped. In byte strings 0 is written 1 1 and 1 is written 1 2, and a 0 ends
// them. Most integers of 32 or 64 bits are far smaller than their type, and short keys sort much faster. So their part
// is
//
//   | 0x80 + n, or 0x7f - n if negative, or 0 or 0xff for null | the n bytes that are not just the sign |
//
// No key is the start of another.
import { StorageType } from '../../codes';
import { getBit, isValid } from '../shared/inline/bits';
import { indexAt, lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { canonicalBits } from '../shared/inline/order';

const SIGN: u64 = 0x8000000000000000;

function escapedLength(start: usize, length: u32): u32 {
  let total = length + 1;
  for (let at: u32 = 0; at < length; at += 16) {
    const low = i8x16.bitmask(i8x16.lt_u(v128.load(start + at), i8x16.splat(2)));
    total += popcnt(length - at < 16 ? low & ((1 << (length - at)) - 1) : low);
  }
  return total;
}

// @inline
function significantBytes(value: i64): u32 {
  return (71 - u32(clz(value ^ (value >> 63)))) >> 3;
}

// @inline
function integerAt(storage: StorageType, values: usize, row: u32): i64 {
  return storage === StorageType.I32 ? i64(load<i32>(values + (row << 2))) : load<i64>(values + (row << 3));
}

/** As `measureKeys`, for I32 and I64. */
export function measureIntegerKeys(
  storage: StorageType,
  sizes: usize,
  values: usize,
  validity: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const size = isValid(validity, row) ? significantBytes(integerAt(storage, values, row)) : 0;
    setU32(sizes, row, u32At(sizes, row) + 1 + size);
  }
}

/** As `writeKeys`, for I32 and I64. Unless it is the keys' `first` part, it must keep the bytes that follow its own. */
export function writeIntegerKeys(
  storage: StorageType,
  keys: usize,
  cursors: usize,
  first: bool,
  nullsFirst: bool,
  descending: bool,
  values: usize,
  validity: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const at = keys + u32At(cursors, row);
    let size: u32 = 0;
    if (isValid(validity, row)) {
      const value = integerAt(storage, values, row) ^ -i64(descending);
      size = significantBytes(value);
      // In two steps, since a shift by 64 does nothing.
      const half = u64(size << 2);
      const bytes = bswap<u64>((value << (32 - half)) << (32 - half));
      store<u64>(at, first ? bytes : bytes | (load<u64>(at, 1) & ((u64.MAX_VALUE << half) << half)), 1);
      store<u8>(at, (0x80 + size) ^ u32(value >> 63));
    } else store<u8>(at, nullsFirst ? 0 : 0xff);
    setU32(cursors, row, u32At(cursors, row) + 1 + size);
  }
}

/** Adds the size of a column's part to each u32 in `sizes`. `offsets` is 0 where values are `width` bytes wide. */
export function measureKeys(
  sizes: usize,
  width: u32,
  nullable: bool,
  values: usize,
  offsets: usize,
  codes: usize,
  validity: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    let size = u32At(sizes, row) + u32(nullable);
    if (isValid(validity, row)) {
      const entry = indexAt(codes, row);
      size += offsets === 0 ? width : escapedLength(values + u32At(offsets, entry), lengthAt(offsets, entry));
    }
    setU32(sizes, row, size);
  }
}

/** Turns `count` sizes into `count + 1` offsets, in place, and returns their total without wrapping it. */
export function sizesToOffsets(sizes: usize, count: u32): f64 {
  let total: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const size = u32At(sizes, row);
    setU32(sizes, row, u32(total));
    total += u64(size);
  }
  setU32(sizes, count, u32(total));
  return f64(total);
}

// @inline
function writeEscaped(at: usize, start: usize, length: u32, invert: u32): usize {
  for (const end = start + length; start < end; start++) {
    let byte = u32(load<u8>(start));
    if (byte < 2) {
      store<u8>(at++, 1 ^ invert);
      byte++;
    }
    store<u8>(at++, byte ^ invert);
  }
  store<u8>(at, invert);
  return at + 1;
}

// @inline
function writeWord(at: usize, word: u64): usize {
  store<u64>(at, bswap<u64>(word));
  return at + 8;
}

/** Writes a column's part of each key at the row's offset in `cursors`, and moves that offset on. */
export function writeKeys(
  storage: StorageType,
  keys: usize,
  cursors: usize,
  nullable: bool,
  nullsFirst: bool,
  descending: bool,
  values: usize,
  offsets: usize,
  codes: usize,
  validity: usize,
  count: u32,
): void {
  const invert: u64 = descending ? u64.MAX_VALUE : 0;
  for (let row: u32 = 0; row < count; row++) {
    let at = keys + u32At(cursors, row);
    const valid = isValid(validity, row);
    if (nullable) store<u8>(at++, u32(valid === nullsFirst));
    if (valid) {
      if (storage === StorageType.F64) {
        const bits = canonicalBits(load<f64>(values + (row << 3)));
        at = writeWord(at, bits ^ (u64(i64(bits) >> 63) | SIGN) ^ invert);
      } else if (storage === StorageType.I128) {
        at = writeWord(at, load<u64>(values + (row << 4), 8) ^ SIGN ^ invert);
        at = writeWord(at, load<u64>(values + (row << 4)) ^ invert);
      } else if (storage === StorageType.Bit) store<u8>(at++, u32(getBit(values, row)) ^ u32(invert));
      else {
        const entry = indexAt(codes, row);
        at = writeEscaped(at, values + u32At(offsets, entry), lengthAt(offsets, entry), u32(invert));
      }
    }
    setU32(cursors, row, u32(at - keys));
  }
}
