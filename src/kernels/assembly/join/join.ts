// Lists and flags the pairs of a join, given the head of each probe row's chain. `chains.ts` describes the chains.
import { copy } from '../column/memory';
import { getBit, isValid, setBit } from '../shared/inline/bits';
import { setU32, u32At } from '../shared/inline/bytes';

/** Widens the two i64 at `bounds` to take in the values. */
export function widenBounds(bounds: usize, values: usize, validity: usize, count: u32): void {
  let least = load<i64>(bounds);
  let greatest = load<i64>(bounds, 8);
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    least = min(least, load<i64>(values + (row << 3)));
    greatest = max(greatest, load<i64>(values + (row << 3)));
  }
  store<i64>(bounds, least);
  store<i64>(bounds, greatest, 8);
}

/** Sets a bit for each row that has a chain, and writes the chain's first row, or 0. */
export function firstRows(found: usize, buildRows: usize, cursors: usize, count: u32): void {
  const one = i32x4.splat(1);
  for (let row: u32 = 0; row < count; row += 8, cursors += 32, buildRows += 32) {
    const low = i32x4.sub(v128.load(cursors), one);
    const high = i32x4.sub(v128.load(cursors, 16), one);
    store<u8>(found + (row >> 3), ~(i32x4.bitmask(low) | (i32x4.bitmask(high) << 4)));
    v128.store(buildRows, i32x4.max_s(low, i32x4.splat(0)));
    v128.store(buildRows, i32x4.max_s(high, i32x4.splat(0)), 16);
  }
}

/** Lists the pairs of all rows, where no chain is longer than one, and returns their number. */
export function onlyPairs(probeRows: usize, buildRows: usize, cursors: usize, count: u32): u32 {
  let pairs: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const cursor = u32At(cursors, row);
    setU32(probeRows, pairs, row);
    setU32(buildRows, pairs, cursor - 1);
    pairs += u32(cursor !== 0);
  }
  return pairs;
}

/**
 * Lists up to `capacity` more pairs, from probe row `row` on, and returns their number. Rows whose bit is set in
 * `settled` (if it is not 0) need no more.
 */
export function nextPairs(
  probeRows: usize,
  buildRows: usize,
  capacity: u32,
  cursors: usize,
  next: usize,
  settled: usize,
  row: u32,
  count: u32,
): u32 {
  let pairs: u32 = 0;
  for (; row < count && pairs < capacity; row++) {
    if (settled !== 0 && getBit(settled, row)) continue;
    let cursor = u32At(cursors, row);
    for (; cursor !== 0 && pairs < capacity; pairs++) {
      setU32(probeRows, pairs, row);
      setU32(buildRows, pairs, cursor - 1);
      cursor = u32At(next, cursor - 1);
    }
    setU32(cursors, row, cursor);
  }
  return pairs;
}

/** Flags every row of each chain, a byte for each. A chain whose head is flagged is done, or left to another thread. */
export function flagChains(flags: usize, cursors: usize, next: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    for (
      let cursor = u32At(cursors, row);
      cursor !== 0 && load<u8>(flags + cursor - 1) === 0;
      cursor = u32At(next, cursor - 1)
    ) {
      store<u8>(flags + cursor - 1, 1);
    }
  }
}

export function flagRows(flags: usize, rows: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) store<u8>(flags + u32At(rows, index), 1);
}

export function setRowBits(bits: usize, rows: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) setBit(bits, u32At(rows, index));
}

// @inline
function addBits(word: usize, bits: u32, shared: bool): void {
  if (!shared) store<u32>(word, load<u32>(word) | bits);
  else if ((load<u32>(word) & bits) !== bits) atomic.or<u32>(word, bits);
}

/**
 * Sets the bit that the low bits of each value name. Values are `stride` bytes apart. With `shared`, other threads are
 * setting bits too.
 */
export function setKeyBits(
  bitmap: usize,
  mask: u32,
  values: usize,
  stride: u32,
  validity: usize,
  count: u32,
  shared: bool,
): void {
  let word: u32 = 0;
  let bits: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue;
    const bit = load<u32>(values + row * stride) & mask;
    if (bit >> 5 !== word) {
      addBits(bitmap + (word << 2), bits, shared);
      word = bit >> 5;
      bits = 0;
    }
    bits |= 1 << bit;
  }
  addBits(bitmap + (word << 2), bits, shared);
}

/** The low halves of four values of 4 or 8 bytes. */
// @inline
function lowHalves(values: usize, stride: u32): v128 {
  if (stride === 4) return v128.load(values);
  return v128.shuffle<u32>(v128.load(values), v128.load(values, 16), 0, 2, 4, 6);
}

// @inline
function testBitsOf(target: usize, bitmap: usize, mask: u32, values: usize, stride: u32, count: u32): void {
  const powers = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
  const masks = i32x4.splat(mask);
  const bases = i32x4.splat(i32(bitmap));
  const sevens = i32x4.splat(7);
  for (let row: u32 = 0; row < count; row += 8, values += stride << 3) {
    const low = v128.and(lowHalves(values, stride), masks);
    const high = v128.and(lowHalves(values + (stride << 2), stride), masks);
    const first = i32x4.add(i32x4.shr_u(low, 3), bases);
    const second = i32x4.add(i32x4.shr_u(high, 3), bases);
    let bytes = i8x16.splat(0);
    bytes = v128.load8_lane(i32x4.extract_lane(first, 0), bytes, 0);
    bytes = v128.load8_lane(i32x4.extract_lane(first, 1), bytes, 1);
    bytes = v128.load8_lane(i32x4.extract_lane(first, 2), bytes, 2);
    bytes = v128.load8_lane(i32x4.extract_lane(first, 3), bytes, 3);
    bytes = v128.load8_lane(i32x4.extract_lane(second, 0), bytes, 4);
    bytes = v128.load8_lane(i32x4.extract_lane(second, 1), bytes, 5);
    bytes = v128.load8_lane(i32x4.extract_lane(second, 2), bytes, 6);
    bytes = v128.load8_lane(i32x4.extract_lane(second, 3), bytes, 7);
    const places = i16x8.narrow_i32x4_s(v128.and(low, sevens), v128.and(high, sevens));
    const own = i8x16.swizzle(powers, i8x16.narrow_i16x8_s(places, places));
    store<u8>(target + (row >> 3), i8x16.bitmask(i8x16.eq(v128.and(bytes, own), own)));
  }
}

/** Tests those bits. */
export function testKeyBits(target: usize, bitmap: usize, mask: u32, values: usize, stride: u32, count: u32): void {
  if (stride === 4) testBitsOf(target, bitmap, mask, values, 4, count);
  else testBitsOf(target, bitmap, mask, values, 8, count);
}

/**
 * Carries out copies that were put off, and writes nothing past their ends. A `delta` is added to each u32.
 *
 *   copy:  | target: u32 | source: u32 | bytes: u32 | delta: u32 |
 */
export function runCopies(copies: usize, count: u32): void {
  for (const end = copies + (count << 4); copies < end; copies += 16) {
    const target = load<usize>(copies);
    const source = load<usize>(copies, 4);
    const bytes = load<u32>(copies, 8);
    const delta = load<u32>(copies, 12);
    if (delta === 0) copy(target, source, bytes);
    else for (let at: u32 = 0; at < bytes; at += 4) store<u32>(target + at, load<u32>(source + at) + delta);
  }
}
