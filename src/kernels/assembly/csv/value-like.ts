import { isValid } from '../shared/inline/bits';
import { u32At } from '../shared/inline/bytes';
import { Char, charAt, LOWER_CASE } from '../shared/text/characters';

/** As many as `31 Jan 2026 3:05 PM` has. */
const MOST_LETTERS = 5;

/** Whether a text starts with a digit, after any sign, and has no more letters than a number or a time may have. */
function isValueLike(at: usize, end: usize): bool {
  while (charAt(at, end) === Char.Space) at++;
  if (charAt(at, end) === Char.Minus) at++;
  if (charAt(at, end) === Char.Point) at++;
  if (u32(charAt(at, end) - Char.Zero) > 9) return false;
  let letters = 0;
  let endsInLetter = false;
  let hasClock = false;
  for (; at < end; at++) {
    const char = u32(load<u8>(at));
    if (char === Char.Space) continue;
    endsInLetter = char > 0x7f || (char | LOWER_CASE) - Char.LowerA < 26;
    if (endsInLetter) letters++;
    if (char === Char.Colon) hasClock = true;
  }
  return letters <= MOST_LETTERS && (hasClock || !endsInLetter);
}

/** The first row that looks like a number, a date or a time under some convention, or else `count`. */
export function findValueLike(text: usize, offsets: usize, validity: usize, count: u32): u32 {
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row) && isValueLike(text + u32At(offsets, row), text + u32At(offsets, row + 1))) return row;
  }
  return count;
}
