// The codes of Excel's number formats. Excel offers to repair a workbook that has a malformed one, so each is checked by
// the grammar in [MS-OI29500], under `numFmt`. A code has up to four sections: positive;negative;zero;text.
import { describeValue, invalidPlan } from '../../errors/messages.js';

/** What each kind of token looks like, in the order in which they are tried. Letter case makes no difference. */
const TOKENS = {
  literal: /"[^"]*"|[\\_].[\udc00-\udfff]?/,
  fill: /\*.[\udc00-\udfff]?/,
  color: /\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?(?:5[0-6]|[1-4]\d|[1-9]))\]/,
  condition: /\[(?:<[=>]?|>=?|=)-?\d+(?:\.\d+)?(?:e[+-]\d+)?\]/,
  locale: /\[\$[^[\]"-]*(?:-[\da-z,-]+)?\]/,
  elapsed: /\[(?:hh?|mm?|ss?)\]/,
  general: /general/,
  exponent: /e[+-]/,
  time: /am\/pm|a\/p|ss?(?:\.0{1,3})?(?![s0])|(?:y{1,4}(?!y)|m{1,5}(?!m)|d{1,4}(?!d)|hh?(?!h))/,
  digits: /[0#?][0#?,]*|[1-9]\d*/,
  point: /\./,
  percent: /%/,
  slash: /\//,
  text: /@/,
  end: /;/,
  /** The other letters have meanings, some of them only in other calendars. */
  letter: /[acfijklopqrtuvwxz]/,
  sign: /[^a-z"\\_*[\]]/,
} as const;

export type FormatTokenKind = keyof typeof TOKENS;

export interface FormatToken {
  readonly kind: FormatTokenKind;
  readonly text: string;
}

export type FormatSection = readonly FormatToken[];

/** A number format that Excel takes. */
export interface FormatCode {
  /** As it is written to the workbook. */
  readonly code: string;
  readonly sections: readonly FormatSection[];
}

export const MAX_DECIMALS = 30;
const MAX_LENGTH = 254;
const MAX_SECTIONS = 4;
const QUOTE_TEXT = `Put text in double quotes, as in '0.00 "USD"'.`;

let tokenPattern: RegExp | undefined;

/** Throws if Excel would refuse the code. */
export function parseFormatCode(given: unknown): FormatCode {
  if (typeof given !== 'string' || given === '')
    throw invalidPlan(`It must be an Excel number format such as '#,##0.00' or '0.0%', not ${describeValue(given)}.`);
  const refuse = (problem: string): Error =>
    invalidPlan(`${describeValue(given)} is not a number format that Excel takes. ${problem}`);
  const tooLong = `It may have ${MAX_LENGTH} characters.`;
  if (given.length > MAX_LENGTH) throw refuse(tooLong);
  if (/[\p{Cc}\p{Cs}\ufffe\uffff]/u.test(given)) throw refuse('It has a control character.');
  const sections = sectionsOf(given, refuse);
  if (sections.length > MAX_SECTIONS) throw refuse(`It may have ${MAX_SECTIONS} sections, with ";" between them.`);
  for (const [index, section] of sections.entries()) {
    const problem = problemOfPlace(section, index, sections.length) ?? problemOf(section);
    if (problem) throw refuse(problem);
  }
  const code = sections.map((section) => section.map(spell).join('')).join(';');
  if (code.length > MAX_LENGTH) throw refuse(tooLong);
  return { code, sections };
}

/** Whether it is a format such as `@`, which makes text of a whole column. */
export function isForText({ sections }: FormatCode): boolean {
  return sections.length === 1 && countTokens(sections[0]!, 'text') > 0;
}

export function countTokens(section: FormatSection, ...kinds: FormatTokenKind[]): number {
  return section.filter(({ kind }) => kinds.includes(kind)).length;
}

/** The places for digits among some tokens. */
export function countPlaces(section: FormatSection): number {
  const digits = section.filter(({ kind }) => kind === 'digits');
  return digits.reduce((sum, { text }) => sum + text.replaceAll(',', '').length, 0);
}

function sectionsOf(code: string, refuse: (problem: string) => Error): FormatSection[] {
  const kinds = Object.keys(TOKENS) as FormatTokenKind[];
  tokenPattern ??= new RegExp(kinds.map((kind) => `(${TOKENS[kind].source})`).join('|'), 'giy');
  const sections: FormatToken[][] = [[]];
  let end = 0;
  for (const match of code.matchAll(tokenPattern)) {
    const [text] = match;
    const kind = kinds[match.indexOf(text, 1) - 1]!;
    if (kind === 'end') sections.push([]);
    else sections.at(-1)!.push({ kind, text });
    end += text.length;
  }
  if (end < code.length) throw refuse(problemAt(code.slice(end)));
  return sections;
}

/** Why no token starts the rest of a code. */
function problemAt(rest: string): string {
  if (rest.startsWith('"')) return 'A double quote is not closed.';
  if (/^[\\_*]/.test(rest)) return `A character must follow the ${rest} at its end.`;
  if (/^[[\]]/.test(rest)) return 'Brackets must hold something like [Red], [>100], [$€-407] or [h].';
  return `It cannot be read from ${describeValue(rest)} on. ${QUOTE_TEXT}`;
}

function problemOfPlace(section: FormatSection, index: number, count: number): string | undefined {
  if (index >= 2 && countTokens(section, 'condition') > 0) return 'Only the first two sections may have a condition.';
  if (countTokens(section, 'text') > 0 && (index < count - 1 || countTokens(section, 'condition') > 0))
    return 'Only the last section may have "@", and it has no condition.';
  if (index === MAX_SECTIONS - 1 && section.some((token) => isPlaceholder(token) || isTime(token)))
    return 'The fourth section is for text.';
  return undefined;
}

function problemOf(section: FormatSection): string | undefined {
  const count = (...kinds: FormatTokenKind[]): number => countTokens(section, ...kinds);
  const [hasDigits, hasTime] = [section.some(isPlaceholder), section.some(isTime)];
  if (hasTime && count('percent') > 0) return `A date is written like 'yyyy-mm-dd hh:mm:ss', without "%".`;
  const shown = [hasDigits || count('exponent') > 0, hasTime, count('text') > 0, count('general') > 0].filter(Boolean);
  if (shown.length > 1)
    return `A section shows a number, a date or text, and the letters d, h, m, s and y stand for a date. ${QUOTE_TEXT}`;
  if (shown.length === 0 && count('letter') > 0) return `It has no place for a digit, such as 0 or #. ${QUOTE_TEXT}`;
  const kinds: FormatTokenKind[] = ['color', 'condition', 'locale', 'elapsed', 'general', 'exponent', 'fill'];
  const repeated = section.findLast(({ kind }) => kinds.includes(kind) && count(kind) > 1);
  if (repeated) return `A section may have only one part like ${describeValue(repeated.text)}.`;
  const elapsed = section.find(({ kind }) => kind === 'elapsed')?.text.toLowerCase()[1];
  if (elapsed && section.some(({ kind, text }) => kind === 'time' && text.toLowerCase()[0] === elapsed))
    return `It has both [${elapsed}] and ${elapsed}.`;
  return problemOfNumber(section);
}

function problemOfNumber(section: FormatSection): string | undefined {
  const exponent = section.findIndex(({ kind }) => kind === 'exponent');
  const mantissa = exponent < 0 ? section : section.slice(0, exponent);
  if (exponent >= 0 && !(mantissa.some(isPlaceholder) && isPlaceholder(section[exponent + 1])))
    return `An exponent needs digits on both sides, as in '0.00E+00'.`;
  const point = mantissa.findIndex(({ kind }) => kind === 'point');
  if (point >= 0 && countPlaces(mantissa.slice(point)) > MAX_DECIMALS) return `It may show ${MAX_DECIMALS} decimals.`;
  const bars = section.filter((_, index) => isFractionBar(section, index)).length;
  if (bars > 1 || (bars === 1 && (point >= 0 || exponent >= 0))) return `A fraction is written like '# ?/?'.`;
  return undefined;
}

const isPlaceholder = (token: FormatToken | undefined): boolean => token?.kind === 'digits' && /[0#?]/.test(token.text);
const isTime = ({ kind }: FormatToken): boolean => kind === 'time' || kind === 'elapsed';

function isFractionBar(section: FormatSection, index: number): boolean {
  return section[index]!.kind === 'slash' && isPlaceholder(section[index - 1]) && section[index + 1]?.kind === 'digits';
}

/** Excel lets a person type some characters that stand for themselves, as in `0.0x`, which a file must have escaped. */
function spell({ kind, text }: FormatToken, index: number, section: FormatSection): string {
  if (kind === 'exponent') return text.toUpperCase();
  const isStray = kind === 'letter' || (kind === 'slash' && !section.some(isTime) && !isFractionBar(section, index));
  return isStray ? `\\${text}` : text;
}
