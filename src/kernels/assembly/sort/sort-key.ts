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
import { reversed } from '../shared/inline/key-words';
import { canonicalBits } from '../shared/inline/order';

const SIGN: u64 = 0x8000000000000000;

// A part is described to `writeKeys` by u32:
//
//   | storage type | nullable | nulls first | descending | validity | values | offsets | codes |
const PART: u32 = 32;
const NULLABLE = 4;
const NULLS_FIRST = 8;
const DESCENDING = 12;
const VALIDITY = 16;
const VALUES = 20;
const OFFSETS = 24;
const CODES = 28;

/** A bit for each of the first `rest` of some bytes that needs an escape. */
// @inline
function escapesAt(bytes: v128, rest: u32): u32 {
  return i8x16.bitmask(i8x16.lt_u(bytes, i8x16.splat(2))) & ((1 << min(rest, 16)) - 1);
}

/** How many bytes of a column's strings need an escape. */
export function countEscapes(values: usize, offsets: usize, codes: usize, count: u32): f64 {
  let total: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const start = values + u32At(offsets, indexAt(codes, row));
    const length = lengthAt(offsets, indexAt(codes, row));
    for (let at: u32 = 0; at < length; at += 16) total += u64(popcnt(escapesAt(v128.load(start + at), length - at)));
  }
  return f64(total);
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

function writeEscaped(at: usize, start: usize, length: u32, invert: u32): usize {
  for (const end = start + length; start < end; start++) {
    let byte = u32(load<u8>(start));
    if (byte < 2) {
      store<u8>(at++, 1 ^ invert);
      byte++;
    }
    store<u8>(at++, byte ^ invert);
  }
  return at;
}

// @inline
function writeWord(at: usize, word: u64): usize {
  v128.store64_lane(at, reversed(i64x2.splat(word)), 0);
  return at + 8;
}

// @inline
function writeInteger(at: usize, value: i64): usize {
  const size = (71 - u32(clz(value ^ (value >> 63)))) >> 3;
  store<u8>(at, (0x80 + size) ^ u32(value >> 63));
  writeWord(at + 1, value << u64(64 - (size << 3)));
  return at + 1 + size;
}

/**
 * Writes the keys of some rows, and their `count + 1` offsets. Unless there is room for `escapes`, it gives up at the
 * first byte that needs one, and returns false.
 */
export function writeKeys(keys: usize, offsets: usize, parts: usize, partCount: u32, escapes: bool, count: u32): bool {
  const end = parts + partCount * PART;
  let at = keys;
  for (let row: u32 = 0; row < count; row++) {
    setU32(offsets, row, u32(at - keys));
    for (let part = parts; part < end; part += PART) {
      const storage = load<StorageType>(part);
      const values = load<usize>(part, VALUES);
      const invert = 0 - u64(load<u32>(part, DESCENDING));
      const valid = isValid(load<usize>(part, VALIDITY), row);
      if (storage === StorageType.I64 || storage === StorageType.I32) {
        const value =
          storage === StorageType.I32 ? i64(load<i32>(values + (row << 2))) : load<i64>(values + (row << 3));
        if (valid) at = writeInteger(at, value ^ i64(invert));
        else store<u8>(at++, load<u32>(part, NULLS_FIRST) - 1);
        continue;
      }
      store<u8>(at, u32(u32(valid) === load<u32>(part, NULLS_FIRST)));
      at += load<u32>(part, NULLABLE);
      if (!valid) continue;
      if (storage === StorageType.F64) {
        const bits = canonicalBits(load<f64>(values + (row << 3)));
        at = writeWord(at, bits ^ (u64(i64(bits) >> 63) | SIGN) ^ invert);
      } else if (storage === StorageType.Bytes) {
        const entry = indexAt(load<usize>(part, CODES), row);
        const start = values + u32At(load<usize>(part, OFFSETS), entry);
        const length = lengthAt(load<usize>(part, OFFSETS), entry);
        let found: u32 = 0;
        for (let done: u32 = 0; done < length; done += 16) {
          const bytes = v128.load(start + done);
          found |= escapesAt(bytes, length - done);
          v128.store(at + done, v128.xor(bytes, i64x2.splat(invert)));
        }
        if (found !== 0 && !escapes) return false;
        at = found === 0 ? at + length : writeEscaped(at, start, length, u32(invert));
        store<u8>(at++, u32(invert));
      } else if (storage === StorageType.I128) {
        at = writeWord(at, load<u64>(values + (row << 4), 8) ^ SIGN ^ invert);
        at = writeWord(at, load<u64>(values + (row << 4)) ^ invert);
      } else store<u8>(at++, u32(getBit(values, row)) ^ u32(invert));
    }
  }
  setU32(offsets, count, u32(at - keys));
  return true;
}
