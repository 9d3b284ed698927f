// Checks that only need to tell whether all values pass, and so run without a branch for each.
import { lessAt } from '../shared/inline/order';

/** Negative for each value of a vector that lies outside the bounds, as its distance from one of them then is. */
// @inline
function distances<T>(values: v128, least: v128, greatest: v128): v128 {
  return v128.or(v128.sub<T>(values, least), v128.sub<T>(greatest, values));
}

function allNarrowWithin<T>(values: usize, bounds: usize, count: u32): bool {
  const least = v128.load_splat<T>(bounds);
  const greatest = v128.load_splat<T>(bounds, 16);
  const end = values + count * sizeof<T>();
  let signs = i64x2.splat(0);
  for (; end - values >= 32; values += 32) {
    signs = v128.or(signs, distances<T>(v128.load(values), least, greatest));
    signs = v128.or(signs, distances<T>(v128.load(values, 16), least, greatest));
  }
  for (; values < end; values += sizeof<T>())
    signs = v128.or(signs, distances<T>(v128.load_splat<T>(values), least, greatest));
  return v128.bitmask<T>(signs) === 0;
}

/**
 * Whether integers of 4, 8 or 16 bytes all lie between the two i128 at `bounds`. The first is not above 0, the second is
 * not below it, and both fit the width with a bit to spare.
 */
export function allWithin(width: u32, values: usize, bounds: usize, count: u32): bool {
  if (width === 4) return allNarrowWithin<i32>(values, bounds, count);
  if (width === 8) return allNarrowWithin<i64>(values, bounds, count);
  let outside = 0;
  for (; count > 0; count--, values += 16) {
    outside |= i32(lessAt<v128>(values, bounds)) | i32(lessAt<v128>(bounds + 16, values));
  }
  return outside === 0;
}
