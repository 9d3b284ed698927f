import { arrayOfText, checkValues, FLAG, type OptionRules, wholeNumber } from '../../../errors/options.js';
import { type CsvReadOptions, checkCsvReadOptions } from '../../csv/read-options.js';

/** How a worksheet is read. `decimal`, `thousands` and `dayFirst` are for numbers and dates that are stored as text. */
export interface XlsxReadOptions extends Pick<CsvReadOptions, 'decimal' | 'thousands' | 'dayFirst'> {
  /** The sheet's name in any letter case, or its place from 1. The default is the first worksheet that is not hidden. */
  readonly sheet?: string | number | undefined;
  /** With false, the columns are those of `schema`, in its order, and then `column3` and so on. */
  readonly header?: boolean | undefined;
  /** How many of the sheet's rows come before the header, empty ones included. By default a title is recognised. */
  readonly skipRows?: number | undefined;
  /** How many rows at the end of the sheet, empty ones aside, are left out. With 0, totals are read as data. */
  readonly skipFooter?: number | undefined;
  /** The text and the error values that stand for null, such as `['n/a', '#DIV/0!']`. */
  readonly nullValues?: readonly string[] | undefined;
  /** With true, a column that a workbook lacks is null in its rows. By default that is an error. */
  readonly allowMissingColumns?: boolean | undefined;
}

/** The rows of a footer are held outside the budget until the sheet ends. */
const LONGEST_FOOTER = 1000;

const RULES: OptionRules<Omit<XlsxReadOptions, 'decimal' | 'thousands' | 'dayFirst'>> = {
  sheet: [
    'a name, or a whole number of 1 or more',
    (sheet) => (typeof sheet === 'string' ? sheet !== '' : Number.isInteger(sheet) && Number(sheet) >= 1),
  ],
  header: FLAG,
  skipRows: wholeNumber(0),
  skipFooter: wholeNumber(0, LONGEST_FOOTER),
  nullValues: arrayOfText('an array of strings'),
  allowMissingColumns: FLAG,
};

export const XLSX_READ_OPTIONS: readonly string[] = [...Object.keys(RULES), 'decimal', 'thousands', 'dayFirst'];

/** Returns the options with the decimal mark that `thousands` implies. */
export function checkXlsxReadOptions(options: XlsxReadOptions): XlsxReadOptions {
  checkValues(options, RULES);
  const { decimal, thousands, dayFirst } = options;
  return { ...options, ...checkCsvReadOptions({ decimal, thousands, dayFirst }) };
}
