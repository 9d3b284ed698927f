import { checkValues, type OptionRules } from '../../errors/options.js';
import { offsetsOf } from '../../types/time-zones.js';

/** How XLSX is written. */
export interface XlsxOptions {
  /** The default is `'Sheet1'`. Sheets for the rows past Excel's limit add ` (2)`, ` (3)` and so on. */
  readonly sheetName?: string | undefined;
  /** The zone whose clocks timestamps are shown by, since a cell has none. The default is UTC. */
  readonly timeZone?: string | undefined;
}

/** The options, checked and with their defaults. */
export interface XlsxFormat {
  readonly sheetName: string;
  readonly timeZone: string | undefined;
}

const MAX_NAME_LENGTH = 31;
const FORBIDDEN_IN_NAME = /^$|^'|'$|^history$|[[\]:*?/\\\p{Cc}\p{Cs}\ufffe\uffff]/iu;

export const XLSX_RULES: OptionRules<XlsxOptions> = {
  sheetName: [
    `a name that Excel takes: 1 to ${MAX_NAME_LENGTH} characters, none of them a control or one of [ ] : * ? / \\, ` +
      `with no ' at either end, and other than "History"`,
    (name) => typeof name === 'string' && name.length <= MAX_NAME_LENGTH && !FORBIDDEN_IN_NAME.test(name),
  ],
  timeZone: [
    'a known zone, such as "Europe/Oslo" or "+05:30"',
    (zone) => typeof zone === 'string' && !!offsetsOf(zone),
  ],
};

export function checkXlsxOptions({ sheetName = 'Sheet1', timeZone }: XlsxOptions = {}): XlsxFormat {
  checkValues({ sheetName, timeZone }, XLSX_RULES);
  return { sheetName, timeZone };
}

/** The names of a workbook's sheets, which differ even where they have been cut to length. */
export function sheetNames(first: string, count: number): string[] {
  const names = [first];
  for (let number = 2; names.length < count; number++) {
    const suffix = ` (${number})`;
    const name = first.slice(0, MAX_NAME_LENGTH - suffix.length).replace(/\p{Cs}$/u, '') + suffix;
    if (name !== first) names.push(name);
  }
  return names;
}
