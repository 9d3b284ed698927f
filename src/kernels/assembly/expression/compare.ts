// Each operand comes with a mask for its offsets: -1 for a column, and 0 for a constant that is repeated over 32 bytes.
import { StorageType } from '../../codes';
import { indexAt, lengthAt, orderBytes, u32At } from '../shared/inline/bytes';
import { equalAt, lessAt } from '../shared/inline/order';

// @inline
function test<T>(less: bool, a: v128, b: v128): v128 {
  if (isFloat<T>()) {
    if (less) return v128.andnot(f64x2.eq(a, a), f64x2.ge(a, b));
    return v128.or(f64x2.eq(a, b), v128.and(f64x2.ne(a, a), f64x2.ne(b, b)));
  } else return less ? v128.lt<T>(a, b) : v128.eq<T>(a, b);
}

/** The results for the four values at `left` and `right`, as four bits. */
// @inline
function testFour<T>(less: bool, left: usize, right: usize): u32 {
  const first = test<T>(less, v128.load(left), v128.load(right));
  if (sizeof<T>() === 4) return i32x4.bitmask(first);
  const second = test<T>(less, v128.load(left, 16), v128.load(right, 16));
  return i32x4.bitmask(v128.shuffle<u32>(first, second, 0, 2, 4, 6));
}

/** The results for four values and a constant, as four i32. */
// @inline
function againstConstant<T>(less: bool, swap: bool, values: usize, constant: v128): v128 {
  const first = swap ? test<T>(less, constant, v128.load(values)) : test<T>(less, v128.load(values), constant);
  if (sizeof<T>() === 4) return first;
  const second = swap ? test<T>(less, constant, v128.load(values, 16)) : test<T>(less, v128.load(values, 16), constant);
  return i16x8.narrow_i32x4_s(first, second);
}

// @inline
function testSixteen<T>(less: bool, swap: bool, values: usize, constant: v128): u32 {
  const step = 4 * sizeof<T>();
  const low = i16x8.narrow_i32x4_s(
    againstConstant<T>(less, swap, values, constant),
    againstConstant<T>(less, swap, values + step, constant),
  );
  const high = i16x8.narrow_i32x4_s(
    againstConstant<T>(less, swap, values + 2 * step, constant),
    againstConstant<T>(less, swap, values + 3 * step, constant),
  );
  return i8x16.bitmask(i8x16.narrow_i16x8_s(low, high));
}

// @inline
function testAll<T>(less: bool, target: usize, a: usize, aMask: u32, b: usize, bMask: u32, count: u32): void {
  // Against a constant, 16 values at a time, with one mask for them all.
  if ((aMask ^ bMask) !== 0) {
    const constant = v128.load(aMask === 0 ? a : b);
    const end = target + ((count + 7) >> 3);
    if (aMask === 0)
      for (; target < end; target += 2, b += 16 * sizeof<T>())
        store<u16>(target, testSixteen<T>(less, true, b, constant));
    else
      for (; target < end; target += 2, a += 16 * sizeof<T>())
        store<u16>(target, testSixteen<T>(less, false, a, constant));
    return;
  }
  const aStep = (4 * sizeof<T>()) & aMask;
  const bStep = (4 * sizeof<T>()) & bMask;
  for (const end = target + ((count + 7) >> 3); target < end; target++) {
    store<u8>(target, testFour<T>(less, a, b) | (testFour<T>(less, a + aStep, b + bStep) << 4));
    a += 2 * aStep;
    b += 2 * bStep;
  }
}

function compareStored<T>(less: bool, target: usize, a: usize, aMask: u32, b: usize, bMask: u32, count: u32): void {
  if (less) testAll<T>(true, target, a, aMask, b, bMask, count);
  else testAll<T>(false, target, a, aMask, b, bMask, count);
}

function compareWide(less: bool, target: usize, a: usize, aMask: u32, b: usize, bMask: u32, count: u32): void {
  let word: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const left = a + ((row << 4) & aMask);
    const right = b + ((row << 4) & bMask);
    word = (word >> 1) | (u32(less ? lessAt<v128>(left, right) : equalAt<v128>(left, right)) << 7);
    store<u8>(target + (row >> 3), word >> (~row & 7));
  }
}

/** Sets a bit where `a < b`, or else where `a = b`. The other comparisons follow by swapping and inverting. */
export function compare(
  storage: StorageType,
  less: bool,
  target: usize,
  a: usize,
  aMask: u32,
  b: usize,
  bMask: u32,
  count: u32,
): void {
  if (storage === StorageType.I32) compareStored<i32>(less, target, a, aMask, b, bMask, count);
  else if (storage === StorageType.I64) compareStored<i64>(less, target, a, aMask, b, bMask, count);
  else if (storage === StorageType.F64) compareStored<f64>(less, target, a, aMask, b, bMask, count);
  else compareWide(less, target, a, aMask, b, bMask, count);
}

/** As `compare`, for byte strings. Each side is read through its dictionary codes, if they are not 0. */
export function compareBytes(
  less: bool,
  target: usize,
  aData: usize,
  aOffsets: usize,
  aCodes: usize,
  aMask: u32,
  bData: usize,
  bOffsets: usize,
  bCodes: usize,
  bMask: u32,
  count: u32,
): void {
  let word: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const a = indexAt(aCodes, row & aMask);
    const b = indexAt(bCodes, row & bMask);
    const aLength = lengthAt(aOffsets, a);
    const bLength = lengthAt(bOffsets, b);
    let order = 1;
    if (less || aLength === bLength) {
      order = orderBytes(aData + u32At(aOffsets, a), aLength, bData + u32At(bOffsets, b), bLength);
    }
    word = (word >> 1) | (u32(less ? order < 0 : order === 0) << 7);
    store<u8>(target + (row >> 3), word >> (~row & 7));
  }
}
