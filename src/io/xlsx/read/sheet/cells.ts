// What a cell holds, by its type and its number format.
import { describeValue } from '../../../../errors/messages.js';
import { columnLetters } from '../../parts.js';
import { damaged } from '../archive/limits.js';
import { decodeText } from '../archive/xml.js';
import { GENERAL } from './number-formats.js';
import { referenceOf } from './references.js';
import { readIsoDate, readSerial, type TemporalKind, type TemporalText } from './serials.js';
import type { SharedStrings } from './shared-strings.js';
import type { WrittenCell } from './sheet-parser.js';
import type { CellStyle, Workbook } from './workbook.js';

/** The kinds of cell that have no value to give. They are errors only in a column that is read. */
export type FaultKind = 'error' | 'no date' | 'no result';
export type SheetCellKind = 'text' | 'number' | 'bool' | TemporalKind | FaultKind;

/** Only the decoder changes one. */
export class SheetCell {
  readonly row: number;
  readonly column: number;
  readonly style: CellStyle;
  /** Whether its formula adds up the cells above it. */
  readonly isSum: boolean;
  kind: SheetCellKind = 'text';
  /** The number that is stored, or NaN. */
  number = Number.NaN;
  #text: string | undefined;

  constructor(row: number, { column, value = '', formula }: WrittenCell, style: CellStyle) {
    this.row = row;
    this.column = column;
    this.style = style;
    this.isSum = formula ? addsUpAbove(formula, row, column) : false;
    this.#text = value;
  }

  /** The value, with a number in its shortest form and a date in ISO 8601. */
  get text(): string {
    // Zeros that a double only implies are not digits.
    this.#text ??= Math.abs(this.number) > Number.MAX_SAFE_INTEGER ? this.number.toExponential() : String(this.number);
    return this.#text;
  }

  /** Undefined leaves it to be spelled from `number`, if it is ever asked for. */
  set text(text: string | undefined) {
    this.#text = text;
  }
}

const PLAIN: CellStyle = { format: GENERAL, isQuoted: false };
const NUMERAL = /^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i;
/** A whole number, or a fraction that is short enough to be in its shortest form. */
const PLAIN_NUMERAL = /^-?(?:0|[1-9]\d*|(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9])$/;
const BOOLEANS = new Map(Object.entries({ 0: 'FALSE', 1: 'TRUE', false: 'FALSE', true: 'TRUE' }));
/** What AutoSum writes, and what the totals row of a table has. */
const SUM_OF_RANGE = /^\+?(?:SUM\(|SUBTOTAL\(\d+, ?)\$?([A-Z]+)\$?\d+:\$?\1\$?(\d+)\)$/i;
const SUM_OF_TABLE = /^SUBTOTAL\(\d+, ?[^[\]()!]*\[[^[\]]*\]\)$/i;

export const isBlank = (cell: SheetCell): boolean => cell.kind === 'text' && cell.text.trim() === '';
export const isFault = (kind: SheetCellKind): kind is FaultKind =>
  kind === 'error' || kind === 'no date' || kind === 'no result';
export const addressOf = ({ row, column }: SheetCell): string => referenceOf(row, column);

/** Decodes the cells of one sheet. */
export class CellDecoder {
  readonly #workbook: Workbook;
  readonly #strings: SharedStrings;
  /** Writers that calculate nothing store 0 as each formula's result. Any other result shows that they are real. */
  #doubtsZeros: boolean;

  constructor(workbook: Workbook, strings: SharedStrings) {
    this.#workbook = workbook;
    this.#strings = strings;
    this.#doubtsZeros = workbook.awaitsCalculation;
  }

  /** Undefined if the cell is empty. Its shared string must be loaded. */
  decode(row: number, written: WrittenCell): SheetCell | undefined {
    const { type, value, formula } = written;
    const cell = new SheetCell(row, written, this.#workbook.styles[written.style] ?? PLAIN);
    const hasValue = value !== undefined && (value !== '' || type === 'is' || type === 'str' || type === 'inlineStr');
    if (formula !== undefined && (!hasValue || this.#isPlaceholder(value))) cell.kind = 'no result';
    else if (hasValue) this.#interpret(cell, type);
    else return undefined;
    return cell;
  }

  /** Turns the text of a cell from what is written into its value. */
  #interpret(cell: SheetCell, type: string): void {
    const { text, style } = cell;
    if (type === 'n') this.#interpretNumber(cell);
    else if (type === 's') cell.text = this.#strings.at(Number(text));
    else if (type === 'str' || type === 'inlineStr') cell.text = decodeText(text);
    else if (type === 'e') cell.kind = 'error';
    else if (type === 'd') setTemporal(cell, readIsoDate(text, style.format.kind));
    else if (type === 'b' && BOOLEANS.has(text)) {
      cell.kind = 'bool';
      cell.text = BOOLEANS.get(text)!;
    } else if (type !== 'is')
      throw damaged(`cell ${addressOf(cell)} has ${describeValue(text)} of type ${describeValue(type)}`);
  }

  #interpretNumber(cell: SheetCell): void {
    const { text: numeral, style } = cell;
    const { kind, digits } = style.format;
    const isPlain = PLAIN_NUMERAL.test(numeral);
    const number = Number(numeral);
    if (!Number.isFinite(number) || !(isPlain || NUMERAL.test(numeral))) {
      cell.kind = 'error';
      return;
    }
    cell.number = number;
    if (kind !== 'number') {
      setTemporal(cell, readSerial(numeral, kind, this.#workbook.dateSystem));
      return;
    }
    // Other programs than spreadsheets write every digit of a long id.
    if (!isPlain) cell.text = undefined;
    if (digits !== undefined && /^\d+$/.test(cell.text)) cell.text = cell.text.padStart(digits, '0');
    else cell.kind = 'number';
  }

  #isPlaceholder(result: string): boolean {
    this.#doubtsZeros &&= result === '0';
    return this.#doubtsZeros;
  }
}

function setTemporal(cell: SheetCell, value: TemporalText | undefined): void {
  cell.kind = value?.kind ?? 'no date';
  cell.text = value?.text ?? cell.text;
}

function addsUpAbove(formula: string, row: number, column: number): boolean {
  const [, letters, lastRow] = SUM_OF_RANGE.exec(formula) ?? [];
  if (letters === undefined) return SUM_OF_TABLE.test(formula);
  return letters.toUpperCase() === columnLetters(column) && Number(lastRow) < row;
}
