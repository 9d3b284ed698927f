// Searches of text. Each sets bits in a bitmap that starts out clear: a test for the rows that pass, and `markNeedles`
// for the bytes at which a needle starts.
import { setBit } from '../shared/inline/bits';
import { lengthAt, orderBytes, u32At } from '../shared/inline/bytes';
import { endOf, nextCharacter, startOf } from '../shared/inline/strings';
import { find } from '../shared/text/find';

/** Up to this size, comparing every byte of a needle at every place is cheap even for the most repetitive text. */
const SHORT_NEEDLE: u32 = 16;

/** All ones in each of the 16 lanes from `at` on that holds the byte. */
// @inline
function lanesWith(at: usize, byte: v128): v128 {
  return i8x16.eq(v128.load(at), byte);
}

/** A bit for each lane of four vectors of bytes. */
// @inline
function bitsOfLanes(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = u32(i8x16.bitmask(a) | (i8x16.bitmask(b) << 16));
  return u64(low) | (u64(u32(i8x16.bitmask(c) | (i8x16.bitmask(d) << 16))) << 32);
}

/** The row that holds the byte at `offset`, which is `row` or a later one. */
// @inline
function rowOf(offsets: usize, row: u32, offset: u32): u32 {
  const sought = i32x4.splat(offset);
  let later: u32 = 0;
  for (; later === 0; row += 8) {
    const first = i32x4.gt_s(v128.load(offsets + (row << 2), 4), sought);
    later = i16x8.bitmask(i16x8.narrow_i32x4_s(first, i32x4.gt_s(v128.load(offsets + (row << 2), 20), sought)));
  }
  return row - 8 + ctz(later);
}

/** Goes through all bytes of a column at once, and sets a bit for each match, or else for each row with one. */
// @inline
function sweep(
  marksBytes: bool,
  bits: usize,
  values: usize,
  offsets: usize,
  needle: usize,
  size: u32,
  count: u32,
): void {
  const first = u32At(offsets, 0);
  const end = u32At(offsets, count);
  // Letters of one script share their first byte, so the second tells more.
  const early = u32(size > 2 && load<u8>(needle) >= 0xc0);
  const earlyByte = v128.load8_splat(needle + early);
  const lastByte = v128.load8_splat(needle + size - 1);
  let row: u32 = 0;
  let free = first;
  for (let block = first; block + size <= end; block += 64) {
    const at = values + block;
    const earlyAt = at + early;
    const lastAt = at + size - 1;
    let a = v128.and(lanesWith(earlyAt, earlyByte), lanesWith(lastAt, lastByte));
    let b = v128.and(lanesWith(earlyAt + 16, earlyByte), lanesWith(lastAt + 16, lastByte));
    let c = v128.and(lanesWith(earlyAt + 32, earlyByte), lanesWith(lastAt + 32, lastByte));
    let d = v128.and(lanesWith(earlyAt + 48, earlyByte), lanesWith(lastAt + 48, lastByte));
    if (!v128.any_true(v128.or(v128.or(a, b), v128.or(c, d)))) continue;
    for (let index: u32 = 1 - early; index < size - 1; index++) {
      const byte = v128.load8_splat(needle + index);
      a = v128.and(a, lanesWith(at + index, byte));
      b = v128.and(b, lanesWith(at + index + 16, byte));
      c = v128.and(c, lanesWith(at + index + 32, byte));
      d = v128.and(d, lanesWith(at + index + 48, byte));
    }
    let places = bitsOfLanes(a, b, c, d);
    for (; places !== 0; places &= places - 1) {
      const offset = block + u32(ctz(places));
      if (offset + size > end) return;
      row = rowOf(offsets, row, offset);
      if (offset < free || offset + size > u32At(offsets, row + 1)) continue;
      setBit(bits, marksBytes ? offset - first : row);
      free = offset + size;
    }
  }
}

