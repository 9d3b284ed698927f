// Parquet's hybrid of run lengths and bit packing. The input may come in pieces, so a decoder's state lives in the heap
// between calls, as u32 fields that are zero at first:
//
//   | bytes the last call read | values left in this run | packed? | the repeated value | values used of this group |
import { copyBits, fillBits } from '../column/bitmap';
import { getBit, putBit } from '../shared/inline/bits';

const CONSUMED = 0;
const LEFT = 4;
const PACKED = 8;
const VALUE = 12;
const USED = 16;

/** Reads the header of a run, and returns its size; 0 if it is cut short or malformed. */
function startRun(state: usize, source: usize, length: usize, width: u32): usize {
  let header: u32 = 0;
  let at: usize = 0;
  for (let more = true; more; at++) {
    if (at === length || at > 4) return 0;
    header |= (u32(load<u8>(source + at)) & 127) << u32(7 * at);
    more = load<i8>(source + at) < 0;
  }
  const bytes: u32 = header & 1 ? 0 : (width + 7) >> 3;
  if (bytes > length - at) return 0;
  store<u32>(state, header & 1, PACKED);
  store<u32>(state, header & 1 ? min(header >> 1, 0xfffffff) << 3 : header >> 1, LEFT);
  store<u32>(state, u32(load<u64>(source + at) & ((u64(1) << u64(bytes << 3)) - 1)), VALUE);
  return at + bytes;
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

/** How to unpack eight values of one width. Writers make runs of a few hundred, so this is worked out once for many. */
let lowWindows = i32x4(0, 0, 0, 0);
let highWindows = i32x4(0, 0, 0, 0);
let lowFactors = i32x4(0, 0, 0, 0);
let highFactors = i32x4(0, 0, 0, 0);

function prepareUnpacking(width: u32): void {
  const lowBits = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width));
  const highBits = i32x4.add(lowBits, i32x4.splat((width & 1) << 2));
  lowWindows = byteWindows(lowBits);
  highWindows = byteWindows(highBits);
  lowFactors = topAligners(lowBits, width);
  highFactors = topAligners(highBits, width);
}

/** Unpacks values from the `first` on. May write fifteen more. */
function unpackBits(target: usize, source: usize, width: u32, first: u32, count: u32): void {
  let done: u32 = 0;
  const vectors = width > 0 && width <= VECTOR_WIDTH;
  for (; done < count && (!vectors || ((first + done) & 7) !== 0); done++) {
    store<u32>(target + (done << 2), packedValue(source, width, first + done));
  }
  unpackGroups(target + (done << 2), target + (count << 2), source + ((first + done) >> 3) * width, width);
}

/** Unpacks groups of eight values, two at a time, until it has written as far as `end`. */
// @inline
function unpackGroups(to: usize, end: usize, from: usize, width: u32): void {
  const windows = lowWindows;
  const nextWindows = highWindows;
  const factors = lowFactors;
  const nextFactors = highFactors;
  const half = width >> 1;
  const shift = 32 - width;
  for (; to < end; to += 64, from += width << 1) {
    v128.store(to, unpackFour(from, windows, factors, shift));
    v128.store(to, unpackFour(from + half, nextWindows, nextFactors, shift), 16);
    v128.store(to, unpackFour(from + width, windows, factors, shift), 32);
    v128.store(to, unpackFour(from + width + half, nextWindows, nextFactors, shift), 48);
  }
}

// @inline
function unpackFour(from: usize, windows: v128, factors: v128, shift: u32): v128 {
  return i32x4.shr_u(i32x4.mul(i8x16.swizzle(v128.load(from), windows), factors), shift);
}

/** The greatest of some u32 values. */
export function greatestOf(values: usize, count: u32): f64 {
  let lanes = i32x4.splat(0);
  const end = values + (count << 2);
  for (; end - values >= 64; values += 64) {
    const low = i32x4.max_u(v128.load(values), v128.load(values, 16));
    lanes = i32x4.max_u(lanes, i32x4.max_u(low, i32x4.max_u(v128.load(values, 32), v128.load(values, 48))));
  }
  lanes = i32x4.max_u(lanes, v128.shuffle<u32>(lanes, lanes, 2, 3, 0, 1));
  let greatest = max(u32(i32x4.extract_lane(lanes, 0)), u32(i32x4.extract_lane(lanes, 1)));
  for (; values < end; values += 4) greatest = max(greatest, load<u32>(values));
  return f64(greatest);
}

