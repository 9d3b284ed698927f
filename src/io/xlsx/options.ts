import { describeValue, invalidPlan } from '../../errors/messages.js';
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

export const XLSX_OPTIONS = ['sheetName', 'timeZone'] as const satisfies (keyof XlsxOptions)[];

const MAX_NAME_LENGTH = 31;
const FORBIDDEN_IN_NAME = /^'|'$|^history$|[[\]:*?/\\\p{Cc}\p{Cs}\ufffe\uffff]/iu;

/** Other keys are passed over, since one object carries these and the options of the run. */
export function checkXlsxOptions({ sheetName = 'Sheet1', timeZone }: XlsxOptions = {}): XlsxFormat {
  const fits = typeof sheetName === 'string' && sheetName !== '' && sheetName.length <= MAX_NAME_LENGTH;
  if (!fits || FORBIDDEN_IN_NAME.test(sheetName)) {
    throw invalidPlan(
      `Excel does not take ${describeValue(sheetName)} as a sheetName. A name has 1 to ${MAX_NAME_LENGTH} characters, ` +
        `none of them a control or one of [ ] : * ? / \\, has no ' at either end, and is not "History".`,
    );
  }
  if (timeZone !== undefined && !(typeof timeZone === 'string' && offsetsOf(timeZone))) {
    throw invalidPlan(
      `timeZone must be a known zone, such as "Europe/Oslo" or "+05:30", not ${describeValue(timeZone)}.`,
    );
  }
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
