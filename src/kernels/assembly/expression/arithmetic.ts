// Operands come with masks, as in `compare.ts`. A kernel that can fail sets the row's bit in `failed`, carries on, and
// returns true at the end: whether the row matters is for its caller to say.
import { MathOp, StorageType } from '../../codes';
import { setBit } from '../shared/inline/bits';
import { allBelow, CONVERTIBLE_BITS, toFloats, toIntegers } from '../shared/inline/floats';
import { lessAt } from '../shared/inline/order';
import { addSmall, addToRest, divide, loadMagnitude, multiply, storeSigned, Wide } from '../shared/inline/wide';

// @inline
function floatLoop(op: MathOp, target: usize, a: usize, aMask: u32, b: usize, bMask: u32, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 16) {
    const x = v128.load(a + (at & aMask));
    const y = v128.load(b + (at & bMask));
    if (op === MathOp.Add) v128.store(target + at, f64x2.add(x, y));
    else if (op === MathOp.Sub) v128.store(target + at, f64x2.sub(x, y));
    else if (op === MathOp.Mul) v128.store(target + at, f64x2.mul(x, y));
    else v128.store(target + at, f64x2.div(x, y));
  }
}

export function floatMath(op: MathOp, target: usize, a: usize, aMask: u32, b: usize, bMask: u32, count: u32): void {
  if (op === MathOp.Add) floatLoop(MathOp.Add, target, a, aMask, b, bMask, count);
  else if (op === MathOp.Sub) floatLoop(MathOp.Sub, target, a, aMask, b, bMask, count);
  else if (op === MathOp.Mul) floatLoop(MathOp.Mul, target, a, aMask, b, bMask, count);
  else if (op === MathOp.Div) floatLoop(MathOp.Div, target, a, aMask, b, bMask, count);
  else {
    for (let at: usize = 0; at < count << 3; at += 8) {
      store<f64>(target + at, load<f64>(a + (at & aMask)) % load<f64>(b + (at & bMask)));
    }
  }
}

/** Takes the absolute value of floats, or else negates them. */
export function floatSign(absolute: bool, target: usize, source: usize, count: u32): void {
  for (let at: usize = 0; at < count << 3; at += 16) {
    const value = v128.load(source + at);
    v128.store(target + at, absolute ? f64x2.abs(value) : f64x2.neg(value));
  }
}

// @inline
function addLoop(subtract: bool, target: usize, a: usize, aMask: u32, b: usize, bMask: u32, count: u32): bool {
  let overflow = i64x2.splat(0);
  let earlier = overflow;
  for (let at: usize = 0; at < count << 3; at += 16) {
    const x = v128.load(a + (at & aMask));
    const y = v128.load(b + (at & bMask));
    const result = subtract ? i64x2.sub(x, y) : i64x2.add(x, y);
    earlier = overflow;
    overflow = v128.or(overflow, v128.and(v128.xor(x, result), v128.xor(y, subtract ? x : result)));
    v128.store(target + at, result);
  }
  // After an odd count, the last pair's second half is padding.
  return ((i64x2.bitmask(overflow) & (count & 1 ? 1 : 3)) | i64x2.bitmask(earlier)) === 0;
}

function multiplyLoop(target: usize, a: usize, aMask: u32, b: usize, bMask: u32, count: u32): bool {
  // A value and its double differ first at its highest significant bit, whatever its sign.
  let aBits = i64x2.splat(0);
  let bBits = aBits;
  const end = (count & ~1) << 3;
  for (let at: usize = 0; at < end; at += 16) {
    const x = v128.load(a + (at & aMask));
    const y = v128.load(b + (at & bMask));
    aBits = v128.or(aBits, v128.xor(x, i64x2.add(x, x)));
    bBits = v128.or(bBits, v128.xor(y, i64x2.add(y, y)));
    v128.store(target + at, i64x2.mul(x, y));
  }
  const x = count & 1 ? load<i64>(a + (end & aMask)) : 0;
  const y = count & 1 ? load<i64>(b + (end & bMask)) : 0;
  if (count & 1) store<i64>(target + end, x * y);
  return spareBits(aBits, x) + spareBits(bBits, y) >= 64;
}

// @inline
function spareBits(changes: v128, last: i64): i64 {
  return clz(i64x2.extract_lane(changes, 0) | i64x2.extract_lane(changes, 1) | (last ^ (last << 1)));
}

