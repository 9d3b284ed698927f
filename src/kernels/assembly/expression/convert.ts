import { Packed, StorageType } from '../../codes';
import { setBit } from '../shared/inline/bits';
import { allBelow, CONVERTIBLE_BITS, roundHalfAway, toFloats, toIntegers } from '../shared/inline/floats';
import { storeSigned, Wide } from '../shared/inline/wide';
import { EXACT_LIMIT, loadExact, nearestQuotient, powerOfTwo } from '../shared/rounding';

function convertAll<From, To>(target: usize, source: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    store<To>(target + row * sizeof<To>(), <To>load<From>(source + row * sizeof<From>()));
  }
}

function extendAll(target: usize, source: usize, count: u32): void {
  for (const end = source + (count << 2); source < end; source += 16, target += 32) {
    v128.store(target, v128.load32x2_s(source));
    v128.store(target, v128.load32x2_s(source, 8), 16);
  }
}

function widenAll<From>(target: usize, source: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    const value = i64(load<From>(source + row * sizeof<From>()));
    store<i64>(target + (row << 4), value);
    store<i64>(target + (row << 4), isSigned<From>() ? value >> 63 : 0, 8);
  }
}

function lowWords<To>(target: usize, source: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) store<To>(target + row * sizeof<To>(), load<To>(source + (row << 4)));
}

/** Moves integers to another integer storage type. Narrowing drops the upper bits. */
export function resize(from: StorageType, to: StorageType, target: usize, source: usize, count: u32): void {
  if (from === StorageType.I32) {
    if (to === StorageType.I64) extendAll(target, source, count);
    else widenAll<i32>(target, source, count);
  } else if (from === StorageType.I64) {
    if (to === StorageType.I32) convertAll<i64, i32>(target, source, count);
    else widenAll<i64>(target, source, count);
  } else if (to === StorageType.I32) lowWords<i32>(target, source, count);
  else lowWords<i64>(target, source, count);
}

function fromHalf(bits: u32): f64 {
  const exponent = i32((bits >> 10) & 31);
  const fraction = bits & 1023;
  let value = exponent === 0 ? f64(fraction) * powerOfTwo(-24) : f64(fraction + 1024) * powerOfTwo(exponent - 25);
  if (exponent === 31) value = fraction === 0 ? f64.POSITIVE_INFINITY : f64.NaN;
  return bits >> 15 !== 0 ? -value : value;
}

function toHalf(value: f64): u32 {
  const sign = u32(reinterpret<u64>(value) >> 63) << 15;
  if (value !== value) return 0x7e00;
  if (abs(value) >= 65520) return sign | 0x7c00;
  const exponent = max(i32((reinterpret<u64>(value) >> 52) & 2047) - 1023, -14);
  // A significand that rounds up to 2048 carries into the exponent by itself.
  return sign | (((exponent + 14) << 10) + u32(nearest(abs(value) * powerOfTwo(10 - exponent))));
}

/** Widens numbers to their storage type: I32 for 8 and 16 bits, I64 for I32 and U32, I128 for U64, F64 for floats. */
export function unpack(format: Packed, target: usize, source: usize, count: u32): void {
  if (format === Packed.I8) convertAll<i8, i32>(target, source, count);
  else if (format === Packed.U8) convertAll<u8, i32>(target, source, count);
  else if (format === Packed.I16) convertAll<i16, i32>(target, source, count);
  else if (format === Packed.U16) convertAll<u16, i32>(target, source, count);
  else if (format === Packed.I32) extendAll(target, source, count);
  else if (format === Packed.U32) convertAll<u32, i64>(target, source, count);
  else if (format === Packed.U64) widenAll<u64>(target, source, count);
  else if (format === Packed.F32) convertAll<f32, f64>(target, source, count);
  else
    for (let row: u32 = 0; row < count; row++)
      store<f64>(target + (row << 3), fromHalf(load<u16>(source + (row << 1))));
}

/** The reverse of `unpack`. Floats are rounded to the nearest. */
export function pack(format: Packed, target: usize, source: usize, count: u32): void {
  if (format <= Packed.U8) convertAll<i32, i8>(target, source, count);
  else if (format <= Packed.U16) convertAll<i32, i16>(target, source, count);
  else if (format <= Packed.U32) convertAll<i64, i32>(target, source, count);
  else if (format === Packed.U64) lowWords<i64>(target, source, count);
  else if (format === Packed.F32) convertAll<f64, f32>(target, source, count);
  else
    for (let row: u32 = 0; row < count; row++) store<u16>(target + (row << 1), toHalf(load<f64>(source + (row << 3))));
}

