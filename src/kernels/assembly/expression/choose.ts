// Operands come with masks, as in `compare.ts`.
import { takeBits } from '../column/bitmap';

/** Chooses the 16 bytes at `at`, by the bit of `bits` that each lane of `own` has. */
// @inline
function chooseVector(target: usize, at: usize, bits: v128, own: v128, yes: usize, no: usize): void {
  v128.store(target + at, v128.bitselect(v128.load(yes), v128.load(no), i32x4.eq(v128.and(bits, own), own)));
}

/** Picks values of 4, 8 or 16 bytes from `yes` where a bit is set, and from `no` elsewhere. */
export function chooseValues(
  width: u32,
  target: usize,
  bits: usize,
  yes: usize,
  yesMask: u32,
  no: usize,
  noMask: u32,
  count: u32,
): void {
  // Two vectors hold 8, 4 or 2 rows.
  const rows = 32 / width;
  const first = width === 4 ? i32x4(1, 2, 4, 8) : width === 8 ? i32x4(1, 1, 2, 2) : i32x4(1, 1, 1, 1);
  const second = i32x4.shl(first, rows >> 1);
  for (let row: u32 = 0, at: usize = 0; row < count; row += rows, at += 32) {
    const own = i32x4.splat(u32(load<u8>(bits + (row >> 3))) >> (row & 7));
    const yesAt = yes + (at & yesMask);
    const noAt = no + (at & noMask);
    chooseVector(target, at, own, first, yesAt, noAt);
    chooseVector(target, at + 16, own, second, yesAt + (16 & yesMask), noAt + (16 & noMask));
  }
}

/** Gives each row the bit of its code, where `bits` has one for each of a dictionary's `entries`. */
export function lookUpBits(target: usize, bits: usize, entries: u32, codes: usize, count: u32): void {
  if (entries <= 128) {
    // All the bits fit one vector, in which 16 codes find their bytes at once.
    const table = v128.load(bits);
    const powers = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
    for (let row: u32 = 0; row < count; row += 16, codes += 64) {
      const low = i16x8.narrow_i32x4_s(v128.load(codes), v128.load(codes, 16));
      const small = i8x16.narrow_i16x8_u(low, i16x8.narrow_i32x4_s(v128.load(codes, 32), v128.load(codes, 48)));
      const own = i8x16.swizzle(powers, v128.and(small, i8x16.splat(7)));
      const bytes = i8x16.swizzle(table, i8x16.shr_u(small, 3));
      store<u16>(target + (row >> 3), i8x16.bitmask(i8x16.eq(v128.and(bytes, own), own)));
    }
  } else takeBits(target, bits, codes, count);
}
