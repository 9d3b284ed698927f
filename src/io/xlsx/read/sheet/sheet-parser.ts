// The rows of a sheet's XML, as they are written:
//
//   <row r="7"> <c r="A7" t="s"><v>12</v></c> <c r="C7" s="3"><f>B7*2</f><v>4.5</v></c> </row>
import { describeValue } from '../../../../errors/messages.js';
import { formatSize, MIB } from '../../../../memory/sizes.js';
import { damaged, limitExceeded } from '../archive/limits.js';
import type { XmlAttributes, XmlHandler } from '../archive/xml.js';
import { checkColumn, checkRow, columnIn, referenceOf, rowIn } from './references.js';
import { joinText, RichText } from './rich-text.js';

export interface WrittenCell {
  readonly column: number;
  /** The `t` attribute. */
  type: string;
  readonly style: number;
  /** An inline string is decoded already. */
  value: string | undefined;
  /** It is empty in a cell that shares the formula of another. */
  formula: string | undefined;
}

export interface WrittenRow {
  readonly number: number;
  /** Those with a value or a formula, from left to right. */
  readonly cells: readonly WrittenCell[];
}

/** In characters. */
const LARGEST_ROW = 16 * MIB;

export function checkRowSize(size: number): void {
  if (size > LARGEST_ROW) throw limitExceeded(`A row has more than ${formatSize(LARGEST_ROW)}, which is the limit.`);
}

/** Collects the rows. Rows and cells without an address follow the one before. */
export class SheetParser implements XmlHandler {
  /** The greatest number of a shared string so far. */
  lastString = -1;
  hasSheetData = false;
  #rows: WrittenRow[] = [];
  readonly #inline = new RichText();
  #isInData = false;
  #lastRow = 0;
  /** It is 0 until the row or its first cell has given it. */
  #number = 0;
  #cells: WrittenCell[] | undefined;
  #rowSize = 0;
  #column = -1;
  #cell: WrittenCell | undefined;
  /** The element within the cell that takes the text. */
  #within: 'v' | 'f' | 'is' | undefined;

  /** The rows that have ended since the last call. */
  take(): WrittenRow[] {
    return this.#rows.splice(0);
  }

  open(name: string, attributes: () => XmlAttributes): void {
    const cell = this.#cell;
    if (this.#within === 'is') this.#inline.open(name);
    else if (name === 'c' && this.#isInData) this.#openCell(attributes());
    else if (cell && (name === 'v' || name === 'f' || name === 'is')) {
      this.#within = name;
      if (name === 'f') cell.formula = '';
      else cell.value ??= '';
    } else if (name === 'row' && this.#isInData) this.#openRow(attributes().r);
    else if (name === 'sheetData') this.#isInData = this.hasSheetData = true;
  }

  text(text: string): void {
    const cell = this.#cell!;
    if (this.#within === 'v') cell.value = joinText(cell.value!, text);
    else if (this.#within === 'is') this.#inline.text(text);
    else if (this.#within === 'f') cell.formula = joinText(cell.formula!, text);
  }

  close(name: string): void {
    if (name === this.#within) {
      if (name === 'is') [this.#cell!.type, this.#cell!.value] = ['is', this.#inline.take()];
      this.#within = undefined;
    } else if (this.#within === 'is') this.#inline.close(name);
    else if (name === 'c' && this.#cell) this.#closeCell(this.#cell);
    else if (name === 'row' && this.#cells && !this.#cell) this.#closeRow(this.#cells);
    else if (name === 'sheetData') this.#isInData = false;
  }

  #openRow(reference: string | undefined): void {
    if (this.#cells) throw damaged(`a row lies within another, after row ${this.#lastRow}`);
    this.#number = reference === undefined ? 0 : rowIn(reference);
    this.#cells = [];
    this.#column = -1;
    this.#rowSize = 0;
  }

  #closeRow(cells: WrittenCell[]): void {
    const number = this.#number || checkRow(this.#lastRow + 1);
    if (number <= this.#lastRow) throw damaged(`row ${number} comes after row ${this.#lastRow}`);
    this.#rows.push({ number, cells });
    this.#lastRow = number;
    this.#cells = undefined;
  }

  #openCell({ r: reference, t: type = 'n', s: style }: XmlAttributes): void {
    if (!this.#cells || this.#cell) throw damaged(`a cell lies outside a row or within another cell`);
    if (this.#number === 0 && reference !== undefined) this.#number = rowIn(reference);
    const column = reference === undefined ? checkColumn(this.#column + 1) : columnIn(reference);
    if (column <= this.#column) throw damaged(`cell ${referenceOf(this.#number, column)} is out of order or repeated`);
    this.#column = column;
    this.#cell = { column, type, style: style === undefined ? 0 : Number(style), value: undefined, formula: undefined };
  }

  #closeCell(cell: WrittenCell): void {
    const { type, value, formula } = cell;
    this.#cell = undefined;
    if (value === undefined && formula === undefined) return;
    if (type === 's' && value) {
      const index = Number(value);
      if (!(Number.isInteger(index) && index >= 0)) throw damaged(`${describeValue(value)} is no shared string`);
      this.lastString = Math.max(this.lastString, index);
    }
    this.#rowSize += (value?.length ?? 0) + (formula?.length ?? 0);
    checkRowSize(this.#rowSize);
    this.#cells!.push(cell);
  }
}
