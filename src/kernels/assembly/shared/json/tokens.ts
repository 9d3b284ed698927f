// A token says where a checked JSON value is in its text. All of its bits are 0 if there was no value.
//
//   | u32 address | 3 bits of `JsonKind` | 29 bits of length |
//
// That of a string leaves out the quotes. In place of a length, that of a list or a map has the number of its items.
import { JSON_KIND_BITS, JsonFault, JsonKind } from '../../../codes';
import { copyPadded } from '../inline/bytes';
import { Char } from '../text/characters';
import { byteAt, codeUnitAt, escapedBy, fail, LOWER_U, skipPlainText } from './syntax';

const REPLACEMENT_CHARACTER = 0xfffd;

// @inline
export function setToken(token: usize, kind: JsonKind, start: usize, length: usize): void {
  store<u32>(token, start);
  store<u32>(token, (length << JSON_KIND_BITS) | kind, 4);
}

// @inline
export function tokenAt(tokens: usize, index: u32): usize {
  return tokens + (index << 3);
}

// @inline
export function tokenKind(token: usize): JsonKind {
  return load<i32>(token, 4) & ((1 << JSON_KIND_BITS) - 1);
}

// @inline
export function tokenStart(token: usize): usize {
  return load<u32>(token);
}

// @inline
export function tokenLength(token: usize): u32 {
  return load<u32>(token, 4) >> JSON_KIND_BITS;
}

// @inline
export function tokenEnd(token: usize): usize {
  return tokenStart(token) + tokenLength(token);
}

export function writeUtf8(target: usize, point: i32): usize {
  const rest = i32(point >= 0x80) + i32(point >= 0x800) + i32(point >= 0x10000);
  store<u8>(target++, rest === 0 ? point : (0xff80 >> rest) | (point >> (6 * rest)));
  for (let shift = 6 * (rest - 1); shift >= 0; shift -= 6) store<u8>(target++, 0x80 | ((point >> shift) & 0x3f));
  return target;
}

/**
 * Writes the text of a checked string, which is never longer than it was, and returns where that ends. Half of a
 * surrogate pair becomes U+FFFD, and leaves a fault in `Scan`.
 */
export function writeUnescaped(target: usize, at: usize, end: usize): usize {
  while (true) {
    const stop = skipPlainText(at, end);
    copyPadded(target, at, stop - at);
    target += stop - at;
    if (stop === end) return target;
    const char = i32(load<u8>(stop, 1));
    let point = char === LOWER_U ? codeUnitAt(stop + 2, end) : escapedBy(char);
    at = stop + (char === LOWER_U ? 6 : 2);
    if (point >> 11 === 0xd800 >> 11) {
      const isPair = point < 0xdc00 && byteAt(at, end) === Char.Backslash && byteAt(at + 1, end) === LOWER_U;
      const low = isPair ? codeUnitAt(at + 2, end) - 0xdc00 : -1;
      if (u32(low) < 0x400) {
        point = 0x10000 + ((point - 0xd800) << 10) + low;
        at += 6;
      } else {
        point = REPLACEMENT_CHARACTER;
        fail(stop, JsonFault.Surrogate);
      }
    }
    target = writeUtf8(target, point);
  }
}
