// References such as `B7`. Rows are numbered from 1, as they are shown, and columns from 0.
import { describeValue } from '../../../../errors/messages.js';
import { columnLetters } from '../../parts.js';
import { damaged, limitExceeded } from '../archive/limits.js';

const LAST_ROW = 1_048_576;
const COLUMNS = 16_384;
const [LOWER_CASE, LOWER_A, LETTERS] = [0x20, 0x61, 26];

export const referenceOf = (row: number, column: number): string => `${columnLetters(column)}${row}`;

export function columnIn(reference: string): number {
  let column = 0;
  for (let at = 0; at < reference.length; at++) {
    const letter = (reference.charCodeAt(at) | LOWER_CASE) - LOWER_A;
    if (letter < 0 || letter >= LETTERS) break;
    column = LETTERS * column + letter + 1;
  }
  if (column === 0) throw damaged(`${describeValue(reference)} is not the address of a cell`);
  return checkColumn(column - 1);
}

/** The reference may be a row's number alone. */
export function rowIn(reference: string): number {
  const digits = /^[A-Za-z]*(0*[1-9]\d*)$/.exec(reference)?.[1];
  if (digits === undefined) throw damaged(`${describeValue(reference)} is not the address of a row or a cell`);
  return checkRow(Number(digits));
}

export function checkColumn(column: number): number {
  if (column < COLUMNS) return column;
  throw limitExceeded(`A cell lies beyond column ${columnLetters(COLUMNS - 1)}, which is the last that a sheet has.`);
}

export function checkRow(row: number): number {
  if (row <= LAST_ROW) return row;
  throw limitExceeded(`A cell lies beyond row ${LAST_ROW}, which is the last that a sheet has.`);
}
