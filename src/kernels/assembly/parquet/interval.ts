/**
 * Reads Parquet's months, days and milliseconds as Arrow's months, days and nanoseconds. The format calls all three
 * unsigned, but those that write negative months and days mean them as signed.
 */
export function readIntervals(target: usize, source: usize, count: u32): void {
  for (const end = target + (count << 4); target < end; target += 16, source += 12) {
    store<u64>(target, load<u64>(source));
    store<i64>(target, i64(load<u32>(source, 8)) * 1000000, 8);
  }
}
