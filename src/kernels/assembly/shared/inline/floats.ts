// Vectors have no conversion between i64 and f64. But the floats from 2^52 to 2^53 are the integers in order, so adding
// the one in their middle converts any integer below 2^51, of either sign.

const MIDDLE: i64 = 0x4338000000000000;

export function toFloats(integers: v128): v128 {
  return f64x2.sub(i64x2.add(integers, i64x2.splat(MIDDLE)), i64x2.splat(MIDDLE));
}

export function toIntegers(wholeFloats: v128): v128 {
  return i64x2.sub(f64x2.add(wholeFloats, i64x2.splat(MIDDLE)), i64x2.splat(MIDDLE));
}

export function roundHalfAway(floats: v128): v128 {
  const whole = f64x2.trunc(floats);
  const rest = f64x2.sub(floats, whole);
  return f64x2.add(whole, f64x2.trunc(f64x2.add(rest, rest)));
}

/** Whether `count` i64 all lie from `-(2 ** bits)` to just below `2 ** bits`. */
export function allBelow(values: usize, count: u32, bits: u32): bool {
  const bias = i64(1) << i64(bits);
  const biases = i64x2.splat(bias);
  let seen = i64x2.splat(0);
  const end = values + ((count & ~1) << 3);
  for (; values < end; values += 16) seen = v128.or(seen, i64x2.add(v128.load(values), biases));
  const last = count & 1 ? load<i64>(end) + bias : 0;
  return u64(i64x2.extract_lane(seen, 0) | i64x2.extract_lane(seen, 1) | last) >> u64(bits + 1) === 0;
}

/** The bits that an integer may have, beside its sign, for these conversions. */
export const CONVERTIBLE_BITS: u32 = 51;
