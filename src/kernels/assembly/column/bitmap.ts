// Bitmaps are Arrow's: row 0 is the lowest bit. Bits past the last row hold anything.
import { BitOp } from '../../codes';
import { getBit, putBit, validRows } from '../shared/inline/bits';
import { u32At } from '../shared/inline/bytes';

export function combineBits(op: BitOp, target: usize, left: usize, right: usize, count: u32): void {
  for (let at: usize = 0; at < (count + 7) >> 3; at += 16) {
    const a = v128.load(left + at);
    const b = v128.load(right + at);
    if (op === BitOp.And) v128.store(target + at, v128.and(a, b));
    else if (op === BitOp.Or) v128.store(target + at, v128.or(a, b));
    else if (op === BitOp.AndNot) v128.store(target + at, v128.andnot(a, b));
    else v128.store(target + at, v128.xor(a, b));
  }
}

export function invertBits(target: usize, source: usize, count: u32): void {
  for (let at: usize = 0; at < (count + 7) >> 3; at += 16) v128.store(target + at, v128.not(v128.load(source + at)));
}

export function countBits(bits: usize, count: u32): u32 {
  let total: u64 = 0;
  for (let first: u32 = 0; first < count; first += 64) total += popcnt(validRows(bits, first, count));
  return u32(total);
}

/** Lists the positions of the set bits as u32, and returns their number. */
export function listBits(target: usize, bits: usize, count: u32): u32 {
  let next = target;
  for (let first: u32 = 0; first < count; first += 64) {
    let word = validRows(bits, first, count);
    const end = next + (usize(popcnt(word)) << 2);
    // Four at a time, whether or not there are four: a loop that ends after a varying count is mispredicted.
    for (; next < end; next += 16) {
      store<u32>(next, first + u32(ctz(word)));
      word &= word - 1;
      store<u32>(next, first + u32(ctz(word)), 4);
      word &= word - 1;
      store<u32>(next, first + u32(ctz(word)), 8);
      word &= word - 1;
      store<u32>(next, first + u32(ctz(word)), 12);
      word &= word - 1;
    }
    next = end;
  }
  return u32(next - target) >> 2;
}

/** Copies bits to `targetStart`, keeping the bits before it but not those after the range. */
export function copyBits(target: usize, targetStart: u32, source: usize, sourceStart: u32, count: u32): void {
  let done: u32 = 0;
  for (; done < count && ((targetStart + done) & 7) !== 0; done++) {
    putBit(target, targetStart + done, getBit(source, sourceStart + done));
  }
  for (; done < count; done += 56) {
    const from = sourceStart + done;
    store<u64>(target + ((targetStart + done) >> 3), load<u64>(source + (from >> 3)) >> u64(from & 7));
  }
}

/** Sets or clears bits from `start` on, keeping the bits before it but not those after the range. */
export function fillBits(target: usize, start: u32, count: u32, value: bool): void {
  let done: u32 = 0;
  for (; done < count && ((start + done) & 7) !== 0; done++) putBit(target, start + done, value);
  const pattern = i8x16.splat(value ? -1 : 0);
  for (; done < count; done += 128) v128.store(target + ((start + done) >> 3), pattern);
}

// @inline
function fourBits(bits: usize, indices: usize): u32 {
  const low = u32(getBit(bits, load<u32>(indices))) | (u32(getBit(bits, load<u32>(indices, 4))) << 1);
  return low | (u32(getBit(bits, load<u32>(indices, 8))) << 2) | (u32(getBit(bits, load<u32>(indices, 12))) << 3);
}

export function takeBits(target: usize, source: usize, indices: usize, count: u32): void {
  for (; count >= 8; count -= 8, indices += 32)
    store<u8>(target++, fourBits(source, indices) | (fourBits(source, indices + 16) << 4));
  let last: u32 = 0;
  for (let bit: u32 = 0; bit < count; bit++) last |= u32(getBit(source, u32At(indices, bit))) << bit;
  store<u8>(target, last);
}

/** As `takeBits`, for indices that ascend and leave few bits out. */
export function takeDenseBits(target: usize, source: usize, indices: usize, count: u32): void {
  for (let done: u32 = 0; done < count; done += 8, indices += 32) {
    const first = load<u32>(indices);
    if (count - done >= 8 && load<u32>(indices, 28) - first === 7)
      store<u8>(target + (done >> 3), u32(load<u16>(source + (first >> 3))) >> (first & 7));
    else takeBits(target + (done >> 3), source, indices, min(count - done, 8));
  }
}

/** Turns each bit into an i32 that is 0 or 1. */
export function bitsToIntegers(target: usize, bits: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) store<u32>(target + (index << 2), u32(getBit(bits, index)));
}

/** Sets a bit for each byte that is not zero. */
export function bytesToBits(target: usize, bytes: usize, count: u32): void {
  for (let first: u32 = 0; first < count; first += 16) {
    store<u16>(target + (first >> 3), i8x16.bitmask(i8x16.ne(v128.load(bytes + first), i8x16.splat(0))));
  }
}
