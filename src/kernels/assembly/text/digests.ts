// MD5 (RFC 1321) and SHA-256 (FIPS 180-4). Each round waits for the one before it, so four texts are hashed side by side,
// one in each lane of a vector. A lane takes the next row as soon as its text has ended.
//
// The constants are u32:  | the initial state | one for each of the 64 rounds |
// The scratch is:  | 8 vectors of state | 64 vectors of message words | a block for each lane | a cursor for each lane |
// A cursor is:  | u32 row | u32 bytes read | 8 unused bytes |
import { DigestAlgorithm } from '../../text-codes';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { writeHex } from '../shared/text/writing';

const LANES: u32 = 4;
const BLOCK: u32 = 64;
/** A message ends in the byte 0x80, zeros, and its number of bits in this many bytes. */
const SIZE_BYTES: u32 = 8;
const WORDS: usize = 8 * 16;
const BLOCKS: usize = WORDS + 64 * 16;
const CURSORS: usize = BLOCKS + LANES * BLOCK;

export function digestScratchBytes(): u32 {
  return u32(CURSORS) + LANES * 16;
}

// @inline
function rotateLeft(words: v128, bits: i32): v128 {
  return v128.or(i32x4.shl(words, bits), i32x4.shr_u(words, 32 - bits));
}

// @inline
function rotateRight(words: v128, bits: i32): v128 {
  return rotateLeft(words, 32 - bits);
}

// @inline
function xorOf(a: v128, b: v128, c: v128): v128 {
  return v128.xor(v128.xor(a, b), c);
}

/** The bits of `yes` where those of `mask` are set, and of `no` elsewhere. */
// @inline
function chooseBy(mask: v128, yes: v128, no: v128): v128 {
  return v128.xor(no, v128.and(mask, v128.xor(yes, no)));
}

// @inline
function addTo(at: usize, words: v128): void {
  v128.store(at, i32x4.add(v128.load(at), words));
}

/** A word of the message plus the constant of its round. */
// @inline
function inputOf(state: usize, word: u32, constants: usize, round: u32): v128 {
  return i32x4.add(v128.load(state + (word << 4), WORDS), v128.load32_splat(constants + (round << 2)));
}

// @inline
function md5Round(
  a: v128,
  b: v128,
  mixed: v128,
  state: usize,
  word: u32,
  constants: usize,
  round: u32,
  bits: i32,
): v128 {
  return i32x4.add(b, rotateLeft(i32x4.add(mixed, i32x4.add(a, inputOf(state, word & 15, constants, round))), bits));
}

function compressMd5(state: usize, constants: usize): void {
  let a = v128.load(state);
  let b = v128.load(state, 16);
  let c = v128.load(state, 32);
  let d = v128.load(state, 48);
  let round: u32 = 0;
  for (; round < 16; round += 4) {
    a = md5Round(a, b, chooseBy(b, c, d), state, round, constants, round, 7);
    d = md5Round(d, a, chooseBy(a, b, c), state, round + 1, constants, round + 1, 12);
    c = md5Round(c, d, chooseBy(d, a, b), state, round + 2, constants, round + 2, 17);
    b = md5Round(b, c, chooseBy(c, d, a), state, round + 3, constants, round + 3, 22);
  }
  for (; round < 32; round += 4) {
    a = md5Round(a, b, chooseBy(d, b, c), state, 5 * round + 1, constants, round, 5);
    d = md5Round(d, a, chooseBy(c, a, b), state, 5 * round + 6, constants, round + 1, 9);
    c = md5Round(c, d, chooseBy(b, d, a), state, 5 * round + 11, constants, round + 2, 14);
    b = md5Round(b, c, chooseBy(a, c, d), state, 5 * round, constants, round + 3, 20);
  }
  for (; round < 48; round += 4) {
    a = md5Round(a, b, xorOf(c, d, b), state, 3 * round + 5, constants, round, 4);
    d = md5Round(d, a, xorOf(b, c, a), state, 3 * round + 8, constants, round + 1, 11);
    c = md5Round(c, d, xorOf(a, b, d), state, 3 * round + 11, constants, round + 2, 16);
    b = md5Round(b, c, xorOf(d, a, c), state, 3 * round + 14, constants, round + 3, 23);
  }
  for (; round < 64; round += 4) {
    a = md5Round(a, b, v128.xor(c, v128.or(b, v128.not(d))), state, 7 * round, constants, round, 6);
    d = md5Round(d, a, v128.xor(b, v128.or(a, v128.not(c))), state, 7 * round + 7, constants, round + 1, 10);
    c = md5Round(c, d, v128.xor(a, v128.or(d, v128.not(b))), state, 7 * round + 14, constants, round + 2, 15);
    b = md5Round(b, c, v128.xor(d, v128.or(c, v128.not(a))), state, 7 * round + 5, constants, round + 3, 21);
  }
  addTo(state, a);
  addTo(state + 16, b);
  addTo(state + 32, c);
  addTo(state + 48, d);
}

