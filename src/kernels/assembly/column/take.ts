import { getBit, putBit } from '../shared/inline/bits';
import { copyPadded, indexAt, lengthAt, setU32, u32At } from '../shared/inline/bytes';

function gather<T>(target: usize, source: usize, indices: usize, count: u32): void {
  const size = sizeof<T>();
  const end = indices + (count << 2);
  for (; end - indices >= 16; indices += 16, target += 4 * size) {
    store<T>(target, load<T>(source + load<u32>(indices) * size));
    store<T>(target, load<T>(source + load<u32>(indices, 4) * size), sizeof<T>());
    store<T>(target, load<T>(source + load<u32>(indices, 8) * size), 2 * sizeof<T>());
    store<T>(target, load<T>(source + load<u32>(indices, 12) * size), 3 * sizeof<T>());
  }
  for (; indices < end; indices += 4, target += size) store<T>(target, load<T>(source + load<u32>(indices) * size));
}

/** Gathers values of 4, 8 or 16 bytes by their u32 indices. */
export function take(width: u32, target: usize, source: usize, indices: usize, count: u32): void {
  if (width === 4) gather<u32>(target, source, indices, count);
  else if (width === 8) gather<u64>(target, source, indices, count);
  else gather<v128>(target, source, indices, count);
}

function gatherDense<T>(target: usize, source: usize, indices: usize, count: u32): void {
  const size = sizeof<T>();
  const end = indices + (count << 2);
  for (; end - indices >= 32; indices += 32, target += 8 * size) {
    const first = load<u32>(indices);
    if (load<u32>(indices, 28) - first !== 7) gather<T>(target, source, indices, 8);
    else for (let at: usize = 0; at < 8 * size; at += 32) copyPadded(target + at, source + first * size + at, 0);
  }
  gather<T>(target, source, indices, u32(end - indices) >> 2);
}

/** As `take`, for indices that ascend and leave few values out, so that most can be copied eight at a time. */
export function takeDense(width: u32, target: usize, source: usize, indices: usize, count: u32): void {
  if (width === 4) gatherDense<u32>(target, source, indices, count);
  else if (width === 8) gatherDense<u64>(target, source, indices, count);
  else gatherDense<v128>(target, source, indices, count);
}

/** Writes `source[i]` to `target[indices[i]]`, all u32. */
export function scatter(target: usize, source: usize, indices: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) setU32(target, u32At(indices, index), u32At(source, index));
}

/** Writes the `count + 1` offsets of the gathered values, from `base` on, and returns the last without wrapping it. */
export function takeOffsets(target: usize, base: u32, offsets: usize, indices: usize, count: u32): f64 {
  let end = u64(base);
  store<u32>(target, base);
  for (let index: u32 = 0; index < count; index++) {
    end += u64(lengthAt(offsets, u32At(indices, index)));
    setU32(target, index + 1, u32(end));
  }
  return f64(end);
}

/** So many values show whether a column has some of more than 32 bytes. */
const SAMPLED_VALUES: u32 = 8;

export function takeBytes(target: usize, data: usize, offsets: usize, indices: usize, count: u32): void {
  let longest: u32 = 0;
  for (let index: u32 = 0; index < min(count, SAMPLED_VALUES); index++)
    longest = max(longest, lengthAt(offsets, u32At(indices, index)));
  // Copying a second 32 bytes for every value is quicker than mispredicting which need them.
  const head: u32 = longest > 32 ? 32 : 0;
  for (let index: u32 = 0; index < count; index++) {
    const row = u32At(indices, index);
    const length = lengthAt(offsets, row);
    const source = data + u32At(offsets, row);
    if (head !== 0) copyPadded(target, source, 0);
    copyPadded(target + head, source + head, max(length, head) - head);
    target += length;
  }
}

