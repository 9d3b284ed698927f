import { isPlainObject } from '../../errors/messages.js';
import { checkValues, type OptionRules } from '../../errors/options.js';
import { locating } from '../../errors/spillway-error.js';
import { offsetsOf } from '../../types/time-zones.js';
import type { CellOptions } from './cells.js';
import { type FormatCode, isForText, parseFormatCode } from './format-codes.js';
import { SHEET_NAME } from './sheet-names.js';

/** An Excel number format, such as `'#,##0.00'` or `'0.0%'`, for some of the columns. `'@'` writes a column as text. */
export type ColumnFormats<Name extends string = string> = { readonly [Column in Name]?: string | undefined };

/** How XLSX is written. `Name` is the name of a column. */
export interface XlsxOptions<Name extends string = string> {
  /** The default is `'Sheet1'`. Sheets for the rows past Excel's limit add ` (2)`, ` (3)` and so on. */
  readonly sheetName?: string | undefined;
  /** The zone whose clocks timestamps are shown by, since a cell has none. The default is UTC. */
  readonly timeZone?: string | undefined;
  /** How columns are shown, as in `{ share: '0.0%' }`. A number format also lets values be rounded to 15 digits. */
  readonly formats?: ColumnFormats<Name> | undefined;
}

/** The options of one sheet, checked and with their defaults. */
export interface SheetFormat {
  readonly name: string;
  readonly timeZone: string | undefined;
  readonly formats: ReadonlyMap<string, FormatCode>;
}

export const XLSX_RULES: OptionRules<XlsxOptions> = {
  sheetName: SHEET_NAME,
  timeZone: [
    'a known zone, such as "Europe/Oslo" or "+05:30"',
    (zone) => typeof zone === 'string' && !!offsetsOf(zone),
  ],
  formats: ["an object with a number format for each of some columns, such as { share: '0.0%' }", isPlainObject],
};

export function checkXlsxOptions(options: XlsxOptions = {}): SheetFormat {
  checkValues(options, XLSX_RULES);
  const { sheetName = 'Sheet1', timeZone } = options;
  const formats = new Map<string, FormatCode>();
  for (const [name, code] of Object.entries(options.formats ?? {})) {
    if (code === undefined) continue;
    const format = locating('The format of column', name, () => parseFormatCode(code));
    formats.set(name, format);
  }
  return { name: sheetName, timeZone, formats };
}

/** What `encodeCells` must know of a sheet, as plain data. */
export function cellOptions({ timeZone, formats }: SheetFormat): CellOptions {
  const columns = (asText: boolean): string[] =>
    [...formats].filter(([, format]) => isForText(format) === asText).map(([name]) => name);
  return { timeZone, asText: columns(true), asNumbers: columns(false) };
}