function compressSha256(state: usize, constants: usize): void {
  for (let at = state + WORDS; at < state + WORDS + 48 * 16; at += 16) {
    const early = v128.load(at, 16);
    const late = v128.load(at, 14 * 16);
    const low = xorOf(rotateRight(early, 7), rotateRight(early, 18), i32x4.shr_u(early, 3));
    const high = xorOf(rotateRight(late, 17), rotateRight(late, 19), i32x4.shr_u(late, 10));
    v128.store(at, i32x4.add(i32x4.add(v128.load(at), v128.load(at, 9 * 16)), i32x4.add(low, high)), 16 * 16);
  }
  let a = v128.load(state);
  let b = v128.load(state, 16);
  let c = v128.load(state, 32);
  let d = v128.load(state, 48);
  let e = v128.load(state, 64);
  let f = v128.load(state, 80);
  let g = v128.load(state, 96);
  let h = v128.load(state, 112);
  for (let round: u32 = 0; round < 64; round++) {
    const chosen = i32x4.add(i32x4.add(h, inputOf(state, round, constants, round)), chooseBy(e, f, g));
    const first = i32x4.add(chosen, xorOf(rotateRight(e, 6), rotateRight(e, 11), rotateRight(e, 25)));
    const majority = chooseBy(v128.xor(b, c), a, b);
    const second = i32x4.add(majority, xorOf(rotateRight(a, 2), rotateRight(a, 13), rotateRight(a, 22)));
    h = g;
    g = f;
    f = e;
    e = i32x4.add(d, first);
    d = c;
    c = b;
    b = a;
    a = i32x4.add(first, second);
  }
  addTo(state, a);
  addTo(state + 16, b);
  addTo(state + 32, c);
  addTo(state + 48, d);
  addTo(state + 64, e);
  addTo(state + 80, f);
  addTo(state + 96, g);
  addTo(state + 112, h);
}

/** Whether the block that starts after `read` bytes has room for the end of the message. */
// @inline
function isLastBlock(read: u32, size: u32): bool {
  return read + BLOCK > size + SIZE_BYTES;
}

/** Writes the block of a text that starts after `read` bytes, with the ending if it reaches that far. */
// @inline
function fillBlock(block: usize, text: usize, size: u32, read: u32, isBigEndian: bool): void {
  const left = i8x16.splat(i8(min<i32>(i32(size - read), BLOCK)));
  let places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  for (let at: u32 = 0; at < BLOCK; at += 16, places = i8x16.add(places, i8x16.splat(16))) {
    const bytes = v128.and(v128.load(text + min(read + at, size)), i8x16.lt_s(places, left));
    v128.store(block + at, v128.or(bytes, v128.and(i8x16.eq(places, left), i8x16.splat(-128))));
  }
  const bits = u64(size) << 3;
  if (isLastBlock(read, size)) store<u64>(block + BLOCK - SIZE_BYTES, isBigEndian ? reversedBytes(bits) : bits);
}