/** Where `shortRuns` stopped reading. */
let readTo: usize = 0;

/**
 * Decodes whole runs with headers of one byte, which are nearly all the runs of most pages, for as long as they fit
 * the input and the output. Returns where it stopped writing, and may write 64 bytes more.
 */
function shortRuns(to: usize, end: usize, from: usize, inputEnd: usize, width: u32): usize {
  const valueBytes = (width + 7) >> 3;
  const valueMask = u32.MAX_VALUE >> (32 - 8 * valueBytes);
  while (from < inputEnd) {
    const header = u32(load<u8>(from));
    const isPacked = (header & 1) !== 0;
    const length = header >> 1;
    const next = from + 1 + (isPacked ? length * width : valueBytes);
    const stop = to + (length << (isPacked ? 5 : 2));
    if (header >= 128 || next > inputEnd || stop > end) break;
    if (isPacked) {
      unpackGroups(to, stop, from + 1, width);
    } else {
      const value = i32x4.splat(load<u32>(from, 1) & valueMask);
      do {
        v128.store(to, value);
        v128.store(to, value, 16);
        v128.store(to, value, 32);
        v128.store(to, value, 48);
        to += 64;
      } while (to < stop);
    }
    to = stop;
    from = next;
  }
  readTo = from;
  return to;
}

/**
 * Decodes up to `count` values, as far as the input goes, and returns their number. They are written from position
 * `start` on: as u32, or with `asBits` (and a width of 1) into a bitmap.
 */
export function readHybrid(
  state: usize,
  source: usize,
  length: usize,
  width: u32,
  asBits: bool,
  target: usize,
  start: u32,
  count: u32,
): u32 {
  let at: usize = 0;
  let done: u32 = 0;
  prepareUnpacking(width);
  while (done < count) {
    const left = load<u32>(state, LEFT);
    if (left === 0) {
      if (!asBits && width > 0 && width <= VECTOR_WIDTH) {
        const first = target + (start << 2);
        done =
          u32(shortRuns(first + (done << 2), first + (count << 2), source + at, source + length, width) - first) >> 2;
        at = readTo - source;
        if (done === count) break;
      }
      const header = startRun(state, source + at, length - at, width);
      if (header === 0) break;
      at += header;
      continue;
    }
    let size = min(left, count - done);
    const to = target + ((start + done) << 2);
    if (load<u32>(state, PACKED)) {
      // Counted by the value, since some writers leave out the padding of the last group.
      const used = load<u32>(state, USED);
      if (u64(used + size) * u64(width) > u64(length - at) << 3)
        size = u32((u64(length - at) << 3) / u64(width)) - used;
      if (size === 0) break;
      if (asBits) copyBits(target, start + done, source + at, used, size);
      else unpackBits(to, source + at, width, used, size);
      store<u32>(state, (used + size) & 7, USED);
      at += ((used + size) >> 3) * width;
    } else if (asBits) {
      if (load<u32>(state, VALUE) > 1) break;
      fillBits(target, start + done, size, load<u32>(state, VALUE) === 1);
    } else {
      const value = v128.load32_splat(state, VALUE);
      for (let offset: usize = 0; offset < size << 2; offset += 16) v128.store(to + offset, value);
    }
    store<u32>(state, left - size, LEFT);
    done += size;
  }
  store<usize>(state, at, CONSUMED);
  return done;
}

/** Rewrites values that are packed from the highest bit down, as the hybrid encoding packs them. */
export function reversePacking(target: usize, source: usize, width: u32, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    for (let bit: u32 = 0; bit < width; bit++) {
      putBit(target, index * width + bit, getBit(source, (index * width + width - 1 - bit) ^ 7));
    }
  }
}
