// Arrow leaves null slots and the ends of bitmaps undefined. Ours hold whatever the heap held before, and other
// people's hold anything at all, so these clean what leaves and check what enters.
import { bitsInBytes, isValid, laneBits, laneMask } from '../shared/inline/bits';
import { copyPadded, indexAt, lengthAt, setU32, u32At } from '../shared/inline/bytes';

/** Copies a bitmap, clearing the bits of null rows and those past the last row. */
export function clearNullBits(target: usize, bits: usize, validity: usize, count: u32): void {
  for (let first: u32 = 0; first < count; first += 64) {
    let word = load<u64>(bits + (first >> 3));
    if (validity !== 0) word &= load<u64>(validity + (first >> 3));
    if (count - first < 64) word &= (u64(1) << u64(count - first)) - 1;
    store<u64>(target + (first >> 3), word);
  }
}

function maskValues<T>(target: usize, source: usize, validity: usize, count: u32): void {
  const own = isVector<T>() ? i8x16.splat(1) : laneBits<T>();
  for (let row: u32 = 0; row < count; row += 16 / sizeof<T>()) {
    const at = row * sizeof<T>();
    v128.store(target + at, v128.and(v128.load(source + at), laneMask(bitsInBytes(validity, row), own)));
  }
}

/** Copies values of 4, 8 or 16 bytes, with zeros for null rows. */
export function clearNullValues(width: u32, target: usize, source: usize, validity: usize, count: u32): void {
  if (width === 4) maskValues<i32>(target, source, validity, count);
  else if (width === 8) maskValues<i64>(target, source, validity, count);
  else maskValues<v128>(target, source, validity, count);
}

/** Writes the `count + 1` offsets that strings have once null ones are empty, and returns the last unwrapped. */
export function validOffsets(target: usize, offsets: usize, codes: usize, validity: usize, count: u32): f64 {
  let end: u64 = 0;
  store<u32>(target, 0);
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) end += u64(lengthAt(offsets, indexAt(codes, row)));
    setU32(target, row + 1, u32(end));
  }
  return f64(end);
}

/** Copies strings to the places that `validOffsets` gave them. */
export function copyValidBytes(
  target: usize,
  targetOffsets: usize,
  data: usize,
  offsets: usize,
  codes: usize,
  count: u32,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const source = data + u32At(offsets, indexAt(codes, row));
    copyPadded(target + u32At(targetOffsets, row), source, lengthAt(targetOffsets, row));
  }
}

/** Writes the `count + 1` offsets of strings of `width` bytes each. */
export function fixedOffsets(target: usize, width: u32, count: u32): void {
  for (let row: u32 = 0; row <= count; row++) setU32(target, row, row * width);
}

function rebase<T>(target: usize, source: usize, count: u32): bool {
  const first = load<T>(source);
  let previous = first;
  for (let row: u32 = 0; row <= count; row++) {
    const offset = load<T>(source + row * sizeof<T>());
    if (offset < previous) return false;
    setU32(target, row, u32(offset - first));
    previous = offset;
  }
  return true;
}

/** Turns `count + 1` signed offsets of 4 or 8 bytes into u32 that start at 0. Returns false if they ever descend. */
export function rebaseOffsets(width: u32, target: usize, source: usize, count: u32): bool {
  return width === 4 ? rebase<i32>(target, source, count) : rebase<i64>(target, source, count);
}

/** Narrows i256 values to i128. One that does not fit becomes the least i128, which no decimal type allows. */
export function narrowDecimal256(target: usize, source: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++, source += 32) {
    const sign = load<i64>(source, 8) >> 63;
    const fits = load<i64>(source, 16) === sign && load<i64>(source, 24) === sign;
    store<i64>(target + (row << 4), fits ? load<i64>(source) : 0);
    store<i64>(target + (row << 4), fits ? load<i64>(source, 8) : i64.MIN_VALUE, 8);
  }
}

// @inline
function putInterval(target: usize, row: u32, months: i32, days: i32, nanoseconds: i64): void {
  store<i32>(target + (row << 4), months);
  store<i32>(target + (row << 4), days, 4);
  store<i64>(target + (row << 4), nanoseconds, 8);
}

/** Turns i32 months into intervals. */
export function widenMonths(target: usize, source: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) putInterval(target, row, load<i32>(source + (row << 2)), 0, 0);
}

/** Turns pairs of i32, days and milliseconds, into intervals. */
export function widenDayTimes(target: usize, source: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++, source += 8) {
    putInterval(target, row, 0, load<i32>(source), i64(load<i32>(source, 4)) * 1_000_000);
  }
}

/** Turns i64 ticks of `tick` nanoseconds each into intervals. Returns false if a valid one does not fit. */
export function widenDurations(target: usize, source: usize, validity: usize, tick: u32, count: u32): bool {
  const least = i64.MIN_VALUE / i64(tick);
  const greatest = i64.MAX_VALUE / i64(tick);
  for (let row: u32 = 0; row < count; row++) {
    const ticks = load<i64>(source + (row << 3));
    if ((ticks < least || ticks > greatest) && isValid(validity, row)) return false;
    putInterval(target, row, 0, 0, ticks * i64(tick));
  }
  return true;
}
