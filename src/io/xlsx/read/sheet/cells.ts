// What a cell holds, by its type and its number format.
import { describeValue } from '../../../../errors/messages.js';
import { columnLetters } from '../../parts.js';
import { damaged } from '../archive/limits.js';
import { decodeText } from '../archive/xml.js';
import { GENERAL } from './number-formats.js';
import { referenceOf } from './references.js';
import { readIsoDate, readSerial, type TemporalKind } from './serials.js';
import type { SharedStrings } from './shared-strings.js';
import type { WrittenCell } from './sheet-parser.js';
import type { CellStyle, Workbook } from './workbook.js';

/** The kinds of cell that have no value to give. They are errors only in a column that is read. */
export type FaultKind = 'error' | 'no date' | 'no result';
export type CellKind = 'text' | 'number' | 'bool' | TemporalKind | FaultKind;

export interface SheetCell {
  readonly row: number;
  readonly column: number;
  readonly kind: CellKind;
  /** The value, with a number in its shortest form and a date in ISO 8601. */
  readonly text: string;
  /** The number that is stored, or NaN. */
  readonly number: number;
  readonly style: CellStyle;
  /** Whether its formula adds up the cells above it. */
  readonly isSum: boolean;
}

const PLAIN: CellStyle = { format: GENERAL, isQuoted: false };
const NUMERAL = /^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i;
const WHOLE_NUMERAL = /^-?[1-9]\d*$/;
/** What AutoSum writes, and what the totals row of a table has. */
const SUM_OF_RANGE = /^\+?(?:SUM\(|SUBTOTAL\(\d+, ?)\$?([A-Z]+)\$?\d+:\$?\1\$?(\d+)\)$/i;
const SUM_OF_TABLE = /^SUBTOTAL\(\d+, ?[^[\]()!]*\[[^[\]]*\]\)$/i;

export const isBlank = ({ kind, text }: SheetCell): boolean => kind === 'text' && text.trim() === '';
export const isFault = (kind: CellKind): kind is FaultKind =>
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
  decode(row: number, { column, type, style: styleIndex, value, formula }: WrittenCell): SheetCell | undefined {
    const style = this.#workbook.styles[styleIndex] ?? PLAIN;
    const isString = type === 'is' || type === 'str' || type === 'inlineStr';
    let [kind, text, number]: [CellKind, string, number] = ['text', value ?? '', Number.NaN];
    if (value === undefined || (value === '' && !isString)) {
      if (formula === undefined) return undefined;
      kind = 'no result';
    } else if (formula !== undefined && this.#isPlaceholder(value)) kind = 'no result';
    else if (type === 'n') {
      number = Number(value);
      if (!Number.isFinite(number) || !NUMERAL.test(value)) [kind, number] = ['error', Number.NaN];
      else if (style.format.kind === 'number') [kind, text] = numberOf(value, number, style.format.digits);
      else ({ kind, text } = readSerial(value, style.format.kind, this.#workbook.dateSystem) ?? noDate(value));
    } else if (type === 's') text = this.#strings.at(Number(value));
    else if (isString) text = type === 'is' ? value : decodeText(value);
    else if (type === 'b' && /^(?:[01]|true|false)$/i.test(value))
      [kind, text] = ['bool', /^[1t]/i.test(value) ? 'TRUE' : 'FALSE'];
    else if (type === 'e') kind = 'error';
    else if (type === 'd') ({ kind, text } = readIsoDate(value, style.format.kind) ?? noDate(value));
    else throw damaged(`cell ${referenceOf(row, column)} has ${describeValue(value)} of type ${describeValue(type)}`);
    return { row, column, kind, text, number, style, isSum: formula ? addsUpAbove(formula, row, column) : false };
  }

  #isPlaceholder(result: string): boolean {
    this.#doubtsZeros &&= result === '0';
    return this.#doubtsZeros;
  }
}

const noDate = (text: string) => ({ kind: 'no date', text }) as const;

function numberOf(numeral: string, number: number, digits: number | undefined): [CellKind, string] {
  // Other programs than spreadsheets write every digit of a long id. Zeros that a double only implies are not digits.
  const isImplied = Math.abs(number) > Number.MAX_SAFE_INTEGER;
  const text = WHOLE_NUMERAL.test(numeral) ? numeral : isImplied ? number.toExponential() : String(number);
  return digits !== undefined && /^\d+$/.test(text) ? ['text', text.padStart(digits, '0')] : ['number', text];
}

function addsUpAbove(formula: string, row: number, column: number): boolean {
  const [, letters, lastRow] = SUM_OF_RANGE.exec(formula) ?? [];
  if (letters === undefined) return SUM_OF_TABLE.test(formula);
  return letters.toUpperCase() === columnLetters(column) && Number(lastRow) < row;
}
