// Each of these writes at an address, and returns the address after what it wrote.
import { Char } from './characters';

// @inline
export function writeChar(at: usize, char: u32): usize {
  store<u8>(at, char);
  return at + 1;
}

// @inline
export function writeTwoDigits(at: usize, value: u32): usize {
  const tens = value / 10;
  store<u16>(at, 0x3030 + tens + ((value - 10 * tens) << 8));
  return at + 2;
}

/** Writes a number, with zeros in front if it has fewer than `least` digits. */
export function writeDigits(at: usize, value: u64, least: u32): usize {
  let digits: u32 = 1;
  for (let power: u64 = 10; digits < 20 && value >= power; power *= 10) digits++;
  const end = at + max(digits, least);
  let next = end;
  // Engines turn a 32-bit division by a constant into a multiplication, but not all of them a 64-bit one.
  for (; value >> 32 !== 0; next -= 2) {
    const rest = value / 100;
    writeTwoDigits(next - 2, u32(value - 100 * rest));
    value = rest;
  }
  let small = u32(value);
  for (; next - at >= 2; next -= 2, small /= 100) writeTwoDigits(next - 2, small % 100);
  if (next > at) writeChar(at, Char.Zero + small);
  return end;
}

/** Writes bytes as lower-case hex. */
export function writeHex(at: usize, source: usize, length: u32): usize {
  const alphabet = i8x16(48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102);
  for (let done: u32 = 0; done < length; done += 8) {
    const bytes = i16x8.extend_low_i8x16_u(v128.load(source + done));
    const nibbles = v128.and(v128.or(i16x8.shr_u(bytes, 4), i16x8.shl(bytes, 8)), i8x16.splat(15));
    v128.store(at + 2 * done, i8x16.swizzle(alphabet, nibbles));
  }
  return at + 2 * length;
}
