// Which type a column of text has: the first that holds every value of the sample, digit for digit.

import { Trait } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { isNumeric } from '../../types/casts.js';
import {
  BOOL,
  DATE,
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  INTEGER,
  MAX_PRECISION,
  STRING,
} from '../../types/data-type.js';
import { isNullWord, nullValuesAdvice } from './null-words.js';
import { ColumnSample } from './sample.js';
import type { TextConventions, TextReading } from './values.js';

/** A column's reading, unless the sample leaves a doubt that only the caller can settle. Then it is the likeliest. */
export interface InferredReading {
  readonly reading: TextReading;
  readonly doubt?: { readonly text: string; readonly problem: string };
  /** Whether the sample itself showed if days or months come first. */
  readonly provesOrder?: boolean;
}

export interface Clues extends TextConventions {
  /** Whether `1.234` could well be a thousand and more, as in files that have semicolons since commas are taken. */
  readonly pointMayGroup?: boolean;
  /** What other columns have shown of `dayFirst`. */
  readonly provenDayFirst?: boolean | undefined;
  /** What they suggest of it, those with years of two digits too. It only chooses the advice. */
  readonly likelyDayFirst?: boolean | undefined;
  /** The words that were read as null. An empty list says that no word stands for it. */
  readonly nullValues?: readonly string[] | undefined;
}

const WHOLE_TYPES = [INTEGER, INT64, decimal(MAX_PRECISION, 0)];
const TIME_TYPES: readonly DataType[] = [
  DATE,
  ...(['us', 'ns'] as const).flatMap((unit) =>
    [null, 'UTC'].map((zone) => ({ kind: 'timestamp', unit, zone }) as const),
  ),
];

