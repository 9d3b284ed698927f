/** The ASCII characters that have a meaning in values written as text. */
export enum Char {
  Tab = 0x09,
  LineFeed = 0x0a,
  Return = 0x0d,
  Space = 0x20,
  Quote = 0x22,
  Percent = 0x25,
  Apostrophe = 0x27,
  OpenParenthesis = 0x28,
  CloseParenthesis = 0x29,
  Plus = 0x2b,
  Comma = 0x2c,
  Minus = 0x2d,
  Point = 0x2e,
  Slash = 0x2f,
  Zero = 0x30,
  Colon = 0x3a,
  Semicolon = 0x3b,
  Equals = 0x3d,
  At = 0x40,
  UpperT = 0x54,
  UpperZ = 0x5a,
  OpenBracket = 0x5b,
  Backslash = 0x5c,
  CloseBracket = 0x5d,
  Underscore = 0x5f,
  LowerA = 0x61,
  LowerE = 0x65,
  OpenBrace = 0x7b,
  Pipe = 0x7c,
  CloseBrace = 0x7d,
}

/** The bit that turns an upper-case letter into a lower-case one. */
export const LOWER_CASE: u32 = 0x20;

/** The byte at an address, or -1 from `end` on. */
// @inline
export function charAt(at: usize, end: usize): i32 {
  return at < end ? i32(load<u8>(at)) : -1;
}

// @inline
export function isLetter(char: i32): bool {
  return u32((char | LOWER_CASE) - Char.LowerA) < 26;
}
