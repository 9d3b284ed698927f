// Which of a sheet's first rows is the header, and what it calls the columns. A title is told as it is in CSV.
import { SpillwayError } from '../../../errors/spillway-error.js';
import { findHeader, type HeadRow } from '../../csv/header.js';
import { columnLetters } from '../parts.js';
import { faultError } from './cell-errors.js';
import type { XlsxReadOptions } from './options.js';
import { isBlank, type SheetCell } from './sheet/cells.js';
import type { SheetRow } from './sheet/worksheet.js';

/** Only these first columns are looked at, so that wide sheets are not slowed. */
const MOST_COLUMNS = 256;
const NUMERAL = /^\s*[+-]?\d+(?:[.,]\d+)*\s*$/;
const ISO_DATE = /^\d{4}-\d\d-\d\d/;
const YEAR = /^(?:19|20)\d\d$/;

/** The names of one sheet's columns. No name comes twice. */
export class SheetHeader {
  /** The header's row, or 0 if there is none. */
  readonly row: number;
  /** The columns that have a name written, from left to right. */
  readonly names = new Map<number, string>();
  readonly #left: number;
  readonly #taken: Set<string>;
  /** The number of the last copy of each name. */
  readonly #copies = new Map<string, number>();

  constructor(row: number, written: readonly (readonly [column: number, name: string])[], left: number) {
    this.row = row;
    this.#left = left;
    this.#taken = new Set(written.map(([, name]) => name));
    const seen = new Set<string>();
    for (const [column, name] of written) {
      this.names.set(column, seen.has(name) ? this.#unused(name) : name);
      seen.add(name);
    }
  }

  /** A name for a column that has none written, by its place in the table. It is to be asked for once. */
  nameByPlace(column: number): string {
    return this.#unused(`column${column < this.#left ? columnLetters(column) : column - this.#left + 1}`);
  }

  #unused(stem: string): string {
    let [name, copy] = [stem, this.#copies.get(stem) ?? 1];
    while (this.#taken.has(name)) name = `${stem}_${++copy}`;
    this.#copies.set(stem, copy);
    this.#taken.add(name);
    return name;
  }
}

/** `head` has the first rows that are not empty. With `isExact`, names keep their spaces. */
export function readHeader(
  head: readonly SheetRow[],
  { header, skipRows }: XlsxReadOptions,
  declared: readonly string[],
  isExact: boolean,
): SheetHeader {
  const rows = head.slice(header === false || skipRows !== undefined ? 0 : placeOfHeader(head, declared));
  const left = Math.min(...rows.map(({ cells }) => cells[0]!.column));
  if (header === false) {
    return new SheetHeader(
      0,
      declared.map((name, place) => [left + place, name]),
      left,
    );
  }
  const [first, ...body] = rows as [SheetRow, ...SheetRow[]];
  if (header === undefined) checkHeader(first, body, skipRows === undefined);
  // A name that is merged down from the row above belongs to this one too.
  const inherited = first.covered.filter(({ column, origin }) => origin.column === column).map(({ origin }) => origin);
  const written = [...first.cells, ...inherited]
    .sort((one, other) => one.column - other.column)
    .map((cell) => [cell.column, nameIn(cell, isExact)] as const)
    .filter(([, name]) => name !== '');
  return new SheetHeader(first.number, written, Math.min(left, written[0]?.[0] ?? left));
}

function nameIn(cell: SheetCell, isExact: boolean): string {
  if (cell.kind === 'no result') throw faultError(cell, cell.kind);
  if (isExact) return cell.text;
  // A long name is often broken over lines to fit its column.
  const lines = cell.text.split(/[\r\n]/).map((line) => line.trim());
  return lines.filter((line) => line !== '').join(' ');
}

const filledIn = ({ cells }: SheetRow): SheetCell[] => cells.filter((cell) => !isBlank(cell)).slice(0, MOST_COLUMNS);
const isMergedAcross = ({ number, covered }: SheetRow): boolean => covered.some(({ origin }) => origin.row === number);

function placeOfHeader(head: readonly SheetRow[], declared: readonly string[]): number {
  // One cell that is merged across columns, above rows of several, is a title whatever it says.
  const isBanner = (row: SheetRow): boolean => filledIn(row).length === 1 && isMergedAcross(row);
  const start = head.findIndex((row) => !isBanner(row));
  const top = start > 0 && head.slice(start).some((row) => filledIn(row).length > 1) ? start : 0;
  const place = findHeader({ delimiter: ',', rows: asLines(head.slice(top)) }, declared);
  if (place !== undefined) return top + place;
  throw doubtTitle(head[top]!);
}

/** The rows as CSV would have them, without the columns that are empty. */
function asLines(rows: readonly SheetRow[]): HeadRow[] {
  const used = new Set(rows.flatMap((row) => filledIn(row).map(({ column }) => column)));
  const columns = [...used].sort((one, other) => one - other).slice(0, MOST_COLUMNS);
  return rows.map((row, index) => {
    const texts = new Map(filledIn(row).map(({ column, text }) => [column, text.trim().slice(0, MOST_COLUMNS)]));
    const cells = columns.map((column) => ({ text: texts.get(column) ?? '', isQuoted: false }));
    return { cells, start: 0, end: 0, followsBlank: index > 0 && row.number > rows[index - 1]!.number + 1 };
  });
}

function doubtTitle({ number }: SheetRow): SpillwayError {
  const advice = `Pass skipRows with the number of rows above the header, which is ${number - 1} if it is this one.`;
  return new SpillwayError('CORRUPT_DATA', `Row ${number} may be a title or the header. ${advice}`);
}

/** Fails if a row is not plainly the whole header. `wasFound` says that the caller has not pointed at it. */
function checkHeader(header: SheetRow, body: readonly SheetRow[], wasFound: boolean): void {
  const { number } = header;
  const [names, [next]] = [filledIn(header), body];
  if (wasFound && next && filledIn(next).length > 1) {
    const named = new Set(names.map(({ column }) => column));
    const unnamed = filledIn(next).filter(({ column }) => !named.has(column));
    const isUnderGroup = unnamed.some((cell) => header.covered.some(({ column }) => column === cell.column));
    const areNames = filledIn(next).every((cell) => sortOf(cell) === 'text' || YEAR.test(cell.text));
    if (next.covered.some(({ origin }) => origin.row === number) || (isUnderGroup && areNames)) {
      throw new SpillwayError(
        'CORRUPT_DATA',
        `The header seems to take rows ${number} and ${next.number}, which have merged cells. To take the names from ` +
          `row ${next.number}, pass skipRows: ${next.number - 1}. If that row is data, pass header: true.`,
      );
    }
    if (areNames && unnamed.length > 1) throw doubtTitle(header);
  }
  if (next && isRowOfUnits(next, body.slice(1))) {
    throw new SpillwayError(
      'CORRUPT_DATA',
      `Row ${next.number} looks like units or a second row of the header. To leave both out, pass header: false, ` +
        `skipRows: ${next.number} and name the columns in schema. If it is data, pass header: true.`,
    );
  }
  if (!looksLikeData(names, body)) return;
  const skipping = number > 1 ? `, skipRows: ${number - 1}` : '';
  throw new SpillwayError(
    'CORRUPT_DATA',
    `Row ${number} looks like data, and not like a header. If the sheet has none, pass header: false${skipping} and ` +
      'name the columns in schema. If it is the header, pass header: true.',
  );
}

/** The kind of value that a cell shows, however it is stored. */
function sortOf({ kind, text }: SheetCell): string {
  if (kind === 'text') return NUMERAL.test(text) ? 'number' : ISO_DATE.test(text) ? 'date' : kind;
  return kind === 'timestamp' ? 'date' : kind;
}

/** Tells whether most of what some rows have in a cell's column passes a test. */
function usualIn(body: readonly SheetRow[]): (cell: SheetCell, test: (other: SheetCell) => boolean) => boolean {
  const rows = body.map((row) => new Map(filledIn(row).map((cell) => [cell.column, cell])));
  return ({ column }, test) => {
    const below = rows.flatMap((row) => row.get(column) ?? []);
    return below.filter(test).length > below.length / 2;
  };
}

/** Whether a row has only words, with different ones above columns of values. A word for null would be repeated. */
function isRowOfUnits(row: SheetRow, body: readonly SheetRow[]): boolean {
  const cells = filledIn(row);
  if (cells.some((cell) => sortOf(cell) !== 'text')) return false;
  const isUsualBelow = usualIn(body);
  const words = cells.filter((cell) => !/\d/.test(cell.text) && isUsualBelow(cell, (other) => sortOf(other) !== 'text'));
  return new Set(words.map(({ text }) => text)).size > 1;
}

/** Whether some cells are values of the same sort as those below them, and none is a word above values. */
function looksLikeData(cells: readonly SheetCell[], body: readonly SheetRow[]): boolean {
  const values = cells.filter((cell) => sortOf(cell) !== 'text');
  if (values.length === 0) return false;
  const isUsualBelow = usualIn(body);
  const isOverOthers = (cell: SheetCell): boolean =>
    isUsualBelow(cell, (other) => sortOf(other) !== 'text' && sortOf(other) !== sortOf(cell));
  const isOverItsSort = (cell: SheetCell): boolean => isUsualBelow(cell, (other) => sortOf(other) === sortOf(cell));
  // A first row of data may have a word for a missing number, but no header has a date above dates.
  if (values.some((cell) => sortOf(cell) === 'date' && isOverItsSort(cell))) return true;
  if (cells.some(isOverOthers)) return false;
  const isYear = ({ text }: SheetCell): boolean => YEAR.test(text);
  if (values.every((cell) => isYear(cell) && !isUsualBelow(cell, isYear))) return false;
  // Months and the like are numbered in a row, beside a column of labels.
  const isSeries = values.every(({ number }, place) => number === values[0]!.number + place);
  if (isSeries && values.length > 2 && values.length < cells.length) return false;
  return body.length === 0 || values.some(isOverItsSort);
}
