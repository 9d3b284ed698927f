// Pure functions that tell when the line in the header's place is a row, or the line below it is not one.
import { columnAt, type HeadColumn, isTyped, kindOf } from './cell-kinds.js';

/** The trimmed cells of a row. */
type Texts = readonly string[];

/** Only these first columns are looked at, so that wide files are not slowed. */
const MOST_COLUMNS = 256;
/** A year, perhaps with its month and day. */
const PERIOD = /^(?:1[89]|2[01])\d\d(?:(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?$/;
/** So many numbers are seldom in order by chance, and so few are seldom evenly spaced. */
const LEAST_SORTED = 6;
const LEAST_SPACED = 3;
/** Words that name columns, and are seldom values. */
const NAME =
  /(?<!\p{L})(?:name|code|id|key|label|title|type|category|country|region|state|city|product|item|date|year)(?!\p{L})/iu;
const UNIT =
  /^(?:[([].*[)\]]|[%°µ\p{Sc}].{0,3}|[kcm]?[mg]|m?s|k?Wh?|[hk]?Pa|k?Hz|\p{L}{1,3}\/\p{L}{1,3}|USD|EUR|GBP)$/u;
/** What Markdown and database shells draw below a header. */
const RULE = /^:?[-=+]{3,}:?$/;

/** Whether a row looks like the values below it, and so is no header. */
export function looksLikeData(row: Texts, below: readonly Texts[], nulls: readonly string[]): boolean {
  const cells = row.slice(0, MOST_COLUMNS);
  // Files that were joined end to end repeat their header.
  const body = below.filter((other) => cells.some((text, place) => text !== other[place]));
  const kinds = cells.map((text) => kindOf(text, nulls));
  const isNamed = cells.some(
    (text, place) => kinds[place] === 'word' && isNameOver(text, columnAt(body, place, nulls)),
  );
  const areLabels = kinds.includes('number') && hasNumbersAsNames(cells, body, nulls, isNamed);
  let [sure, likely, unlike] = [0, 0, 0];
  for (const [place, kind] of kinds.entries()) {
    if (kind === 'missing' || (kind === 'number' && areLabels)) continue;
    const column = columnAt(body, place, nulls);
    if (body.length === 0) likely += Number(isTyped(kind) || kind === 'address');
    else if (kind !== column.kind && isTyped(column.kind)) unlike++;
    else if (kind === column.kind && (kind === 'time' || kind === 'address' || isNextNumber(cells[place]!, column)))
      sure++;
    else if ((kind === column.kind && isTyped(kind)) || (!isNamed && isRepeatedIn(cells[place]!, column))) likely++;
  }
  // One word over numbers makes a header, unless there is also a sure sign of a row, such as a date over dates.
  return unlike === 0 ? sure + likely > 0 : sure > 0 && sure + likely > unlike;
}

/** Whether a number has a fraction as those below it do, or is the one from which they count on. */
function isNextNumber(text: string, { texts, kind }: HeadColumn): boolean {
  if (kind !== 'number') return false;
  const hasFraction = (numeral: string): boolean => /\d\.\d/.test(numeral);
  const isCounted = texts.length > 1 && stepsOf([text, ...texts]).every((step) => step === 1);
  return isCounted || (hasFraction(text) && texts.some(hasFraction));
}

/** Whether most of a column is the text, or all of it is the text with other digits. */
function isRepeatedIn(text: string, { texts, kind }: HeadColumn): boolean {
  if (texts.filter((other) => other === text).length > Math.max(1, texts.length / 2)) return true;
  const mask = (code: string): string => code.replace(/\d[\d.]*/g, '0');
  return kind === 'code' && texts.every((other) => mask(other) === mask(text));
}

/** Whether the numbers of a row are a series that the rows below are not, as in `country,2024,2025`. */
function hasNumbersAsNames(row: Texts, body: readonly Texts[], nulls: readonly string[], isNamed: boolean): boolean {
  const places = [...row.keys()].filter((place) => kindOf(row[place]!, nulls) === 'number');
  const numbersOf = (texts: Texts): string[] => places.map((place) => texts[place] ?? '');
  const isUsual = (test: (numbers: Texts) => boolean): boolean =>
    body.length > 0 && body.filter((other) => test(numbersOf(other))).length > body.length / 2;
  const isOnlyHere = (test: (numbers: Texts) => boolean): boolean => test(numbersOf(row)) && !isUsual(test);
  if (places.length === 1 && PERIOD.test(row[places[0]!]!)) {
    // An amount can be 2000 too, so the row needs a name that is unlike those below, or amounts far from it.
    const year = Number(row[places[0]!]);
    const isNear = (other: Texts): boolean => Math.abs(Math.log(Number(numbersOf(other)[0]) / year)) < Math.LN2;
    return isNamed || !body.some(isNear);
  }
  const areYears = (numbers: Texts): boolean => numbers.every((text) => PERIOD.test(text));
  // pandas numbers the columns that have no names.
  const arePlaces = (numbers: Texts): boolean => numbers.every((text, at) => text === `${at}`);
  if (isOnlyHere(areYears)) return true;
  const isBare = row.length > 1 && row.filter((text) => text !== '').length === places.length;
  if (isOnlyHere(arePlaces) && (isBare || isNamed)) return true;
  if (places.length === row.length) return false;
  // Three small numbers are often evenly spaced by chance.
  const isSeries = places.length >= LEAST_SPACED + Number(!isNamed) && isOnlyHere(isEvenlySpaced);
  return isSeries || (places.length >= LEAST_SORTED && isOnlyHere(isSorted));
}

/** Whether a word is more likely the name of a column than one of its values. */
function isNameOver(text: string, { texts }: HeadColumn): boolean {
  if (texts.length === 0) return false;
  const isLowerOverCapitals = /^\p{Ll}/u.test(text) && texts.every((other) => /^\p{Lu}/u.test(other));
  return isLowerOverCapitals || (NAME.test(text) && !texts.some((other) => NAME.test(other)));
}

const stepsOf = (numbers: Texts): number[] => numbers.slice(1).map((text, at) => Number(text) - Number(numbers[at]));

function isSorted(numbers: Texts): boolean {
  const steps = stepsOf(numbers);
  return steps.every((step) => step > 0) || steps.every((step) => step < 0);
}

function isEvenlySpaced(numbers: Texts): boolean {
  const steps = stepsOf(numbers);
  return steps.every((step) => Math.abs(step / steps[0]! - 1) < 1e-6);
}

/** Whether the first row below a header has units or more names, where the rows after it have values. */
export function continuesHeader(header: Texts, [row, ...body]: readonly Texts[], nulls: readonly string[]): boolean {
  if (!row || header.length < 2) return false;
  const cells = row.slice(0, MOST_COLUMNS);
  if (isRule(cells)) return true;
  if (body.length === 0) return false;
  // A dash stands for a column that has no unit.
  if (!nulls.includes('-') && /^-+$/.test(cells.join(''))) return true;
  const kinds = cells.map((text) => kindOf(text, nulls));
  if (kinds.some(isTyped)) {
    // A name that spans columns is repeated over them, or stands over the first.
    const spans = header.includes('') || new Set(header).size < header.length;
    const years = cells.filter((_, place) => isTyped(kinds[place]));
    const isYear = (text: string | undefined): boolean => PERIOD.test(text ?? '');
    const isOverYears = cells.some((text, place) => isYear(text) && body.some((other) => isYear(other[place])));
    return spans && years.length > 1 && years.every(isYear) && !isOverYears;
  }
  // A word that comes again in its column is a value.
  const isOverValues = (place: number): boolean => {
    const { kind, texts } = columnAt(body, place, nulls);
    return isTyped(kind) && !texts.includes(cells[place]!);
  };
  const words = cells.filter((_, place) => kinds[place] !== 'missing' && isOverValues(place));
  if (words.some((text) => UNIT.test(text))) return true;
  // A single word among numbers, such as `absent`, may well be data.
  return body.length > 1 && (words.length > 1 || (words.length === 1 && cells[0] === ''));
}

export function isRule(cells: Texts): boolean {
  return cells.some((text) => RULE.test(text)) && cells.every((text) => text === '' || RULE.test(text));
}