const OTHER_NUMBERS: readonly TextConventions[] = [
  { decimal: ',' },
  { decimal: '.', thousands: ',' },
  { decimal: ',', thousands: '.' },
  { decimal: ',', thousands: ' ' },
  { decimal: '.', thousands: ' ' },
  { decimal: '.', thousands: "'" },
];
/** Without one of these, groups of digits are as likely to be addresses, or telephone numbers if all are as long. */
const MARKS_OF_A_NUMBER = /,|[\s'].*\./;
const PADDED_DATE = /^\d\d[.-]\d\d[.-]\d\d/;

/** The reading of a type that nobody has vouched for, so that `007` does not pass for 7. */
function inferred(type: DataType, conventions: TextConventions): TextReading {
  const { decimal, thousands, dayFirst } = conventions;
  return { type, decimal, thousands, dayFirst, forbidden: declared(type, conventions).forbidden | Trait.Doubtful };
}

/** A year of two digits could be a day, so it is taken only once the caller has said which comes first. */
function declared(type: DataType, { decimal, thousands, dayFirst }: TextConventions): TextReading {
  return { type, decimal, thousands, dayFirst, forbidden: dayFirst === undefined ? Trait.ShortYear : 0 };
}

/** Infers a column's type, or if that is `known`, only how its values are spelled. */
export function inferReading(arena: Arena, sample: ColumnSample, clues: Clues, known?: DataType): InferredReading {
  if (known) {
    const isDated = known.kind === 'date' || known.kind === 'timestamp';
    const infer = isDated ? inferTimes : isNumeric(known) ? inferNumbers : undefined;
    return infer?.(arena, sample, clues, known) ?? { reading: declared(known, clues) };
  }
  return inferValues(arena, sample, clues) ?? inferText(arena, sample, clues);
}

function inferValues(arena: Arena, sample: ColumnSample, clues: Clues): InferredReading | undefined {
  if (sample.fits(arena, inferred(BOOL, clues))) return { reading: inferred(BOOL, clues) };
  return inferNumbers(arena, sample, clues) ?? inferTimes(arena, sample, clues);
}

/** Numbers that are read as text sort and compare as text, so neither `NULL` nor an empty sample may make them that. */
function inferText(arena: Arena, sample: ColumnSample, clues: Clues): InferredReading {
  const reading = inferred(STRING, clues);
  if (isPlainText(arena, sample.first, clues)) return { reading };
  const words = clues.nullValues?.length === 0 ? [] : [...new Set(sample.texts)].filter(isNullWord);
  const rest = words.length > 0 ? sample.without(words) : sample;
  if (rest.isEmpty) return { reading: { ...reading, isUnsampled: true } };
  const values = words.length > 0 ? inferValues(arena, rest, clues) : undefined;
  if (!values) return { reading };
  const { type } = values.reading;
  const others = isNumeric(type) ? 'numbers' : type.kind === 'bool' ? 'booleans' : 'dates';
  const problem = `may stand for null, since the other values are ${others}. ${nullValuesAdvice(clues.nullValues ?? [], words)}`;
  return { ...values, doubt: { text: words[0]!, problem } };
}

/** Whether one text shows that its column is text, whatever the others are. It spares a look at them all. */
function isPlainText(arena: Arena, text: string | undefined, clues: Clues): boolean {
  if (text === undefined || isNullWord(text)) return false;
  const lone = new ColumnSample<undefined>();
  lone.add(text, undefined);
  const numbers = [clues, ...OTHER_NUMBERS].map((conventions) => declared(FLOAT64, conventions));
  const others = [BOOL, ...TIME_TYPES].flatMap((type) => [true, false].map((dayFirst) => declared(type, { dayFirst })));
  return ![...numbers, ...others].some((reading) => lone.fits(arena, reading));
}

/** The first of the types that the whole sample fits, with no help from fractions of zero or from midnights. */
function firstFit(arena: Arena, sample: ColumnSample, readings: readonly TextReading[]): TextReading | undefined {
  return readings.find((reading) => {
    const isWhole = reading.forbidden & Trait.Doubtful && (reading.type === DATE || WHOLE_TYPES.includes(reading.type));
    return sample.fits(arena, isWhole ? { ...reading, forbidden: reading.forbidden | Trait.Fraction } : reading);
  });
}

/** The numeric reading of a sample under some conventions, if it has one. */
export function numberReading(
  arena: Arena,
  sample: ColumnSample,
  conventions: TextConventions,
): TextReading | undefined {
  const readings = [...WHOLE_TYPES, FLOAT64].map((type) => inferred(type, conventions));
  const found = firstFit(arena, sample, readings);
  // Nan and Inf alone are more likely words.
  if (found) return found.type !== FLOAT64 || /\d/.test(sample.joined) ? found : undefined;
  // Only numerals that a double would round are left to be decimals.
  if (!sample.fits(arena, declared(FLOAT64, conventions))) return undefined;
  const scale = sample.texts.reduce(
    (most, text) => Math.max(most, text.split(conventions.decimal ?? '.')[1]?.length ?? 0),
    0,
  );
  if (scale === 0 || scale > MAX_PRECISION) return undefined;
  return firstFit(arena, sample, [inferred(decimal(MAX_PRECISION, scale), conventions)]);
}

function inferNumbers(arena: Arena, sample: ColumnSample, clues: Clues, known?: DataType): InferredReading | undefined {
  const under = (conventions: TextConventions): TextReading | undefined =>
    known ? firstFit(arena, sample, [declared(known, conventions)]) : numberReading(arena, sample, conventions);
  const reading = under(clues);
  if (reading) {
    const fitsGroups =
      clues.decimal === undefined &&
      reading.type !== INTEGER &&
      sample.joined.includes('.') &&
      under({ decimal: ',', thousands: '.' });
    const mayGroup = fitsGroups && (clues.pointMayGroup || hasPaddedPoints(sample));
    const text = mayGroup ? sample.texts.find((text) => text.includes('.')) : undefined;
    if (text === undefined) return { reading };
    const problem = "has a point that may mark decimals or thousands. Pass decimal: '.' or thousands: '.'";
    return { reading, doubt: { text, problem } };
  }
  if (clues.thousands !== undefined) return undefined;
  const others = OTHER_NUMBERS.filter(({ decimal }) => decimal === (clues.decimal ?? decimal));
  const fitting = others.flatMap((conventions) => under(conventions) ?? []);
  if (fitting.length === 0) return undefined;
  const { texts } = sample;
  const areAmounts = texts.some(({ length }) => length !== texts[0]!.length);
  const marked = texts.filter((text) => MARKS_OF_A_NUMBER.test(text) || (areAmounts && /\d[\s']\d/.test(text)));
  if (marked.length === 0) return undefined;
  // A separator that the sample does not use is no alternative worth naming.
  const named = fitting.filter(
    ({ decimal }, index) => fitting.findIndex((other) => other.decimal === decimal) === index,
  );
  const options = named.map(({ decimal, thousands }) =>
    thousands ? `thousands: ${thousands === "'" ? `"'"` : `'${thousands}'`}` : `decimal: '${decimal}'`,
  );
  if (named[0]!.thousands === ' ') options[0] += ` and decimal: '${named[0]!.decimal}'`;
  const problem = `may be a number with a decimal comma or a thousands separator. Pass ${options.join(' or ')}`;
  return { reading: named[0]!, doubt: { text: marked[0]!, problem } };
}

/** Whoever writes 1.200 for 1.2 writes 3.000 for 3, so beside a plain 3 the point may well group thousands. */
function hasPaddedPoints({ texts }: ColumnSample): boolean {
  return texts.some((text) => /\.\d\d0$/.test(text)) && texts.some((text) => /^-?[1-9]\d{0,2}$/.test(text));
}

function inferTimes(arena: Arena, sample: ColumnSample, clues: Clues, known?: DataType): InferredReading | undefined {
  const under = (dayFirst: boolean | undefined): TextReading | undefined => {
    const readings = known ? [declared(known, { dayFirst })] : TIME_TYPES.map((type) => inferred(type, { dayFirst }));
    return firstFit(arena, sample, readings);
  };
  const stated = under(clues.dayFirst);
  if (stated || clues.dayFirst !== undefined) return stated && { reading: stated };

  const fitting = [under(true), under(false)].flatMap((reading) => reading ?? []);
  if (fitting.length === 0) return undefined;
  const readings = fitting.map((reading) => ({ ...reading, forbidden: reading.forbidden | Trait.ShortYear }));
  const shortYear = sample.failure(arena, readings[0]!);
  if (shortYear !== undefined)
    return known || areDates(sample, shortYear) ? doubtShortYear(readings, shortYear, clues) : undefined;
  if (readings.length === 1) return { reading: readings[0]!, provesOrder: true };
  const proven = readings.find(({ dayFirst }) => dayFirst === clues.provenDayFirst);
  if (proven) return { reading: proven };
  const text = sample.failure(arena, { ...readings[0]!, dayFirst: undefined })!;
  const problem = 'may have the day or the month first. Pass dayFirst: true or dayFirst: false';
  return { reading: readings[0]!, doubt: { text, problem } };
}

/** 1.2.10 and 10-11-12 are more often versions and codes, unless several are padded as dates are, or have a time. */
function areDates({ texts }: ColumnSample, shortYear: string): boolean {
  return /[/:a-z]/i.test(shortYear) || (new Set(texts).size > 1 && texts.every((text) => PADDED_DATE.test(text)));
}

/** Names the one value of `dayFirst` that reads the dates, unless both do and give different ones. */
function doubtShortYear(readings: readonly TextReading[], text: string, { likelyDayFirst }: Clues): InferredReading {
  const likely = readings.find(({ dayFirst }) => dayFirst === likelyDayFirst);
  const hasMonthName = /\p{L}{3}/u.test(text.split(':')[0]!);
  const only = readings.length === 1 || hasMonthName ? (likely ?? readings[0]) : likely;
  const advice = only
    ? `If so, pass dayFirst: ${only.dayFirst}`
    : 'If so, pass dayFirst: true for day, month, year or dayFirst: false for month, day, year';
  const mayStartWithYear = /^\d\d[-/.](?:0\d|1[0-2])[-/.](?:[0-2]\d|3[01])\b/.test(text);
  const caveat = mayStartWithYear ? ' (if it starts with its year, it can be read only as text)' : '';
  const problem = `may be a date that ends in a year of two digits, from 1969 to 2068${caveat}. ${advice}`;
  return { reading: only ?? readings[0]!, doubt: { text, problem }, provesOrder: readings.length === 1 };
}
