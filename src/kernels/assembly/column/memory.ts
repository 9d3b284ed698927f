// `memory.copy` and `memory.fill` call into the engine, which moves shared memory a word or a byte at a time.

/** Copies between ranges that do not overlap. Writes nothing past the end. */
export function copy(target: usize, source: usize, length: usize): void {
  let at: usize = 0;
  for (; length - at >= 64; at += 64) {
    v128.store(target + at, v128.load(source + at));
    v128.store(target + at, v128.load(source + at, 16), 16);
    v128.store(target + at, v128.load(source + at, 32), 32);
    v128.store(target + at, v128.load(source + at, 48), 48);
  }
  for (; length - at >= 8; at += 8) store<u64>(target + at, load<u64>(source + at));
  for (; at < length; at++) store<u8>(target + at, load<u8>(source + at));
}

/** Sets every byte of a range. Writes nothing past the end. */
export function fill(target: usize, byte: u32, length: usize): void {
  const pattern = i8x16.splat(i8(byte));
  let at: usize = 0;
  for (; length - at >= 16; at += 16) v128.store(target + at, pattern);
  for (; at < length; at++) store<u8>(target + at, byte);
}

/** Repeats the 16 bytes at `pattern` over at least `length` bytes. */
export function repeat(target: usize, pattern: usize, length: usize): void {
  const value = v128.load(pattern);
  for (let at: usize = 0; at < length; at += 16) v128.store(target + at, value);
}

/** Writes `first`, `first + 1` and so on, as u32. */
export function sequence(target: usize, first: u32, count: u32): void {
  for (let index: u32 = 0; index < count; index++) store<u32>(target + (index << 2), first + index);
}

/** Copies u32 values, adding `delta` to each. */
export function shift(target: usize, source: usize, delta: i32, count: u32): void {
  const deltas = i32x4.splat(delta);
  for (let at: usize = 0; at < count << 2; at += 16) v128.store(target + at, i32x4.add(v128.load(source + at), deltas));
}

/** Writes the ordinals of rows: their split in the upper half of an i64, and their place in it in the lower. */
export function ordinals(target: usize, split: u32, first: f64, count: u32): void {
  const start = (i64(split) << 32) + i64(first);
  for (let index: u32 = 0; index < count; index++) store<i64>(target + (index << 3), start + i64(index));
}

// @inline
function stir(state: v128, bytes: v128): v128 {
  const mixed = i32x4.mul(v128.xor(state, bytes), i32x4.splat(0x9e3779b1));
  return v128.xor(mixed, i32x4.shr_u(mixed, 15));
}

/** A checksum for damage that happens by chance, at several times the speed of zlib's CRC. */
export function checksum(source: usize, length: usize): i32 {
  let a = i32x4(1, 2, 3, 4);
  let b = i32x4(5, 6, 7, 8);
  let c = i32x4(9, 10, 11, 12);
  let d = i32x4(13, 14, 15, 16);
  const end = source + length;
  for (; end - source >= 64; source += 64) {
    a = stir(a, v128.load(source));
    b = stir(b, v128.load(source, 16));
    c = stir(c, v128.load(source, 32));
    d = stir(d, v128.load(source, 48));
  }
  const lanes = stir(stir(stir(stir(i32x4.splat(i32(length)), a), b), c), d);
  let sum = i32x4.extract_lane(lanes, 0) * 3 + i32x4.extract_lane(lanes, 1) * 5;
  sum += i32x4.extract_lane(lanes, 2) * 7 + i32x4.extract_lane(lanes, 3) * 9;
  for (; source < end; source++) sum = (sum ^ i32(load<u8>(source))) * 0x01000193;
  return sum;
}

/** Writes `first`, `first + step` and so on, as i64. */
export function steppedSequence(target: usize, first: f64, step: f64, count: u32): void {
  const stride = i64(step);
  let value = i64(first);
  for (let index: u32 = 0; index < count; index++, value += stride) store<i64>(target + (index << 3), value);
}

/** The unsigned little-endian integer in one to four bytes, which may lie anywhere. */
export function readUnaligned(source: usize, bytes: u32): f64 {
  return f64(load<u32>(source) & (u32.MAX_VALUE >> (32 - 8 * bytes)));
}
