// These take and give what the kernels of `parse-numbers.ts` do.
import { putBit, setBit } from '../shared/inline/bits';
import { Char, LOWER_CASE } from '../shared/text/characters';
import { accept, acceptWord, atEnd, Cursor, isDigit, openRow, peek } from '../shared/text/cursor';

export function parseBools(target: usize, failed: usize, data: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    openRow(data, offsets, row);
    const value =
      acceptWord('true') || acceptWord('t') || acceptWord('yes') || acceptWord('y') || accept(Char.Zero + 1);
    const known =
      value || acceptWord('false') || acceptWord('f') || acceptWord('no') || acceptWord('n') || accept(Char.Zero);
    putBit(target, row, value);
    if (!(known && atEnd())) setBit(failed, row);
  }
}

/** Reads a hex digit, after any hyphens. Returns -1 if something else comes. */
function readNibble(): i32 {
  while (peek() === Char.Minus) Cursor.at++;
  const char = peek();
  const letter = (char | LOWER_CASE) - Char.LowerA;
  if (!isDigit(char) && u32(letter) >= 6) return -1;
  Cursor.at++;
  return isDigit(char) ? char - Char.Zero : 10 + letter;
}

function readUuid(target: usize): bool {
  const braced = accept(Char.OpenBrace);
  for (let index: usize = 0; index < 16; index++) {
    const byte = (readNibble() << 4) | readNibble();
    if (byte < 0) return false;
    store<u8>(target + index, byte);
  }
  return (!braced || accept(Char.CloseBrace)) && atEnd();
}

/** Reads UUIDs as 16 bytes each. */
export function parseUuids(target: usize, failed: usize, data: usize, offsets: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    openRow(data, offsets, row);
    if (!readUuid(target + (row << 4))) setBit(failed, row);
  }
}
