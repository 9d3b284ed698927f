import { invalidPlan } from '../../errors/messages.js';
import {
  arrayOfText,
  checkValues,
  FLAG,
  type OptionRules,
  oneOf,
  textMatching,
  wholeNumber,
} from '../../errors/options.js';
import type { TextOptions } from '../text/options.js';

/** How CSV is read. */
export interface CsvReadOptions extends TextOptions {
  /** One ASCII character. By default a comma, semicolon, tab or pipe is recognised in each file. */
  readonly delimiter?: string | undefined;
  /** One ASCII character, or false if quotes are plain text. The default is `"`. */
  readonly quote?: string | false | undefined;
  /** The ASCII character that escapes a quote or itself inside quotes, such as Spark's backslash. */
  readonly escape?: string | undefined;
  /** Lines that start with this ASCII character are passed over. */
  readonly comment?: string | undefined;
  /**
   * With false, the columns are those of `schema`, in its order, and then `column3` and so on. With true, the header is
   * one line, whatever it looks like. By default a header that looks like a row, or has units below it, is refused.
   */
  readonly header?: boolean | undefined;
  /** How many lines come before the header. By default a title is recognised. */
  readonly skipRows?: number | undefined;
  /** How many lines at the end of each file, blank ones aside, are not rows. With 0, totals are read as data. */
  readonly skipFooter?: number | undefined;
  /**
   * Whether a row whose fields are all empty is passed over, or is a row of nulls. By default it is passed over, unless
   * it lies between rows in a file of one column.
   */
  readonly skipEmptyRows?: boolean | undefined;
  /** With false, text such as `'=1+1` keeps the `'` that guards it against spreadsheets. By default it loses it. */
  readonly unescapeFormulas?: boolean | undefined;
  /** Whether text loses the spaces around it, outside quotes. By default it does if the header is like `a, b, c`. */
  readonly trim?: boolean | undefined;
  /** `'pad'` fills short rows with nulls, and `'truncate'` also drops extra fields. The default is `'error'`. */
  readonly ragged?: 'error' | 'pad' | 'truncate' | undefined;
  /** With true, a column that a file lacks is null in its rows. By default that is an error. */
  readonly allowMissingColumns?: boolean | undefined;
  /**
   * What stands for null besides an empty field, such as `['NA', 'NULL']`. Such a word among numbers or dates is refused
   * unless it is listed. With `[]`, it makes its column text.
   */
  readonly nullValues?: readonly string[] | undefined;
  /** The decimal mark. The default is a point, unless that is `thousands`. */
  readonly decimal?: '.' | ',' | undefined;
  /** What groups the digits of numbers. A space stands for no-break spaces too. */
  readonly thousands?: ',' | '.' | ' ' | "'" | undefined;
  /** Whether 01/02/2026 is in February. By default the sample must show it. Years of two digits need it. */
  readonly dayFirst?: boolean | undefined;
}

const CHARACTER = textMatching('one ASCII character other than a line break', /^(?![\r\n])\p{ASCII}$/u);
const COUNT = wholeNumber(0, Number.MAX_SAFE_INTEGER);

const RULES: OptionRules<Omit<CsvReadOptions, keyof TextOptions>> = {
  delimiter: CHARACTER,
  quote: [`${CHARACTER[0]}, or false`, (value) => value === false || CHARACTER[1](value)],
  escape: CHARACTER,
  comment: CHARACTER,
  header: FLAG,
  skipRows: COUNT,
  skipFooter: COUNT,
  skipEmptyRows: FLAG,
  unescapeFormulas: FLAG,
  trim: FLAG,
  ragged: oneOf('error', 'pad', 'truncate'),
  allowMissingColumns: FLAG,
  nullValues: arrayOfText('an array of strings'),
  decimal: oneOf('.', ','),
  thousands: oneOf(',', '.', ' ', "'"),
  dayFirst: FLAG,
};

export const CSV_READ_OPTIONS: readonly string[] = Object.keys(RULES);

/** Returns the options with the decimal mark that `thousands` implies, and without an `escape` that changes nothing. */
export function checkCsvReadOptions(options: CsvReadOptions): CsvReadOptions {
  checkValues(options, RULES);
  const { delimiter, quote = '"', comment, thousands } = options;
  const marks = [delimiter, quote, comment].filter((mark) => typeof mark === 'string');
  if (new Set(marks).size < marks.length) throw invalidPlan('delimiter, quote and comment must differ.');
  if (options.escape !== undefined && options.escape === delimiter)
    throw invalidPlan('delimiter and escape must differ.');
  const decimal = options.decimal ?? (thousands && (thousands === '.' ? ',' : '.'));
  if (decimal !== undefined && decimal === thousands) throw invalidPlan('decimal and thousands must differ.');
  return { ...options, decimal, escape: quote === false || options.escape === quote ? undefined : options.escape };
}
