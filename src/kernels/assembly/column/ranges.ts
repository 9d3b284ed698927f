// Checks that only need to tell whether all values pass, and so run without a branch for each.
import { lessAt } from '../shared/inline/order';

/** Negative for each of two values that lies outside the bounds, as its distance from one of them then is. */
// @inline
function distances(pair: v128, least: v128, greatest: v128): v128 {
  return v128.or(i64x2.sub(pair, least), i64x2.sub(greatest, pair));
}

/**
 * Whether integers of 8 or 16 bytes all lie between the two i128 at `bounds`. The first is not above 0, the second is
 * not below it, and both fit the width with a bit to spare.
 */
export function allWithin(width: u32, values: usize, bounds: usize, count: u32): bool {
  if (width === 16) {
    let outside = 0;
    for (; count > 0; count--, values += 16) {
      outside |= i32(lessAt<v128>(values, bounds)) | i32(lessAt<v128>(bounds + 16, values));
    }
    return outside === 0;
  }
  const least = v128.load64_splat(bounds);
  const greatest = v128.load64_splat(bounds, 16);
  let signs = i64x2.splat(0);
  for (; count >= 4; count -= 4, values += 32) {
    signs = v128.or(signs, distances(v128.load(values), least, greatest));
    signs = v128.or(signs, distances(v128.load(values, 16), least, greatest));
  }
  for (; count > 0; count--, values += 8) signs = v128.or(signs, distances(v128.load64_splat(values), least, greatest));
  return i64x2.bitmask(signs) === 0;
}
