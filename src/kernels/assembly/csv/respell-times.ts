// Dates and times as people write them, to ISO 8601. `respell-numbers.ts` says what such a kernel takes and gives.
import { DateOrder, Trait } from '../../codes';
import { isValid } from '../shared/inline/bits';
import { setU32 } from '../shared/inline/bytes';
import { fullYear } from '../shared/text/calendar';
import { Char, LOWER_CASE } from '../shared/text/characters';
import {
  accept,
  acceptWord,
  atEnd,
  Cursor,
  isDigit,
  openRow,
  peek,
  readNumber,
  skipSpaces,
} from '../shared/text/cursor';
import { MONTH_NAMES, readName, SHORT_NAME } from '../shared/text/names';
import { copyFrom, copyRest, emit, Output } from '../shared/text/output';
import { writeDigits, writeTwoDigits } from '../shared/text/writing';

/** Outside these years, what is not ISO is more likely a part number. */
const LIKELY_FROM = 1700;
const LIKELY_UNTIL = 2200;

const MAY = 5;
const SEPTEMBER = 9;

/** Returns -1 unless a month's name comes next. One that is cut short may be `Sept`, and may end in a point. */
function readMonthName(): i32 {
  const start = Cursor.at;
  const month = readName(MONTH_NAMES);
  if (Cursor.at - start === SHORT_NAME && month !== MAY) {
    if (month === SEPTEMBER) acceptWord('t');
    accept(Char.Point);
  }
  return month;
}

// @inline
function acceptSeparator(): bool {
  return accept(Char.Minus) || accept(Char.Slash) || accept(Char.Point);
}

/** Passes over what may stand beside a month's name. */
function skipGap(): void {
  if (!acceptSeparator()) accept(Char.Comma);
  skipSpaces();
}

function skipOrdinal(): bool {
  return acceptWord('st') || acceptWord('nd') || acceptWord('rd') || acceptWord('th');
}

// @inline
function emitPart(separator: i32, value: i32): void {
  emit(separator);
  Output.at = writeTwoDigits(Output.at, value);
}

/** Writes a date that was not in ISO's form. */
function emitDate(year: i32, month: i32, day: i32): i32 {
  if ((year | month | day) < 0) return Trait.Malformed;
  Output.at = writeDigits(Output.at, year, 4);
  emitPart(Char.Minus, month);
  emitPart(Char.Minus, day);
  return year >= LIKELY_FROM && year < LIKELY_UNTIL ? 0 : Trait.Doubtful;
}

/** Reads the year that ends a date, and writes the date. */
function finishDate(month: i32, day: i32): i32 {
  const start = Cursor.at;
  const year = readNumber(2, 4);
  if (Cursor.at - start === 4) return emitDate(year, month, day);
  if (Cursor.at - start !== 2) return Trait.Malformed;
  return emitDate(fullYear(year), month, day) | Trait.ShortYear;
}

function respellYearFirst(start: usize, year: i32, digits: usize, isSigned: bool): i32 {
  const separator = peek();
  if (digits === 8 && !isSigned && separator !== Char.Minus)
    return emitDate(year / 10000, (year / 100) % 100, year % 100) | Trait.Doubtful;
  const rest = Cursor.at;
  if (!acceptSeparator()) return Trait.Malformed;
  const month = isDigit(peek()) ? readNumber(1, 2) : readMonthName();
  const day = accept(separator) ? readNumber(1, 2) : -1;
  const isPadded = Cursor.at - rest === 6 && (month | day) >= 0;
  if (isPadded && separator === Char.Minus) {
    copyFrom(start);
    return digits > 4 && !isSigned ? Trait.Doubtful : 0;
  }
  if (isSigned || digits > 4) return Trait.Malformed;
  // 2026.1.5 is a version.
  return emitDate(year, month, day) | (separator === Char.Point && !isPadded ? Trait.Doubtful : 0);
}

function respellDate(order: i32): i32 {
  const start = Cursor.at;
  const isSigned = accept(Char.Plus) || accept(Char.Minus);
  const first = readNumber(1, 9);
  const digits = Cursor.at - start - usize(isSigned);
  if (digits >= 4) return respellYearFirst(start, first, digits, isSigned);
  if (isSigned || digits === 3) return Trait.Malformed;
  if (digits === 0) {
    const month = readMonthName();
    skipGap();
    const day = readNumber(1, 2);
    if (!skipOrdinal() && isDigit(peek())) return Trait.Malformed;
    skipGap();
    return finishDate(month, day);
  }
  const separator = peek();
  if (acceptSeparator() && isDigit(peek())) {
    const second = readNumber(1, 2);
    if (order === DateOrder.Unknown || !accept(separator)) return Trait.Malformed;
    return order === DateOrder.DayFirst ? finishDate(second, first) : finishDate(first, second);
  }
  skipOrdinal();
  skipSpaces();
  const month = readMonthName();
  skipGap();
  return finishDate(month, first);
}

/** `scale` is how many digits of a second are kept, or -1 if not even the hour is. */
function respellClock(scale: i32): i32 {
  let traits = Trait.Fraction;
  let hours = readNumber(1, 2);
  const minutes = accept(Char.Colon) ? readNumber(2, 2) : -1;
  const hasSeconds = accept(Char.Colon);
  const seconds = hasSeconds ? readNumber(2, 2) : 0;
  if ((hours | minutes | seconds) < 0) return Trait.Malformed;
  const hoursAt = Output.at;
  Output.at += 2;
  emitPart(Char.Colon, minutes);
  emitPart(Char.Colon, seconds);
  if (hasSeconds && (accept(Char.Point) || accept(Char.Comma))) {
    emit(Char.Point);
    for (let place = 0; isDigit(peek()); place++, Cursor.at++) {
      if (place >= scale && peek() !== Char.Zero) traits |= Trait.TooFine;
      emit(peek());
    }
  }
  skipSpaces();
  const isAfternoon = acceptWord('pm');
  if (isAfternoon || acceptWord('am')) {
    if (hours < 1 || hours > 12) return Trait.Malformed;
    hours = (hours % 12) + (isAfternoon ? 12 : 0);
  }
  writeTwoDigits(hoursAt, hours);
  if (scale < 0 && (hours | minutes | seconds) !== 0) traits |= Trait.TooFine;
  if (!atEnd()) traits |= Trait.Zone;
  copyRest();
  return traits;
}

// @inline
function respellMoment(order: i32, scale: i32): i32 {
  const traits = respellDate(order);
  if (atEnd() || (traits & Trait.Malformed) !== 0) return traits;
  if ((peek() | LOWER_CASE) === (Char.UpperT | LOWER_CASE) || peek() === Char.Comma) Cursor.at++;
  else if (peek() !== Char.Space) return Trait.Malformed;
  skipSpaces();
  emit(Char.UpperT);
  return traits | respellClock(scale);
}

/** Writes up to 16 bytes more for each row than it reads. Without `hasDate`, the values are times of day. */
export function respellTimes(
  text: usize,
  textOffsets: usize,
  data: usize,
  offsets: usize,
  validity: usize,
  count: u32,
  forbidden: i32,
  hasDate: bool,
  order: i32,
  scale: i32,
): u32 {
  Output.at = text;
  setU32(textOffsets, 0, 0);
  for (let row: u32 = 0; row < count; row++) {
    if (isValid(validity, row)) {
      openRow(data, offsets, row);
      if (((hasDate ? respellMoment(order, scale) : respellClock(scale)) & forbidden) !== 0) return row;
    }
    setU32(textOffsets, row + 1, Output.at - text);
  }
  return count;
}