/** Adds, subtracts, multiplies or takes remainders in 64 bits. Returns false if a result may not have fitted. */
export function narrowMath(op: MathOp, target: usize, a: usize, aMask: u32, b: usize, bMask: u32, count: u32): bool {
  if (op === MathOp.Add) return addLoop(false, target, a, aMask, b, bMask, count);
  if (op === MathOp.Sub) return addLoop(true, target, a, aMask, b, bMask, count);
  if (op === MathOp.Mul) return multiplyLoop(target, a, aMask, b, bMask, count);
  if (allBelow(a, aMask ? count : 1, CONVERTIBLE_BITS) && allBelow(b, bMask ? count : 1, CONVERTIBLE_BITS)) {
    // Floats divide far more quickly, and every step is exact for integers this small.
    for (let at: usize = 0; at < count << 3; at += 16) {
      const x = toFloats(v128.load(a + (at & aMask)));
      const y = toFloats(v128.load(b + (at & bMask)));
      const rest = f64x2.sub(x, f64x2.mul(f64x2.trunc(f64x2.div(x, y)), y));
      v128.store(target + at, v128.and(toIntegers(rest), f64x2.eq(rest, rest)));
    }
    return true;
  }
  for (let at: usize = 0; at < count << 3; at += 8) {
    const y = load<i64>(b + (at & bMask));
    store<i64>(target + at, y === 0 ? 0 : load<i64>(a + (at & aMask)) % y);
  }
  return true;
}

function addWide(subtract: bool, target: usize, a: usize, b: usize): bool {
  const low = subtract ? load<u64>(a) - load<u64>(b) : load<u64>(a) + load<u64>(b);
  const x = load<i64>(a, 8);
  const y = load<i64>(b, 8);
  const high = subtract ? x - y - i64(low > load<u64>(a)) : x + y + i64(low < load<u64>(a));
  store<u64>(target, low);
  store<i64>(target, high, 8);
  return ((x ^ high) & (y ^ (subtract ? x : high))) >= 0;
}

function multiplyWide(low: u64, high: u64): bool {
  return multiply(Wide.low, Wide.high, low, high);
}

function divideWide(low: u64, high: u64): void {
  divide(low, high);
}

/** Divides `Wide` by the divisor, moves the point `digits` places to the right, and rounds half up. */
function scaledQuotient(low: u64, high: u64, digits: i32): bool {
  for (; digits > 0 && Wide.high >> 59 === 0; digits--) multiplyWide(10, 0);
  divideWide(low, high);
  if (digits < 0) {
    for (; digits < -1; digits++) divideWide(10, 0);
    divideWide(10, 0);
    addSmall(u64(Wide.restLow >= 5));
    return true;
  }
  for (; digits > 0; digits--) {
    if (!multiplyWide(10, 0)) return false;
    // Ten times the remainder may pass 128 bits, so it is added up modulo the divisor.
    const restLow = Wide.restLow;
    const restHigh = Wide.restHigh;
    for (let times = 1; times < 10; times++) addSmall(u64(addToRest(restLow, restHigh, low, high)));
  }
  addSmall(u64(addToRest(Wide.restLow, Wide.restHigh, low, high)));
  return i64(Wide.high) >= 0;
}

function signedWide(op: MathOp, target: usize, a: usize, b: usize, digits: i32): bool {
  const bNegative = loadMagnitude(b);
  const low = Wide.low;
  const high = Wide.high;
  const aNegative = loadMagnitude(a);
  let fits = true;
  if (op === MathOp.Mul || (low | high) === 0) fits = multiplyWide(low, high);
  else if (op === MathOp.Div) fits = scaledQuotient(low, high, digits);
  else {
    divideWide(low, high);
    Wide.low = Wide.restLow;
    Wide.high = Wide.restHigh;
  }
  storeSigned(target, op === MathOp.Mod ? aNegative : aNegative !== bNegative);
  return fits;
}

/** Arithmetic in 128 bits. A quotient is scaled by `10 ** digits` and rounded; a zero divisor gives zero. */
export function wideMath(
  op: MathOp,
  target: usize,
  failed: usize,
  a: usize,
  aMask: u32,
  b: usize,
  bMask: u32,
  digits: i32,
  count: u32,
): bool {
  let any = false;
  for (let row: u32 = 0; row < count; row++) {
    const at = row << 4;
    const x = a + (at & aMask);
    const y = b + (at & bMask);
    if (op <= MathOp.Sub ? addWide(op === MathOp.Sub, target + at, x, y) : signedWide(op, target + at, x, y, digits)) {
      continue;
    }
    setBit(failed, row);
    any = true;
  }
  return any;
}

function outside<T>(failed: usize, values: usize, least: usize, greatest: usize, count: u32): bool {
  let any = false;
  for (let row: u32 = 0; row < count; row++) {
    const at = values + row * sizeof<T>();
    if (lessAt<T>(at, least) || lessAt<T>(greatest, at)) {
      setBit(failed, row);
      any = true;
    }
  }
  return any;
}

/** Fails the integers that lie outside the bounds, which are given in the same storage type. */
export function checkRange(
  storage: StorageType,
  failed: usize,
  values: usize,
  least: usize,
  greatest: usize,
  count: u32,
): bool {
  if (storage === StorageType.I32) return outside<i32>(failed, values, least, greatest, count);
  if (storage === StorageType.I64) {
    // Most values are far from the bounds, which a power of two between them shows at once.
    const room = min(~load<i64>(least), load<i64>(greatest));
    if (room > 0 && allBelow(values, count, 63 - u32(clz(room)))) return false;
    return outside<i64>(failed, values, least, greatest, count);
  }
  return outside<v128>(failed, values, least, greatest, count);
}
