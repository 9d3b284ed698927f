// The English names of months and weekdays. In a table, each is padded with spaces to `NAME_WIDTH` characters.
import { Char, LOWER_CASE } from './characters';
import { Cursor, peek } from './cursor';

export const MONTH_NAMES =
  'January   February  March     April     May       June      July      August    September October   November  December  ';
export const WEEKDAY_NAMES = 'Monday    Tuesday   Wednesday Thursday  Friday    Saturday  Sunday    ';

const NAME_WIDTH = 10;
/** So many letters tell the names of a table apart. */
export const SHORT_NAME: usize = 3;

/** Where a name's UTF-16 starts. They are numbered from 1. */
// @inline
function nameAt(names: string, number: i32): usize {
  return changetype<usize>(names) + 2 * NAME_WIDTH * (number - 1);
}

/** Passes over the letters after a name's first three, if all of them come next. */
// @inline
function skipRest(name: usize): void {
  const start = Cursor.at;
  for (let at = name + 2 * SHORT_NAME; i32(load<u16>(at)) !== Char.Space; at += 2, Cursor.at++) {
    if ((peek() | LOWER_CASE) !== i32(load<u16>(at))) {
      Cursor.at = start;
      return;
    }
  }
}

/** Reads a name in any letter case, whole or cut to three letters. Returns its number, or -1 if none comes next. */
export function readName(names: string): i32 {
  if (Cursor.end - Cursor.at < SHORT_NAME) return -1;
  // Shifting a fourth letter out leaves three, which are then put in lower case.
  const lowerCase: u64 = 0x0020002000200000;
  const wanted = (u64(i64x2.extract_lane(v128.load_ext<u8>(Cursor.at), 0)) << 16) | lowerCase;
  for (let number = 1, count = names.length / NAME_WIDTH; number <= count; number++) {
    if (((load<u64>(nameAt(names, number)) << 16) | lowerCase) !== wanted) continue;
    Cursor.at += SHORT_NAME;
    skipRest(nameAt(names, number));
    return number;
  }
  return -1;
}

/** Writes a name's first `letters`, or all of it for 0, and up to 13 more bytes. Returns the address after the name. */
// @inline
export function writeName(at: usize, names: string, number: i32, letters: u32): usize {
  const name = nameAt(names, number);
  const bytes = i8x16.narrow_i16x8_u(v128.load(name), v128.load_zero<u32>(name, 16));
  v128.store(at, bytes);
  return at + (letters !== 0 ? letters : u32(ctz(i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(i8(Char.Space)))))));
}
