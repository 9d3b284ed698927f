import { arrayOfText, checkValues, FLAG, type OptionRules, oneOf, wholeNumber } from '../../../errors/options.js';
import { type CsvReadOptions, checkCsvReadOptions } from '../../csv/read-options.js';

/** How a worksheet is read. `decimal`, `thousands` and `dayFirst` are for numbers and dates that are stored as text. */
export interface XlsxReadOptions extends Pick<CsvReadOptions, 'decimal' | 'thousands' | 'dayFirst'> {
  /** The sheet's name in any letter case, or its place from 1. The default is the first worksheet that is not hidden. */
  readonly sheet?: string | number | undefined;
  /**
   * With false, the columns are those of `schema`, in its order, and then `column3` and so on. With true, a header that
   * looks like data is taken all the same.
   */
  readonly header?: boolean | undefined;
  /** How many of the sheet's rows come before the header, empty ones included. By default a title is recognised. */
  readonly skipRows?: number | undefined;
  /** How many rows at the end of the sheet, empty ones aside, are left out. With 0, totals are read as data. */
  readonly skipFooter?: number | undefined;
  /** Whether an empty row is passed over, or is a row of nulls. By default it is passed over, as in `scanCsv`. */
  readonly skipEmptyRows?: boolean | undefined;
  /**
   * Whether a merged cell gives its value to every cell that it covers, or only to the first. By default text, dates
   * and booleans are repeated down a column, and any other merged cell below the header is an error.
   */
  readonly mergedCells?: 'fill' | 'first' | undefined;
  /** The text and the error values that stand for null, such as `['n/a', '#DIV/0!']`. */
  readonly nullValues?: readonly string[] | undefined;
  /** With true, a column that a workbook lacks is null in its rows. By default that is an error. */
  readonly allowMissingColumns?: boolean | undefined;
  /** How many times its own size a file may expand to, once that is over 32 MiB. The default is 200. */
  readonly maxExpansion?: number | undefined;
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
  skipEmptyRows: FLAG,
  mergedCells: oneOf('fill', 'first'),
  nullValues: arrayOfText('an array of strings'),
  allowMissingColumns: FLAG,
  maxExpansion: ['a number of 1 or more', (factor) => typeof factor === 'number' && factor >= 1],
};

export const XLSX_READ_OPTIONS: readonly string[] = [...Object.keys(RULES), 'decimal', 'thousands', 'dayFirst'];

/** Returns the options with the decimal mark that `thousands` implies. */
export function checkXlsxReadOptions(options: XlsxReadOptions): XlsxReadOptions {
  checkValues(options, RULES);
  const { decimal, thousands, dayFirst } = options;
  // A plan survives JSON, which has no infinity.
  const maxExpansion = options.maxExpansion && Math.min(options.maxExpansion, Number.MAX_SAFE_INTEGER);
  return { ...options, maxExpansion, ...checkCsvReadOptions({ decimal, thousands, dayFirst }) };
}
