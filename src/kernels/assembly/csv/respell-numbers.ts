// Casts round, and take `007` for 7. A file's text gets a closer look first: the `respell` kernels write each value in
// the form that the `parse` kernels read, and return the first row that has a `forbidden` trait, or else `count`.
import { Trait } from '../../codes';
import { isValid, setBit } from '../shared/inline/bits';
import { lengthAt, setU32 } from '../shared/inline/bytes';
import { Char, LOWER_CASE } from '../shared/text/characters';
import { accept, acceptSign, atEnd, Cursor, isDigit, openRow, peek, readNumber } from '../shared/text/cursor';
import { copyRest, emit, Output } from '../shared/text/output';

/** A double keeps any numeral of this many digits, unless its exponent is near the limits. */
const SAFE_DIGITS = 15;
const SAFE_EXPONENT = 290;

/** U+2212 in UTF-8, little-endian. */
const MINUS_SIGN = 0x9288e2;

/** The digits so far: how many, and the places among them of the first and the last that is not 0. */
namespace Digits {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let count = 0;
  export let first = 0;
  export let last = 0;
  export let mayNotFitDouble = false;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

// @inline
function copyDigits(): i32 {
  const before = Digits.count;
  for (let char = peek(); isDigit(char); char = peek()) {
    Cursor.at++;
    emit(char);
    Digits.count++;
    if (char === Char.Zero) continue;
    if (Digits.first === 0) Digits.first = Digits.count;
    Digits.last = Digits.count;
  }
  return Digits.count - before;
}

/** A space stands for the no-break spaces U+00A0 and U+202F too. */
function acceptSeparator(thousands: i32): bool {
  if (accept(thousands)) return true;
  if (thousands !== Char.Space) return false;
  return accept(0xc2) ? accept(0xa0) : accept(0xe2) && accept(0x80) && accept(0xaf);
}

/** Copies the groups after the first. The last has three digits; those before it may have two, as in India. */
function copyGroups(thousands: i32): bool {
  let size = 3;
  let at = Cursor.at;
  for (; acceptSeparator(thousands); at = Cursor.at) {
    size = copyDigits();
    if (size !== 2 && size !== 3) return false;
  }
  return size === 3 && at === Cursor.at;
}

/** Takes off the brackets of `(1.50)` or the end of `1.50-`, and tells whether there were any. */
// @inline
function acceptBookkeepersMinus(): bool {
  if (Cursor.end - Cursor.at < 2) return false;
  const last = i32(load<u8>(Cursor.end - 1));
  const found = last === Char.Minus || (last === Char.CloseParenthesis && accept(Char.OpenParenthesis));
  Cursor.end -= usize(found);
  return found;
}

// @inline
function acceptMinusSign(): bool {
  const found = Cursor.end - Cursor.at >= 3 && (load<u32>(Cursor.at) & 0xffffff) === MINUS_SIGN;
  if (found) Cursor.at += 3;
  return found;
}

/** Returns the number's traits. */
// @inline
function respellNumber(point: i32, thousands: i32, scale: i32): i32 {
  let traits = peek() === Char.Plus ? Trait.Doubtful : 0;
  const isBookkept = acceptBookkeepersMinus();
  const negative = isBookkept || acceptMinusSign() || acceptSign();
  if (negative) emit(Char.Minus);
  Digits.count = 0;
  Digits.first = 0;
  Digits.last = 0;
  Digits.mayNotFitDouble = false;
  const leading = peek();
  if (!isDigit(leading) && leading !== point) {
    copyRest(); // Perhaps NaN or Infinity.
    return traits | (!isBookkept && u32((leading | LOWER_CASE) - Char.LowerA) < 26 ? Trait.Fraction : Trait.Malformed);
  }
  const group = copyDigits();
  if (thousands >= 0 && group >= 1 && group <= 3 && leading !== Char.Zero && !copyGroups(thousands))
    traits |= Trait.Malformed;
  let whole = Digits.count;
  if (leading === Char.Zero && whole > 1) traits |= Trait.Doubtful;
  if (accept(point)) {
    emit(Char.Point);
    traits |= copyDigits() === 0 ? Trait.Fraction | Trait.Doubtful : Trait.Fraction;
  } else if (isBookkept) {
    traits |= Trait.Doubtful; // (1) may be a footnote, and 2- a grade.
  }
  if ((peek() | LOWER_CASE) === Char.LowerE) {
    const mark = Cursor.at++;
    const isSmall = acceptSign();
    const exponent = readNumber(1, 6);
    traits |= exponent < 0 || !atEnd() ? Trait.Malformed : Trait.Fraction;
    whole += isSmall ? -exponent : exponent;
    Cursor.at = mark;
    copyRest();
  }
  if (Digits.first === 0) {
    if (negative) traits |= Trait.Fraction; // Only a float has a negative zero.
  } else {
    if (Digits.last - whole > scale) traits |= Trait.TooFine;
    Digits.mayNotFitDouble = Digits.last - Digits.first >= SAFE_DIGITS || abs(whole - Digits.first) > SAFE_EXPONENT;
  }
  return atEnd() ? traits : Trait.Malformed;
}

/**
 * Writes no more bytes than it reads. Digits past `scale` are too fine, and a `thousands` of -2 is none. Numerals of
 * which a double might lose digits are marked in `long`.
 */
export function respellNumbers(
  text: usize,
  textOffsets: usize,
  data: usize,
  offsets: usize,
  validity: usize,
  count: u32,
  forbidden: i32,
  point: i32,
  thousands: i32,
  scale: i32,
  long: usize,
): u32 {
  Output.at = text;
  setU32(textOffsets, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      openRow(data, offsets, row);
      if ((respellNumber(point, thousands, scale) & forbidden) !== 0) return row;
      if (Digits.mayNotFitDouble) setBit(long, row);
    }
    setU32(textOffsets, row + 1, Output.at - text);
  }
  return count;
}

/** The first row that is not null and has fewer bytes than `least`, or else `count`. */
export function findShorter(offsets: usize, validity: usize, count: u32, least: u32): u32 {
  for (let row: u32 = 0; row < count; row++) if (isValid(validity, row) && lengthAt(offsets, row) < least) return row;
  return count;
}
