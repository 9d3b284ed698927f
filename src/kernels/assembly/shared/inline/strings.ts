// Text comes to a kernel as `values`, `offsets` and `codes`, where codes at address 0 stand for no dictionary.
import { indexAt, u32At } from './bytes';

export function startOf(values: usize, offsets: usize, codes: usize, row: u32): usize {
  return values + u32At(offsets, indexAt(codes, row));
}

export function endOf(values: usize, offsets: usize, codes: usize, row: u32): usize {
  return values + u32At(offsets, indexAt(codes, row) + 1);
}

/** Whether the byte at `at` is not the first of its character. */
export function continuesAt(at: usize): bool {
  return (u32(load<u8>(at)) & 0xc0) === 0x80;
}

/** Where the character at `at` ends. */
export function nextCharacter(at: usize, end: usize): usize {
  do at++;
  while (at < end && continuesAt(at));
  return at;
}

/** Where the character that ends at `at` starts. */
export function previousCharacter(at: usize, start: usize): usize {
  do at--;
  while (at > start && continuesAt(at));
  return at;
}

/** The code point of the character from `at` to `end`. */
export function codePointOf(at: usize, end: usize): u32 {
  const lead = u32(load<u8>(at));
  let point = lead < 0x80 ? lead : lead & (0x7f >> u32(end - at));
  while (++at < end) point = (point << 6) | (u32(load<u8>(at)) & 0x3f);
  return point;
}
