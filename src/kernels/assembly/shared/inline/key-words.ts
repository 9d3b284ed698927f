/** The first eight of a sort key's `length` bytes, padded with zeros, as a number that compares as they do. */
export function keyWord(key: usize, length: i32): u64 {
  // In two steps, since a shift by 64 does nothing.
  const half = u64(min(max(length, 0), 8) << 2);
  return bswap<u64>(load<u64>(key)) & ~((u64.MAX_VALUE >> half) >> half);
}