/** Looks for one needle in all bytes of a column at once, so that rows without it cost nothing of their own. */
export function containNeedle(bits: usize, values: usize, offsets: usize, needle: usize, size: u32, count: u32): void {
  if (size > 0 && size <= SHORT_NEEDLE) {
    sweep(false, bits, values, offsets, needle, size, count);
    return;
  }
  const end = values + u32At(offsets, count);
  for (let row: u32 = 0; row < count; row++) {
    // A search costs at least the needle's size, so it must start in a row that pays for that.
    if (lengthAt(offsets, row) < size) continue;
    const found = find(values + u32At(offsets, row), end, needle, size);
    if (found === 0) return;
    const offset = u32(found - values);
    while (size > 0 && u32At(offsets, row + 1) <= offset) row++;
    if (offset + size <= u32At(offsets, row + 1)) setBit(bits, row);
  }
}

/** Looks for each row's own needle. */
export function containEach(
  bits: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  needles: usize,
  needleOffsets: usize,
  needleCodes: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const needle = startOf(needles, needleOffsets, needleCodes, row);
    const size = u32(endOf(needles, needleOffsets, needleCodes, row) - needle);
    if (find(startOf(values, offsets, codes, row), endOf(values, offsets, codes, row), needle, size)) setBit(bits, row);
  }
}

/** Tests for each row's own suffix, or else prefix. */
export function haveAffix(
  atEnd: bool,
  bits: usize,
  values: usize,
  offsets: usize,
  codes: usize,
  affixes: usize,
  affixOffsets: usize,
  affixCodes: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const affix = startOf(affixes, affixOffsets, affixCodes, row);
    const size = u32(endOf(affixes, affixOffsets, affixCodes, row) - affix);
    const start = startOf(values, offsets, codes, row);
    const end = endOf(values, offsets, codes, row);
    if (size <= end - start && orderBytes(atEnd ? end - size : start, size, affix, size) === 0) setBit(bits, row);
  }
}

/**
 * Marks where each row's needle occurs in it, from left to right and without overlaps. Bit 0 stands for the column's
 * first byte. An empty needle occurs between characters if `emptyOccurs`, and otherwise nowhere.
 */
export function markNeedles(
  marks: usize,
  values: usize,
  offsets: usize,
  needles: usize,
  needleOffsets: usize,
  needleCodes: usize,
  isConstant: bool,
  emptyOccurs: bool,
  count: u32,
): void {
  if (count === 0) return;
  const first = values + u32At(offsets, 0);
  const constant = startOf(needles, needleOffsets, needleCodes, 0);
  const constantSize = isConstant ? u32(endOf(needles, needleOffsets, needleCodes, 0) - constant) : 0;
  if (constantSize === 1) {
    const byte = v128.load8_splat(constant);
    const end = values + u32At(offsets, count);
    for (let at = first; at < end; at += 16, marks += 2) store<u16>(marks, i8x16.bitmask(lanesWith(at, byte)));
    return;
  }
  if (constantSize > 0 && constantSize <= SHORT_NEEDLE) {
    sweep(true, marks, values, offsets, constant, constantSize, count);
    return;
  }
  for (let row: u32 = 0; row < count; row++) {
    const needle = startOf(needles, needleOffsets, needleCodes, row);
    const size = u32(endOf(needles, needleOffsets, needleCodes, row) - needle);
    const end = values + u32At(offsets, row + 1);
    for (let at = values + u32At(offsets, row); size > 0 || emptyOccurs; at += size) {
      at = size === 0 ? nextCharacter(at, end) : find(at, end, needle, size);
      if (at === 0 || at >= end) break;
      setBit(marks, u32(at - first));
    }
  }
}

/** Tests each text for equality with one other. Only those of its size are looked at. This writes every bit. */
export function equalText(bits: usize, values: usize, offsets: usize, other: usize, size: u32, count: u32): void {
  const sizes = i32x4.splat(size);
  for (let first: u32 = 0; first < count; first += 8) {
    const at = offsets + (first << 2);
    const low = i32x4.eq(i32x4.sub(v128.load(at, 4), v128.load(at)), sizes);
    const high = i32x4.eq(i32x4.sub(v128.load(at, 20), v128.load(at, 16)), sizes);
    let equal = u32(i16x8.bitmask(i16x8.narrow_i32x4_s(low, high))) & ((1 << min<u32>(count - first, 8)) - 1);
    for (let rest = size === 0 ? 0 : equal; rest !== 0; rest &= rest - 1) {
      const isOther = orderBytes(values + u32At(at, ctz(rest)), size, other, size) !== 0;
      equal ^= u32(isOther) << ctz(rest);
    }
    store<u8>(bits + (first >> 3), equal);
  }
}
