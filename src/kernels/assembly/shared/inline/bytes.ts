// Every block of the heap ends in padding, so these may read and write up to 32 bytes past the end of their range.

export function copyPadded(target: usize, source: usize, length: usize): void {
  let at: usize = 0;
  do {
    v128.store(target + at, v128.load(source + at));
    v128.store(target + at, v128.load(source + at, 16), 16);
    at += 32;
  } while (at < length);
}

export function u32At(array: usize, index: u32): u32 {
  return load<u32>(array + (index << 2));
}

export function setU32(array: usize, index: u32, value: u32): void {
  store<u32>(array + (index << 2), value);
}

/** An index array at address 0 stands for 0, 1, 2 and so on. */
export function indexAt(indices: usize, position: u32): u32 {
  return indices === 0 ? position : u32At(indices, position);
}

export function lengthAt(offsets: usize, index: u32): u32 {
  return u32At(offsets, index + 1) - u32At(offsets, index);
}

/** Negative, zero or positive, by unsigned bytes and then by length. */
export function orderBytes(left: usize, leftLength: u32, right: usize, rightLength: u32): i32 {
  const shared = min(leftLength, rightLength);
  let order = i32(leftLength - rightLength);
  for (let at: u32 = 0; at < shared; at += 16) {
    const different = i8x16.bitmask(i8x16.ne(v128.load(left + at), v128.load(right + at)));
    if (different !== 0) {
      const first = at + ctz(different);
      if (first < shared) order = i32(load<u8>(left + first)) - i32(load<u8>(right + first));
      break;
    }
  }
  return order;
}

/** As `orderBytes`, for row `a` of one column of byte strings and row `b` of another. */
export function orderRows(left: usize, leftOffsets: usize, a: u32, right: usize, rightOffsets: usize, b: u32): i32 {
  const start = left + u32At(leftOffsets, a);
  return orderBytes(start, lengthAt(leftOffsets, a), right + u32At(rightOffsets, b), lengthAt(rightOffsets, b));
}

/** Copies from `distance` bytes back, where the source may run into what is being written. */
export function copyBack(target: usize, distance: usize, length: usize): void {
  if (distance >= 16) {
    for (let at: usize = 0; at < length; at += 16) v128.store(target + at, v128.load(target + at - distance));
  } else if (distance >= 8) {
    for (let at: usize = 0; at < length; at += 8) store<u64>(target + at, load<u64>(target + at - distance));
  } else {
    for (let at: usize = 0; at < length; at++) store<u8>(target + at, load<u8>(target + at - distance));
  }
}

/** Writes seven bits to a byte, the lowest first, and returns where they end. */
export function putVarint(target: usize, value: u32): usize {
  for (; value >= 128; value >>= 7) store<u8>(target++, value | 128);
  store<u8>(target, value);
  return target + 1;
}
