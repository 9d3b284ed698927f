// Between columns of UTF-8 and the UTF-16 of JavaScript's strings, whose offsets count units of two bytes.
import { setU32, u32At } from '../shared/inline/bytes';
import { codePointOf, nextCharacter } from '../shared/inline/strings';
import { writeUtf8 } from '../shared/json/tokens';

const HIGH_SURROGATE: u32 = 0xd800;
const LOW_SURROGATE: u32 = 0xdc00;
const FIRST_PAIRED: u32 = 0x10000;
const REPLACEMENT_CHARACTER: u32 = 0xfffd;

/** Writes texts as UTF-16, with no more units than they have bytes. `ends` gets their offsets. */
export function textsToUtf16(target: usize, ends: usize, values: usize, offsets: usize, count: u32): void {
  let out = target;
  for (let row: u32 = 0; row < count; row++) {
    const end = values + u32At(offsets, row + 1);
    for (let at = values + u32At(offsets, row); at < end; ) {
      const bytes = v128.load(at);
      const ascii = min(ctz(u32(i8x16.bitmask(bytes)) | 0x10000), u32(end - at));
      v128.store(out, i16x8.extend_low_i8x16_u(bytes));
      v128.store(out, i16x8.extend_high_i8x16_u(bytes), 16);
      out += ascii << 1;
      at += ascii;
      if (ascii === 16 || at === end) continue;
      const next = nextCharacter(at, end);
      const point = codePointOf(at, next);
      const isPair = next - at >= 4;
      store<u16>(out, isPair ? HIGH_SURROGATE + ((point - FIRST_PAIRED) >> 10) : point);
      store<u16>(out, LOW_SURROGATE + (point & 0x3ff), 2);
      out += isPair ? 4 : 2;
      at = next;
    }
    setU32(ends, row + 1, u32(out - target) >> 1);
  }
}

/**
 * Writes texts of UTF-16 as UTF-8, and returns their size. Half of a surrogate pair becomes U+FFFD. With `target` at
 * address 0, it only measures.
 */
export function textsFromUtf16(target: usize, ends: usize, units: usize, offsets: usize, count: u32): f64 {
  let size: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const end = units + (u32At(offsets, row + 1) << 1);
    for (let at = units + (u32At(offsets, row) << 1); at < end; ) {
      const limit = i16x8.splat(0xff);
      const bytes = i8x16.narrow_i16x8_u(i16x8.min_u(v128.load(at), limit), i16x8.min_u(v128.load(at, 16), limit));
      const ascii = min(ctz(u32(i8x16.bitmask(bytes)) | 0x10000), u32(end - at) >> 1);
      if (target !== 0) v128.store(target + size, bytes);
      size += ascii;
      at += ascii << 1;
      if (ascii === 16 || at === end) continue;
      let point = u32(load<u16>(at));
      at += 2;
      if (point >> 11 === HIGH_SURROGATE >> 11) {
        const low = u32(load<u16>(at)) - LOW_SURROGATE;
        const isPair = point < LOW_SURROGATE && at < end && low < 0x400;
        point = isPair ? FIRST_PAIRED + ((point - HIGH_SURROGATE) << 10) + low : REPLACEMENT_CHARACTER;
        if (isPair) at += 2;
      }
      if (target !== 0) writeUtf8(target + size, point);
      size += 2 + u32(point >= 0x800) + u32(point >= FIRST_PAIRED);
    }
    setU32(ends, row + 1, size);
  }
  return f64(size);
}
