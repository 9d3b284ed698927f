// Which of a sheet's first rows is the header, and what it calls the columns. The rules are those of CSV, and
// some more for merged cells.

import { SpillwayError } from '../../../errors/spillway-error.js';
import { isTyped, kindOf } from '../../csv/cell-kinds.js';
import { findHeader, type HeadRow, hasNames, textsOf } from '../../csv/header.js';
import { continuesHeader, looksLikeData } from '../../csv/header-doubts.js';
import { UniqueNames } from '../../text/column-names.js';
import { columnLetters } from '../parts.js';
import { faultError } from './cell-errors.js';
import type { XlsxReadOptions } from './options.js';
import { isBlank, type SheetCell } from './sheet/cells.js';
import type { SheetRow } from './sheet/worksheet.js';

/** Only these first columns are looked at, so that wide sheets are not slowed. */
const MOST_COLUMNS = 256;
/** Nor is more of a cell than this. */
const LONGEST_CELL = 1024;
const YEAR = /^(?:19|20)\d\d$/;

/** The names of one sheet's columns. No name comes twice. */
export class SheetHeader {
  /** The header's row, or 0 if there is none. */
  readonly row: number;
  /** The columns that have a name written, from left to right. */
  readonly names = new Map<number, string>();
  readonly #left: number;
  readonly #unique: UniqueNames;

  constructor(row: number, written: readonly (readonly [column: number, name: string])[], left: number) {
    this.row = row;
    this.#left = left;
    this.#unique = new UniqueNames(written.map(([, name]) => name));
    for (const [column, name] of written) this.names.set(column, this.#unique.claim(name));
  }

  /** A name for a column that has none written, by its place in the table. It is to be asked for once. */
  nameByPlace(column: number): string {
    return this.#unique.makeUp(`column${column < this.#left ? columnLetters(column) : column - this.#left + 1}`);
  }
}

/** `head` has the first rows that are not empty. With `isExact`, names keep their spaces. */
export function readHeader(
  head: readonly SheetRow[],
  { header, skipRows, nullValues = [] }: XlsxReadOptions,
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
  const first = rows[0]!;
  if (header === undefined) checkHeader(rows, skipRows === undefined, declared, nullValues);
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
    const texts = new Map(filledIn(row).map(({ column, text }) => [column, text.slice(0, LONGEST_CELL).trim()]));
    const cells = columns.map((column) => ({ text: texts.get(column) ?? '', isQuoted: false }));
    return { cells, start: 0, end: 0, followsBlank: index > 0 && row.number > rows[index - 1]!.number + 1 };
  });
}

function doubtTitle({ number }: SheetRow): SpillwayError {
  const advice = `Pass skipRows with the number of rows above the header, which is ${number - 1} if it is this one.`;
  return new SpillwayError('CORRUPT_DATA', `Row ${number} may be a title or the header. ${advice}`);
}

/** Fails if the first row is not plainly the whole header. `wasFound` says that the caller has not pointed at it. */
function checkHeader(
  rows: readonly SheetRow[],
  wasFound: boolean,
  declared: readonly string[],
  nulls: readonly string[],
): void {
  const [header, next] = rows as [SheetRow, SheetRow?];
  const lines = asLines(rows);
  const [names = [], ...body] = lines.map(textsOf);
  if (wasFound && next) checkNoneIsBelow(header, next);
  if (next && continuesHeader(names, body, nulls)) {
    throw new SpillwayError(
      'CORRUPT_DATA',
      `Row ${next.number} looks like units or a second row of the header. To leave both out, pass header: false, ` +
        `skipRows: ${next.number} and name the columns in schema. If it is data, pass header: true.`,
    );
  }
  if (hasNames(lines[0]!, declared) || !looksLikeData(names, body, nulls)) return;
  const skipping = header.number > 1 ? `, skipRows: ${header.number - 1}` : '';
  throw new SpillwayError(
    'CORRUPT_DATA',
    `Row ${header.number} looks like data, and not like a header. If the sheet has none, pass ` +
      `header: false${skipping} and name the columns in schema. If it is the header, pass header: true.`,
  );
}

/** Fails if the next row seems to have the names, below merged names of groups or below a title with gaps. */
function checkNoneIsBelow(header: SheetRow, next: SheetRow): void {
  const cells = filledIn(next);
  if (cells.length < 2) return;
  const named = new Set(filledIn(header).map(({ column }) => column));
  const unnamed = cells.filter(({ column }) => !named.has(column));
  const isUnderGroup = unnamed.some((cell) => header.covered.some(({ column }) => column === cell.column));
  const areNames = cells.every(({ text }) => !isTyped(kindOf(text, [])) || YEAR.test(text));
  if (next.covered.some(({ origin }) => origin.row === header.number) || (isUnderGroup && areNames)) {
    throw new SpillwayError(
      'CORRUPT_DATA',
      `The header seems to take rows ${header.number} and ${next.number}, which have merged cells. To take the names ` +
        `from row ${next.number}, pass skipRows: ${next.number - 1}. If that row is data, pass header: true.`,
    );
  }
  if (areNames && unnamed.length > 1) throw doubtTitle(header);
}
