// Checks that only need to tell whether all values pass, and so run without a branch for each.
import { lessAt } from './inline/order';

/**
 * Whether integers of 8 or 16 bytes all lie between the two i128 at `bounds`. The first is not above 0, the second is not
 * below it, and both fit the width with a bit to spare.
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
  // A value is outside if its distance from either bound is negative.
  let signs = i64x2.splat(0);
  for (let row: u32 = 0; row < count; row += 2, values += 16) {
    const pair = row + 1 < count ? v128.load(values) : v128.load64_splat(values);
    signs = v128.or(signs, v128.or(i64x2.sub(pair, least), i64x2.sub(greatest, pair)));
  }
  return i64x2.bitmask(signs) === 0;
}