// @inline
function reversedBytes(value: u64): u64 {
  return i64x2.extract_lane(
    i8x16.swizzle(i64x2.splat(value), i8x16(7, 6, 5, 4, 3, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0)),
    0,
  );
}

/** Turns four vectors of four u32 about their diagonal, and puts the bytes of each u32 in the order given. */
// @inline
function transpose(target: usize, targetStride: usize, source: usize, sourceStride: usize, order: v128): void {
  const a = v128.load(source);
  const b = v128.load(source + sourceStride);
  const c = v128.load(source + 2 * sourceStride);
  const d = v128.load(source + 3 * sourceStride);
  const lowAb = v128.shuffle<u32>(a, b, 0, 4, 1, 5);
  const lowCd = v128.shuffle<u32>(c, d, 0, 4, 1, 5);
  const highAb = v128.shuffle<u32>(a, b, 2, 6, 3, 7);
  const highCd = v128.shuffle<u32>(c, d, 2, 6, 3, 7);
  v128.store(target, i8x16.swizzle(v128.shuffle<u64>(lowAb, lowCd, 0, 2), order));
  v128.store(target + targetStride, i8x16.swizzle(v128.shuffle<u64>(lowAb, lowCd, 1, 3), order));
  v128.store(target + 2 * targetStride, i8x16.swizzle(v128.shuffle<u64>(highAb, highCd, 0, 2), order));
  v128.store(target + 3 * targetStride, i8x16.swizzle(v128.shuffle<u64>(highAb, highCd, 1, 3), order));
}

// @inline
function startRow(scratch: usize, lane: u32, row: u32, constants: usize, stateWords: u32): void {
  store<u64>(scratch + (lane << 4), row, CURSORS);
  for (let word: u32 = 0; word < stateWords; word++) setU32(scratch, LANES * word + lane, u32At(constants, word));
}

/** Writes the digest of each byte string as lower-case hex, end to end. */
export function writeHexDigests(
  algorithm: DigestAlgorithm,
  target: usize,
  values: usize,
  offsets: usize,
  constants: usize,
  scratch: usize,
  count: u32,
): void {
  const isSha = algorithm === DigestAlgorithm.Sha256;
  const stateWords: u32 = isSha ? 8 : 4;
  const order = isSha
    ? i8x16(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12)
    : i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const blocks = scratch + BLOCKS;
  for (let lane: u32 = 0; lane < LANES; lane++) startRow(scratch, lane, lane, constants, stateWords);
  for (let done: u32 = 0; done < count; ) {
    for (let lane: u32 = 0; lane < LANES; lane++) {
      const row = load<u32>(scratch + (lane << 4), CURSORS);
      const read = load<u32>(scratch + (lane << 4), CURSORS + 4);
      if (row < count)
        fillBlock(blocks + lane * BLOCK, values + u32At(offsets, row), lengthAt(offsets, row), read, isSha);
    }
    for (let at: u32 = 0; at < BLOCK; at += 16) transpose(scratch + WORDS + LANES * at, 16, blocks + at, BLOCK, order);
    if (isSha) compressSha256(scratch, constants + 4 * stateWords);
    else compressMd5(scratch, constants + 4 * stateWords);
    // Each lane's block now takes its digest so far.
    for (let at: u32 = 0; at < 4 * stateWords; at += 16) transpose(blocks + at, BLOCK, scratch + LANES * at, 16, order);
    for (let lane: u32 = 0; lane < LANES; lane++) {
      const row = load<u32>(scratch + (lane << 4), CURSORS);
      const read = load<u32>(scratch + (lane << 4), CURSORS + 4);
      store<u32>(scratch + (lane << 4), read + BLOCK, CURSORS + 4);
      if (row >= count || !isLastBlock(read, lengthAt(offsets, row))) continue;
      writeHex(target + 8 * stateWords * row, blocks + lane * BLOCK, 4 * stateWords);
      startRow(scratch, lane, LANES + done++, constants, stateWords);
    }
  }
}