/** A float64 that lies halfway between two narrower floats has none of these bits. */
const BELOW_A_TIE: u64 = 0xfffffff;

export function int32sToFloats(target: usize, source: usize, count: u32): void {
  for (const end = source + (count << 2); source < end; source += 16, target += 32) {
    v128.store(target, f64x2.convert_low_i32x4_s(v128.load64_zero(source)));
    v128.store(target, f64x2.convert_low_i32x4_s(v128.load64_zero(source, 8)), 16);
  }
}

/**
 * Divides I64 or I128 values by a power of ten, given as an i128 at `power` and as a float, and rounds once. With
 * `toOdd` an inexact result never lands on a tie between narrower floats, so rounding it again still gives the nearest
 * of those.
 */
export function exactToFloat(
  storage: StorageType,
  target: usize,
  source: usize,
  power: usize,
  floatPower: f64,
  toOdd: bool,
  count: u32,
): void {
  // One division of floats rounds once only while both of them are exact.
  const limit = floatPower <= 1e22 ? EXACT_LIMIT : 0;
  const mayTie = toOdd && floatPower > 1;
  if (storage === StorageType.I64 && limit !== 0 && !mayTie && allBelow(source, count, CONVERTIBLE_BITS)) {
    const powers = f64x2.splat(floatPower);
    for (let at: usize = 0; at < count << 3; at += 16) {
      const floats = toFloats(v128.load(source + at));
      v128.store(target + at, floatPower === 1 ? floats : f64x2.div(floats, powers));
    }
    return;
  }
  if (storage === StorageType.I64 && floatPower === 1 && !toOdd) {
    convertAll<i64, f64>(target, source, count);
    return;
  }
  for (let row: u32 = 0; row < count; row++) {
    const negative = loadExact(storage, source, row);
    let magnitude = f64(i64(Wide.low)) / floatPower;
    const mayBeFalseTie = mayTie && (reinterpret<u64>(magnitude) & BELOW_A_TIE) === 0;
    if (Wide.high !== 0 || Wide.low >= limit || mayBeFalseTie) {
      magnitude = nearestQuotient(load<u64>(power), load<u64>(power, 8), toOdd);
    }
    store<f64>(target + (row << 3), negative ? -magnitude : magnitude);
  }
}

/** As `floatToExact`, but to i64. Returns false unless all results are small and below the limit. */
export function floatToSmall(target: usize, source: usize, power: f64, limit: f64, toEven: bool, count: u32): bool {
  const limits = f64x2.splat(min(limit, powerOfTwo(CONVERTIBLE_BITS)));
  for (let row: u32 = 0; row < count; row += 2) {
    const scaled = f64x2.mul(v128.load(source + (row << 3)), f64x2.splat(power));
    const whole = toEven ? f64x2.nearest(scaled) : roundHalfAway(scaled);
    // After an odd count, the last pair's second half is padding.
    if ((i64x2.bitmask(f64x2.lt(f64x2.abs(whole), limits)) | (i32(row + 1 === count) << 1)) !== 3) return false;
    v128.store(target + (row << 3), toIntegers(whole));
  }
  return true;
}

/** Rounds floats times `power` to i128: ties to even, or else away from zero. From `limit` on they fail. */
export function floatToExact(
  target: usize,
  failed: usize,
  source: usize,
  power: f64,
  limit: f64,
  toEven: bool,
  count: u32,
): bool {
  let any = false;
  for (let row: u32 = 0; row < count; row++) {
    const value = load<f64>(source + (row << 3)) * power;
    const whole = floor(abs(value));
    let magnitude = toEven ? nearest(abs(value)) : whole + f64(abs(value) - whole >= 0.5);
    if (!(magnitude < limit)) {
      setBit(failed, row);
      any = true;
      magnitude = 0;
    }
    const upper = floor(magnitude * powerOfTwo(-64));
    Wide.high = u64(upper);
    Wide.low = u64(magnitude - upper * powerOfTwo(64));
    storeSigned(target + (row << 4), value < 0);
  }
  return any;
}
