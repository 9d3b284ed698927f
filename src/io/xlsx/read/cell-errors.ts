// The errors that name a cell. The reader puts the file and the sheet in front of them.
import { describeValue } from '../../../errors/messages.js';
import { type ErrorCode, SpillwayError } from '../../../errors/spillway-error.js';
import { addressOf, type FaultKind, type SheetCell, type SheetCellKind } from './sheet/cells.js';

const NOUNS: Readonly<Record<SheetCellKind, string>> = {
  text: 'the text',
  number: 'the number',
  bool: 'the boolean',
  date: 'the date',
  time: 'the time',
  timestamp: 'the date and time',
  duration: 'the duration',
  error: 'the error',
  'no date': 'the value',
  'no result': 'the formula',
};

export function describeCell({ kind, text }: SheetCell): string {
  return `${NOUNS[kind]} ${describeValue(text)}`;
}

/** `problem` goes on from the cell's address, as in `has no value.` */
export function cellError(code: ErrorCode, cell: SheetCell, problem: string): SpillwayError {
  return new SpillwayError(code, `Cell ${addressOf(cell)} ${problem}`);
}

export function faultError(cell: SheetCell, kind: FaultKind): SpillwayError {
  const remedies =
    "To read it as null, list it in nullValues. To read its text, declare the column 'string' in schema.";
  const problems = {
    error: `has ${describeCell(cell)}. ${remedies}`,
    'no date': `is formatted as a date or a time, but ${describeValue(cell.text)} is none. ${remedies}`,
    'no result':
      'has a formula whose result was not saved, since the program that wrote the workbook does not calculate. ' +
      'Open it in a spreadsheet, recalculate and save it, or select() the other columns.',
  };
  return cellError('INVALID_VALUE', cell, problems[kind]);
}
