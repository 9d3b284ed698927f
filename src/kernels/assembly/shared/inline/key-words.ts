/** Reverses the first eight bytes of a vector. WebAssembly has no instruction that does so for an integer. */
export function reversed(bytes: v128): v128 {
  return i8x16.swizzle(bytes, i8x16(7, 6, 5, 4, 3, 2, 1, 0, 7, 6, 5, 4, 3, 2, 1, 0));
}

/** The first eight of a sort key's `length` bytes, padded with zeros, as a number that compares as they do. */
export function keyWord(key: usize, length: i32): u64 {
  // In two steps, since a shift by 64 does nothing.
  const half = u64(min(max(length, 0), 8) << 2);
  return u64(i64x2.extract_lane(reversed(v128.load64_zero(key)), 0)) & ~((u64.MAX_VALUE >> half) >> half);
}
