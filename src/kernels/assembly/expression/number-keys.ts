// Byte strings that sort as the numbers of any type do, and are equal only for equal numbers:
//
//   | nearest float64: 8 bytes | below, at or above that float: 1 | whole part: 16 | fraction times 10^38: 16 |
//
// The last two parts are zero for a number that is at its float. A float that is not whole stands for the decimal of at
// most 15 digits that rounds to it, if there is one, so that the decimal 0.10 is at the float 0.1.
import { StorageType } from '../../codes';
import { setBit } from '../shared/inline/bits';
import { canonicalBits } from '../shared/inline/order';
import { addSmall, below, divide, multiply, Wide } from '../shared/inline/wide';
import { DROPPED_BITS, EXACT_LIMIT, loadExact, nearestQuotient } from '../shared/rounding';

const KEY_BYTES: u32 = 41;
const SHORT_LIMIT: u64 = 1_000_000_000_000_000;

/** What `findNearest` found: the float, and -1, 0 or 1 as the magnitude lies below, at or above it. */
let nearestFloat: f64 = 0;
let side: i32 = 0;

/** Which side of their float the bits that `nearestQuotient` has left lie on. */
function sideOfQuotient(): i32 {
  const dropped = Wide.low & DROPPED_BITS;
  const half = (DROPPED_BITS + 1) >> 1;
  if (dropped === 0) return 0;
  return dropped > half || (dropped === half && (Wide.low & (DROPPED_BITS + 1)) !== 0) ? -1 : 1;
}

/** Rounds `Wide` to 15 significant digits. */
function shorten(): void {
  let dropped = 0;
  let lastDigit: u64 = 0;
  for (; Wide.high !== 0 || Wide.low >= SHORT_LIMIT; dropped++) {
    divide(10, 0);
    lastDigit = Wide.restLow;
  }
  addSmall(u64(lastDigit >= 5));
  for (; dropped > 0; dropped--) multiply(Wide.low, Wide.high, 10, 0);
}

/** Places the magnitude in `Wide`, over the power of ten, among the floats. */
function findNearest(power: usize, floatPower: f64): void {
  const low = Wide.low;
  const high = Wide.high;
  const isShort = high === 0 && low < (floatPower === 1 ? EXACT_LIMIT : SHORT_LIMIT);
  side = 0;
  if (isShort && floatPower <= 1e22) {
    nearestFloat = f64(i64(low)) / floatPower;
    return;
  }
  nearestFloat = nearestQuotient(load<u64>(power), load<u64>(power, 8), false);
  if (isShort) return;
  side = sideOfQuotient();
  if (floor(nearestFloat) === nearestFloat) return;
  Wide.low = low;
  Wide.high = high;
  shorten();
  const shortLow = Wide.low;
  const shortHigh = Wide.high;
  if (nearestQuotient(load<u64>(power), load<u64>(power, 8), false) !== nearestFloat) return;
  side = i32(below(shortLow, shortHigh, low, high)) - i32(below(low, high, shortLow, shortHigh));
}

// @inline
function storeWide(target: usize, flip: u64): void {
  store<u64>(target, bswap<u64>(Wide.high ^ flip));
  store<u64>(target, bswap<u64>(Wide.low ^ flip), 8);
}

// @inline
function startKey(target: usize, value: f64, where: i32): void {
  const bits = canonicalBits(value);
  store<u64>(target, bswap<u64>(bits ^ (u64(i64(bits) >> 63) | (u64(1) << 63))));
  store<u8>(target, where + 1, 8);
  v128.store(target, i64x2.splat(0), 9);
  v128.store(target, i64x2.splat(0), 25);
}

export function floatKeys(target: usize, source: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) startKey(target + row * KEY_BYTES, load<f64>(source + (row << 3)), 0);
}

/** The keys of I64 or I128 values over a power of ten, given as i128 and as f64. `rest` is 10^38 over that power. */
export function exactKeys(
  storage: StorageType,
  target: usize,
  source: usize,
  power: usize,
  floatPower: f64,
  rest: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const key = target + row * KEY_BYTES;
    const negative = loadExact(storage, source, row);
    findNearest(power, floatPower);
    startKey(key, negative ? -nearestFloat : nearestFloat, negative ? -side : side);
    if (side === 0) continue;
    const flip: u64 = negative ? u64.MAX_VALUE : 0;
    loadExact(storage, source, row);
    divide(load<u64>(power), load<u64>(power, 8));
    storeWide(key + 9, flip);
    multiply(Wide.restLow, Wide.restHigh, load<u64>(rest), load<u64>(rest, 8));
    storeWide(key + 25, flip);
  }
}

/** Sets the bit of each value beyond 2^53 that no float equals, and tells whether there is one. */
export function findRounded(
  storage: StorageType,
  bits: usize,
  source: usize,
  power: usize,
  floatPower: f64,
  count: u32,
): bool {
  let any = false;
  for (let row: u32 = 0; row < count; row++) {
    loadExact(storage, source, row);
    findNearest(power, floatPower);
    if (side === 0 || nearestFloat <= f64.MAX_SAFE_INTEGER) continue;
    setBit(bits, row);
    any = true;
  }
  return any;
}
