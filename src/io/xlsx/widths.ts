// How wide a format shows a number. Widths are in digits of the workbook's font, as those of columns are.
import { displayWidth } from '../preview/terminal-text.js';
import { countPlaces, countTokens, type FormatCode, type FormatSection, type FormatToken } from './format-codes.js';

/** The general format rounds a number to fit. */
const GENERAL_WIDTH = 11;
/** The names of months and days are in the reader's language. These are wide enough for "September" and "Donnerstag". */
const NAME_WIDTH = { short: 5, long: 11 };
/** Capitals and the like take more room than digits. */
const BROAD = /[A-Zmw%@&]/g;
const BROAD_EXTRA = 0.4;

export function textWidth(text: string): number {
  return displayWidth(text) + BROAD_EXTRA * (text.match(BROAD)?.length ?? 0);
}

/** The most room that a format takes, without a sign, for a number with so many digits before its point. */
export function formattedWidth({ sections }: FormatCode, wholeDigits: number): number {
  const widthOf = (section: FormatSection): number =>
    section.reduce((sum, token) => sum + tokenWidth(token, wholeDigits), addedDigits(section, wholeDigits));
  return Math.max(...sections.map(widthOf));
}

function tokenWidth({ kind, text }: FormatToken, wholeDigits: number): number {
  switch (kind) {
    case 'color':
    case 'condition':
    case 'fill':
    case 'text':
      return 0;
    case 'literal':
      return textWidth(text.startsWith('"') ? text.slice(1, -1) : text.slice(1));
    case 'locale':
      // Two locales stand for the system's own long date and time, whatever the rest of the code says.
      return /^\[\$-(?:f800|f400|x-sys)/i.test(text) ? NAME_WIDTH.long : textWidth(text.slice(2, -1).split('-')[0]!);
    case 'general':
      return GENERAL_WIDTH;
    case 'elapsed':
      return wholeDigits + '86400'.length;
    case 'digits':
      return text.replaceAll(',', '').length;
    case 'time':
      if (/^(?:mmm|ddd)/i.test(text)) return text.length === 4 ? NAME_WIDTH.long : NAME_WIDTH.short;
      return /^yyy/i.test(text) ? 4 : Math.max(text.length, 2);
    default:
      return textWidth(text);
  }
}

/** The digits and separators that a number has before its point, beyond the places that a section has for digits. */
function addedDigits(section: FormatSection, wholeDigits: number): number {
  if (countPlaces(section) === 0) return 0;
  if (countTokens(section, 'exponent') > 0) return 2;
  const end = section.findIndex(({ kind }) => kind === 'point' || kind === 'slash');
  const whole = end < 0 ? section : section.slice(0, end);
  // A comma after the last digit divides by a thousand, and one between digits separates thousands.
  const commas = /,*$/.exec(section.findLast(({ kind }) => kind === 'digits')!.text)![0].length;
  const isGrouped = whole.some(({ kind, text }) => kind === 'digits' && /,[0#?]/.test(text));
  const digits = Math.max(wholeDigits + 2 * countTokens(section, 'percent') - 3 * commas, 1);
  // The places before a fraction's bar may be those of its numerator.
  const places = section[end]?.kind === 'slash' ? 0 : countPlaces(whole);
  const separators = isGrouped ? Math.floor((Math.max(digits, places) - 1) / 3) : 0;
  return Math.max(digits - places, 0) + separators;
}
