// Parquet's hybrid of run lengths and bit packing. A decoder's state lives in the heap between calls, as u32 fields:
//
//   | next run | end of input | bit width | values left in this run | packed? | the value, or the packed bytes | values used |
import { copyBits, fillBits } from './bitmap';

const NEXT = 0;
const END = 4;
const WIDTH = 8;
const LEFT = 12;
const PACKED = 16;
const PAYLOAD = 20;
const USED = 24;

export function startHybrid(state: usize, source: usize, length: usize, width: u32): void {
  store<usize>(state, source, NEXT);
  store<usize>(state, source + length, END);
  store<u32>(state, width, WIDTH);
  store<u32>(state, 0, LEFT);
}

/** Moves to a run that has values left. Returns false at the end of the input. */
function findRun(state: usize): bool {
  const end = load<usize>(state, END);
  const width = load<u32>(state, WIDTH);
  while (load<u32>(state, LEFT) === 0) {
    let at = load<usize>(state, NEXT);
    let header: u32 = 0;
    for (let shift: u32 = 0; ; shift += 7) {
      if (at === end || shift > 28) return false;
      const byte = u32(load<u8>(at++));
      header |= (byte & 127) << shift;
      if (byte < 128) break;
    }
    store<u32>(state, header & 1, PACKED);
    if (header & 1) {
      // Some writers leave out the padding of the last group.
      const bytes = min(u64(header >> 1) * u64(width), u64(end - at));
      const values = width === 0 ? u64(header >> 1) << 3 : (bytes << 3) / u64(width);
      store<u32>(state, u32(min(values, 0x7ffffff8)), LEFT);
      store<usize>(state, at, PAYLOAD);
      store<u32>(state, 0, USED);
      store<usize>(state, at + usize(bytes), NEXT);
    } else {
      const bytes = (width + 7) >> 3;
      if (bytes > end - at) return false;
      store<u32>(state, header >> 1, LEFT);
      store<u32>(state, u32(load<u64>(at) & ((u64(1) << u64(bytes << 3)) - 1)), PAYLOAD);
      store<usize>(state, at + bytes, NEXT);
    }
  }
  return true;
}

// @inline
function consume(state: usize, count: u32): void {
  store<u32>(state, load<u32>(state, LEFT) - count, LEFT);
  store<u32>(state, load<u32>(state, USED) + count, USED);
}

// @inline
function packedValue(source: usize, width: u32, index: u32): u32 {
  const bit = u64(index) * u64(width);
  return u32((load<u64>(source + usize(bit >> 3)) >> (bit & 7)) & ((u64(1) << u64(width)) - 1));
}

/** For four values that start at the given bits: the swizzle that brings the four bytes around each into its lane. */
// @inline
function byteWindows(bits: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bits, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100));
}

/** And the factors that move each to the top of its lane, for want of a shift by lane: 2^n is built as a float. */
// @inline
function topAligners(bits: v128, width: u32): v128 {
  const exponents = i32x4.sub(i32x4.splat(127 + 32 - width), v128.and(bits, i32x4.splat(7)));
  return i32x4.trunc_sat_f32x4_u(i32x4.shl(exponents, 23));
}

/** Beyond this width, a value may straddle five bytes. */
const VECTOR_WIDTH: u32 = 24;

/** Unpacks values from the `first` on. May write seven more. */
function unpackBits(target: usize, source: usize, width: u32, first: u32, count: u32): void {
  let done: u32 = 0;
  const vectors = width > 0 && width <= VECTOR_WIDTH;
  for (; done < count && (!vectors || ((first + done) & 7) !== 0); done++) {
    store<u32>(target + (done << 2), packedValue(source, width, first + done));
  }
  if (done === count) return;
  const lowBits = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width));
  const highBits = i32x4.add(lowBits, i32x4.splat((width & 1) << 2));
  const lowWindows = byteWindows(lowBits);
  const highWindows = byteWindows(highBits);
  const lowFactors = topAligners(lowBits, width);
  const highFactors = topAligners(highBits, width);
  const half = width >> 1;
  let from = source + ((first + done) >> 3) * width;
  const end = target + (count << 2);
  for (let to = target + (done << 2); to < end; to += 32, from += width) {
    const low = i32x4.mul(i8x16.swizzle(v128.load(from), lowWindows), lowFactors);
    const high = i32x4.mul(i8x16.swizzle(v128.load(from + half), highWindows), highFactors);
    v128.store(to, i32x4.shr_u(low, 32 - width));
    v128.store(to, i32x4.shr_u(high, 32 - width), 16);
  }
}

function greatestOf(values: usize, count: u32): u32 {
  let lanes = i32x4.splat(0);
  const end = values + (count << 2);
  for (; end - values >= 16; values += 16) lanes = i32x4.max_u(lanes, v128.load(values));
  lanes = i32x4.max_u(lanes, v128.shuffle<u32>(lanes, lanes, 2, 3, 0, 1));
  let greatest = max(u32(i32x4.extract_lane(lanes, 0)), u32(i32x4.extract_lane(lanes, 1)));
  for (; values < end; values += 4) greatest = max(greatest, load<u32>(values));
  return greatest;
}

/** Decodes u32 values, and returns the greatest of them, or -1 if the input ends first. */
export function readHybrid(state: usize, target: usize, count: u32): f64 {
  for (let done: u32 = 0; done < count; ) {
    if (!findRun(state)) return -1;
    const size = min(load<u32>(state, LEFT), count - done);
    const to = target + (done << 2);
    if (load<u32>(state, PACKED)) {
      unpackBits(to, load<usize>(state, PAYLOAD), load<u32>(state, WIDTH), load<u32>(state, USED), size);
    } else {
      const value = v128.load32_splat(state, PAYLOAD);
      for (let at: usize = 0; at < size << 2; at += 16) v128.store(to + at, value);
    }
    consume(state, size);
    done += size;
  }
  return f64(greatestOf(target, count));
}

/** Decodes values of width 1 into a bitmap, from bit `start` on. Returns false if the input is short or not bits. */
export function readHybridBits(state: usize, target: usize, start: u32, count: u32): bool {
  for (let done: u32 = 0; done < count; ) {
    if (!findRun(state)) return false;
    const size = min(load<u32>(state, LEFT), count - done);
    const payload = load<usize>(state, PAYLOAD);
    if (load<u32>(state, PACKED)) copyBits(target, start + done, payload, load<u32>(state, USED), size);
    else if (payload > 1) return false;
    else fillBits(target, start + done, size, payload === 1);
    consume(state, size);
    done += size;
  }
  return true;
}
