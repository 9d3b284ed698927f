// Dates and times as text in ISO 8601, from the serial numbers that count days.
import type { NumberFormat } from './number-formats.js';

export type TemporalKind = Exclude<NumberFormat['kind'], 'number'>;

/** A date, a time or a duration. */
export interface TemporalText {
  readonly kind: TemporalKind;
  readonly text: string;
}

const DAY_MS = 86_400_000;
const DAY_US = 1000 * DAY_MS;
/** The serial of 1970-01-01 in each system. */
const UNIX_EPOCH = { 1900: 25_569, 1904: 24_107 };
/** The 1900 system has a 29 February 1900, which never was. */
const FALSE_LEAP_DAY = 60;
/** 0001-01-01 and 9999-12-31, in days from 1970. */
const DAYS = { first: -719_162, last: 2_932_896 };
/** Spreadsheets keep milliseconds, and what lies beyond those is noise, unless a writer gave this many decimals. */
const MICROSECOND_DECIMALS = 16;

export type DateSystem = keyof typeof UNIX_EPOCH;

/**
 * What a numeral stands for under a format, or undefined if it is no day of the calendar. A part that the format hides
 * is kept, so a date with a time of day is a timestamp, as is a time of more than a day.
 */
export function readSerial(numeral: string, format: TemporalKind, system: DateSystem): TemporalText | undefined {
  const serial = Number(numeral);
  if (format === 'duration') return durationOf(serial);
  let day = Math.floor(serial);
  const point = numeral.indexOf('.');
  const isFine = point > 0 && numeral.length - point > MICROSECOND_DECIMALS && /^\d+\.\d+$/.test(numeral);
  let time = isFine ? Math.round(Number(numeral.slice(point)) * DAY_US) : 1000 * Math.round((serial - day) * DAY_MS);
  if (time === DAY_US) [day, time] = [day + 1, 0];
  if (day === 0 && format === 'time') return { kind: 'time', text: clockOf(time) };
  if (system === 1900 && (day === 0 || day === FALSE_LEAP_DAY)) return undefined;
  if (format === 'time' && day < 0) return undefined;
  // Excel has no negative serials, and the programs that write them have no false leap day.
  const isBeforeLeapDay = system === 1900 && day > 0 && day < FALSE_LEAP_DAY;
  return momentOf(day - UNIX_EPOCH[system] + Number(isBeforeLeapDay), time, format);
}

/** The value of a cell that holds a date as text, as in strict OOXML. Like any other, it has no time zone. */
export function readIsoDate(text: string, format: NumberFormat['kind']): TemporalText | undefined {
  const match = /^(\d{4}-\d\d-\d\d)?T?(?:([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?Z?$/.exec(text);
  const [, date, hours, minutes = 0, seconds = 0] = match ?? [];
  if (date === undefined && hours === undefined) return undefined;
  const time = Math.round(((60 * Number(hours ?? 0) + Number(minutes)) * 60 + Number(seconds)) * 1e6);
  if (date === undefined || (format === 'time' && date <= '1904-01-01'))
    return { kind: 'time', text: clockOf(time % DAY_US) };
  const day = Date.parse(date) / DAY_MS;
  if (Number.isNaN(day) || dateOf(day) !== date) return undefined;
  const shown = format === 'number' && hours === undefined ? 'date' : format;
  return momentOf(day + Math.floor(time / DAY_US), time % DAY_US, shown);
}

function momentOf(day: number, time: number, format: NumberFormat['kind']): TemporalText | undefined {
  if (!(day >= DAYS.first && day <= DAYS.last)) return undefined;
  if (format === 'date' && time === 0) return { kind: 'date', text: dateOf(day) };
  return { kind: 'timestamp', text: `${dateOf(day)}T${clockOf(time)}` };
}

function durationOf(days: number): TemporalText | undefined {
  const milliseconds = Math.round(Math.abs(days) * DAY_MS);
  if (!Number.isSafeInteger(milliseconds)) return undefined;
  const parts = {
    H: Math.floor(milliseconds / 3_600_000),
    M: Math.floor(milliseconds / 60_000) % 60,
    S: (milliseconds % 60_000) / 1000,
  };
  const texts = Object.entries(parts).map(([unit, count]) => (count ? `${days < 0 ? '-' : ''}${count}${unit}` : ''));
  return { kind: 'duration', text: `PT${texts.join('') || '0S'}` };
}

/** Most sheets repeat a few hundred days, and spelling one is slow. */
const recentDates = new Array<{ readonly day: number; readonly text: string } | undefined>(2048);
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));

function dateOf(day: number): string {
  const slot = day & (recentDates.length - 1);
  if (recentDates[slot]?.day !== day)
    recentDates[slot] = { day, text: new Date(day * DAY_MS).toISOString().slice(0, 10) };
  return recentDates[slot]!.text;
}

function clockOf(microseconds: number): string {
  const seconds = Math.floor(microseconds / 1e6);
  const fraction = microseconds % 1e6 === 0 ? '' : `.${String(microseconds % 1e6).padStart(6, '0')}`.replace(/0+$/, '');
  const minutes = Math.floor(seconds / 60);
  return `${TWO_DIGITS[Math.floor(minutes / 60)]}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[seconds % 60]}${fraction}`;
}
