// Times come as `values` and `ticks`: i64 with that many to a second, or i32 days if it is 0. They are worked on as
// whole seconds, which cannot overflow.
import { floorQuotient, floorRest, SECONDS_PER_DAY } from './calendar';

// @inline
export function secondAt(values: usize, ticks: u32, row: u32): i64 {
  if (ticks === 0) return i64(load<i32>(values + (row << 2))) * SECONDS_PER_DAY;
  return floorQuotient(load<i64>(values + (row << 3)), ticks);
}

/** The ticks past the whole second. */
// @inline
export function fractionAt(values: usize, ticks: u32, row: u32): i64 {
  return ticks === 0 ? 0 : floorRest(load<i64>(values + (row << 3)), ticks);
}

/** Stores a time, and tells whether it fitted. */
// @inline
export function putTime(target: usize, ticks: u32, row: u32, second: i64, fraction: i64): bool {
  if (ticks === 0) store<i32>(target + (row << 2), i32(floorQuotient(second, SECONDS_PER_DAY)));
  else store<i64>(target + (row << 3), second * ticks + fraction);
  return secondAt(target, ticks, row) === second;
}
