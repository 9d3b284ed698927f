// The names and ids of a workbook's sheets. Rows that do not fit a sheet go on in further ones: `Sales`, `Sales (2)` and
// so on. A reader knows those by their numbered names and by ids that follow each other. So where the caller has given a
// sheet a name that looks numbered, an id is left out before it.
import type { OptionRule } from '../../errors/options.js';

/** A sheet as its workbook lists it. */
export interface ListedSheet {
  readonly name: string;
  readonly id: number;
}

const MAX_NAME_LENGTH = 31;
const FORBIDDEN_IN_NAME = /^$|^'|'$|^history$|[[\]:*?/\\\p{Cc}\p{Cs}\ufffe\uffff]/iu;
const NUMBER_IN_NAME = / \((\d{1,9})\)$/;

export const SHEET_NAME: OptionRule = [
  `a name that Excel takes: 1 to ${MAX_NAME_LENGTH} characters, none of them a control or one of [ ] : * ? / \\, ` +
    `with no ' at either end, and other than "History"`,
  (name) => typeof name === 'string' && name.length <= MAX_NAME_LENGTH && !FORBIDDEN_IN_NAME.test(name),
];

/** What is equal for names that a spreadsheet takes to be the same. */
export function foldedName(name: string): string {
  return name.toUpperCase().toLowerCase();
}

function numberedName(name: string, number: number): string {
  const suffix = ` (${number})`;
  return name.slice(0, MAX_NAME_LENGTH - suffix.length).replace(/\p{Cs}$/u, '') + suffix;
}

/** All the sheets of a workbook, given how many the rows of each name took. No two have the same name. */
export function listedSheets(tables: readonly { readonly name: string; readonly count: number }[]): ListedSheet[] {
  const taken = new Set(tables.map(({ name }) => foldedName(name)));
  const sheets: ListedSheet[] = [];
  const add = (name: string, step = 1): number => sheets.push({ name, id: (sheets.at(-1)?.id ?? 0) + step });
  for (const { name, count } of tables) {
    const end = sheets.length + count;
    add(name, sheets.length > 0 && NUMBER_IN_NAME.test(name) ? 2 : 1);
    for (let number = 2; sheets.length < end; number++) {
      const further = numberedName(name, number);
      if (taken.has(foldedName(further))) continue;
      taken.add(foldedName(further));
      add(further);
    }
  }
  return sheets;
}

/** The first of some sheets, and those that its rows go on in. */
export function continuedSheets<Sheet extends ListedSheet>(sheets: readonly Sheet[]): Sheet[] {
  const first = sheets[0]!;
  const continues = ({ name, id }: Sheet, index: number): boolean =>
    id <= first.id + index && name === numberedName(first.name, Number(NUMBER_IN_NAME.exec(name)?.[1]));
  const end = sheets.findIndex((sheet, index) => index > 0 && !continues(sheet, index));
  return sheets.slice(0, end < 0 ? undefined : end);
}
