// Reads one string from left to right. The fields of `Cursor` are WebAssembly globals, and so belong to one thread.
import { u32At } from '../inline/bytes';
import { Char, LOWER_CASE } from './characters';

export namespace Cursor {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let at: usize = 0;
  export let end: usize = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

// @inline
function isSpaceAt(at: usize): bool {
  const char = i32(load<u8>(at));
  return char === Char.Space || (char >= Char.Tab && char <= Char.Return);
}

/** Puts the cursor on a row's string, less the white space around it. */
export function openRow(data: usize, offsets: usize, row: u32): void {
  Cursor.at = data + u32At(offsets, row);
  Cursor.end = data + u32At(offsets, row + 1);
  skipSpaces();
  while (!atEnd() && isSpaceAt(Cursor.end - 1)) Cursor.end--;
}

// @inline
export function atEnd(): bool {
  return Cursor.at === Cursor.end;
}

/** The next character, or -1 at the end. */
// @inline
export function peek(): i32 {
  return atEnd() ? -1 : i32(load<u8>(Cursor.at));
}

// @inline
export function isDigit(char: i32): bool {
  return u32(char - Char.Zero) < 10;
}

/** Tells whether there were any. */
// @inline
export function skipSpaces(): bool {
  const start = Cursor.at;
  while (!atEnd() && isSpaceAt(Cursor.at)) Cursor.at++;
  return Cursor.at !== start;
}

/** Passes over a character if it comes next. */
// @inline
export function accept(char: i32): bool {
  const found = peek() === char;
  Cursor.at += usize(found);
  return found;
}

/** Passes over a sign if one comes next, and tells whether it was a minus. */
// @inline
export function acceptSign(): bool {
  return !accept(Char.Plus) && accept(Char.Minus);
}

/** Passes over a word if it comes next in any letter case. `word` is a constant in lower case. */
export function acceptWord(word: string): bool {
  const length = usize(word.length);
  if (Cursor.end - Cursor.at < length) return false;
  for (let index: usize = 0; index < length; index++) {
    const letter = u32(load<u16>(changetype<usize>(word) + 2 * index));
    if ((u32(load<u8>(Cursor.at + index)) | LOWER_CASE) !== letter) return false;
  }
  Cursor.at += length;
  return true;
}

/** Reads a number of `least` to `most` digits, where `most` is at most 9. Returns -1 if there are too few. */
export function readNumber(least: u32, most: u32): i32 {
  let value = 0;
  let digits: u32 = 0;
  for (; digits < most && isDigit(peek()); digits++) value = 10 * value + i32(load<u8>(Cursor.at++)) - Char.Zero;
  return digits < least ? -1 : value;
}