/** As the four bytes of a swizzle: take the first, second, third or fourth u32 of a vector, or zero. */
const A: u32 = 0x03020100;
const B: u32 = 0x07060504;
const C: u32 = 0x0b0a0908;
const D: u32 = 0x0f0e0d0c;
const O: u32 = 0x80808080;
/** For each four bits, the swizzle that moves leading u32 out to the lanes whose bit is set. */
// biome-ignore format: one swizzle for each value of the lower two bits, and a line for each of the upper two
const SPREADS = memory.data<u32>([
  O, O, O, O,  A, O, O, O,  O, A, O, O,  A, B, O, O,
  O, O, A, O,  A, O, B, O,  O, A, B, O,  A, B, C, O,
  O, O, O, A,  A, O, O, B,  O, A, O, B,  A, B, O, C,
  O, O, A, B,  A, O, B, C,  O, A, B, C,  A, B, C, D,
], 16);

/** Fills the vector at `to` from the values that end at `from`, and returns where those start. */
// @inline
function spreadVector(to: usize, from: usize, lanes: u32): usize {
  from -= popcnt(lanes) << 2;
  v128.store(to, i8x16.swizzle(v128.load(from), v128.load(SPREADS + (lanes << 4))));
  return from;
}

function spreadValues<T>(values: usize, validity: usize, count: u32, dense: u32): void {
  const size = sizeof<T>();
  let row = count;
  while (row > dense && (isVector<T>() || row % 8 !== 0)) {
    row--;
    const valid = u32(getBit(validity, row));
    dense -= valid;
    if (isVector<T>()) {
      v128.store(values + row * size, v128.and(v128.load(values + dense * size), i32x4.splat(-valid)));
    } else store<T>(values + row * size, load<T>(values + dense * size) & -(<T>valid));
  }
  let from = values + dense * size;
  let bits = validity + (row >> 3);
  for (let to = values + row * size; to > from; ) {
    const byte = u32(load<u8>(--bits));
    to -= 8 * size;
    if (size === 4) from = spreadVector(to, spreadVector(to + 16, from, byte >> 4), byte & 15);
    else {
      // A value takes two lanes, so each bit is doubled.
      let lanes = (byte | (byte << 4)) & 0x0f0f;
      lanes = (lanes | (lanes << 2)) & 0x3333;
      lanes = 3 * ((lanes | (lanes << 1)) & 0x5555);
      from = spreadVector(to + 32, spreadVector(to + 48, from, lanes >> 12), (lanes >> 8) & 15);
      from = spreadVector(to, spreadVector(to + 16, from, (lanes >> 4) & 15), lanes & 15);
    }
  }
}

/** Moves `dense` leading values out to the valid rows, in place, and zeroes the others. Width 0 means bits. */
export function spread(width: u32, values: usize, validity: usize, count: u32, dense: u32): void {
  if (width === 4) spreadValues<i32>(values, validity, count, dense);
  else if (width === 8) spreadValues<i64>(values, validity, count, dense);
  else if (width === 16) spreadValues<v128>(values, validity, count, dense);
  else {
    for (let row = count; row > dense; ) {
      row--;
      putBit(values, row, getBit(validity, row) && getBit(values, --dense));
    }
  }
}

/** Adds up the lengths of byte strings, reached through `rows` and then `codes` where those are not 0. */
export function sumLengths(offsets: usize, codes: usize, rows: usize, count: u32): f64 {
  let total: u64 = 0;
  let index: u32 = 0;
  for (; rows === 0 && codes !== 0 && count - index >= 2; index += 2) {
    const pair = load<u64>(codes + (index << 2));
    total += u64(lengthAt(offsets, u32(pair)) + lengthAt(offsets, u32(pair >> 32)));
  }
  for (; index < count; index++) total += u64(lengthAt(offsets, indexAt(codes, indexAt(rows, index))));
  return f64(total);
}

/** Lists the positions of the items of the given lists, as u32. */
export function listItems(target: usize, offsets: usize, indices: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    const row = u32At(indices, index);
    for (let item = u32At(offsets, row); item < u32At(offsets, row + 1); item++, target += 4) store<u32>(target, item);
  }
}

export function longestString(offsets: usize, count: u32): f64 {
  let longest: u32 = 0;
  for (let index: u32 = 0; index < count; index++) longest = max(longest, lengthAt(offsets, index));
  return f64(longest);
}
