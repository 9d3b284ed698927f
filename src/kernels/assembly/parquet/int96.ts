// The old timestamp of Impala, Hive and Spark:  | nanoseconds into the day: i64 | Julian day: i32 |

const EPOCH_DAY: i64 = 2440588;
const DAY: i64 = 86400000000000;

/** Reads timestamps as ticks of `tickNanoseconds` since 1970. Returns false if one does not fit, or loses digits. */
export function readInt96(target: usize, source: usize, tickNanoseconds: f64, count: u32): bool {
  const tick = i64(tickNanoseconds);
  for (const end = target + (count << 3); target < end; target += 8, source += 12) {
    const nanoseconds = load<i64>(source);
    const days = i64(load<i32>(source, 8)) - EPOCH_DAY;
    const ticks = days * (DAY / tick) + nanoseconds / tick;
    // Spark adds the Julian epoch in microseconds that wrap, so for those only wrapping back gives what it wrote.
    const wrapped = tick === 1 && abs(f64(days) * f64(DAY) + f64(nanoseconds) - f64(ticks)) > 1e18;
    if (wrapped || nanoseconds % tick !== 0) return false;
    store<i64>(target, ticks);
  }
  return true;
}
