import type { Column } from '../../compute/column/column.js';
import { bytesAt } from '../../compute/column/scalars.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { SPREADSHEET_DIGITS } from '../../kernels/xlsx-codes.js';
import type { Arena } from '../../memory/arena.js';
import { type DataType, type Field, isExact, isTemporal, rangeOf, scaleOf } from '../../types/data-type.js';
import { type FormatCode, isForText, MAX_DECIMALS, parseFormatCode } from './format-codes.js';
import { STYLES, type StyleSheet } from './styles.js';
import { formattedWidth, textWidth } from './widths.js';

/** The margin has room for a sign, and for a digit that rounding adds. Text is cut off at `text`, and numbers never. */
const WIDTH = { least: 11, margin: 3, text: 60, most: 255 };
const TIME_FORMATS = { date: 'yyyy\\-mm\\-dd', time: 'hh:mm:ss', timestamp: 'yyyy\\-mm\\-dd\\ hh:mm:ss' };
/** Those of 9999-12-31. */
const SERIAL_DIGITS = 7;
const AFTER_TEXT = '</t></is></c>';

/** Whether a type's values are numbers to a spreadsheet. */
export function isStoredAsNumber(type: DataType): boolean {
  return isExact(type) || isTemporal(type) || type.kind === 'float';
}

/** Left to the general format, an integer of 12 digits would be shown with an exponent. */
function defaultCode(type: DataType): string {
  if (isTemporal(type)) return TIME_FORMATS[type.kind];
  return isExact(type) ? (0).toFixed(Math.min(scaleOf(type), MAX_DECIMALS)) : 'General';
}

/** The digits before the point that a column's later rows may have, as far as a spreadsheet keeps them all. */
function possibleDigits(type: DataType): number {
  if (isTemporal(type)) return SERIAL_DIGITS;
  const digits = isExact(type) ? String(rangeOf(type)[1]).length - scaleOf(type) : SPREADSHEET_DIGITS;
  return Math.min(digits, SPREADSHEET_DIGITS);
}

const beforeText = (style: number): string => ` s="${style}" t="inlineStr"><is><t`;

/** The pieces of XML around the contents of a column's cells, in the order that `sheetRows` takes them. */
export type CellMarkup = readonly [
  beforeRowNumber: string,
  beforeNumber: string,
  afterNumber: string,
  beforeText: string,
  afterText: string,
];

/** How one column of a sheet is shown. Its first rows decide its width, and whether long numbers make it text. */
export class SheetColumn {
  readonly letters: string;
  readonly #field: Field;
  readonly #styles: StyleSheet;
  readonly #format: FormatCode;
  readonly #style: number;
  /** Whether it has integers or decimals, and no format that allows them to be rounded. */
  readonly #keepsDigits: boolean;
  #hasLongNumbers = false;
  #wholeDigits = 1;
  #textWidth = 0;

  constructor(letters: string, field: Field, format: FormatCode | undefined, styles: StyleSheet) {
    const { type } = field;
    this.letters = letters;
    this.#field = field;
    this.#styles = styles;
    this.#format = format ?? parseFormatCode(defaultCode(type));
    this.#keepsDigits = !format && isExact(type);
    const isText = !isStoredAsNumber(type) && type.kind !== 'bool';
    if (format || isExact(type) || isTemporal(type)) this.#style = styles.styleOf(this.#format.code, isText);
    else this.#style = isText ? STYLES.text : STYLES.float;
  }

  /** Whether its first rows have made it text, so that those which were written as numbers must be written again. */
  get hasLongNumbers(): boolean {
    return this.#hasLongNumbers;
  }

  get markup(): CellMarkup {
    const { type } = this.#field;
    const start = `<c r="${this.letters}`;
    if (this.#hasLongNumbers) return [start, `${beforeText(this.#styles.styleOf('@'))}>`, AFTER_TEXT, '', ''];
    const beforeNumber = type.kind === 'bool' ? ' t="b"><v>' : ` s="${this.#style}"><v>`;
    return [start, beforeNumber, '</v></c>', beforeText(this.#showsNumbers ? STYLES.text : this.#style), AFTER_TEXT];
  }

  get headerMarkup(): CellMarkup {
    const style = this.#showsNumbers ? STYLES.numberHeader : STYLES.header;
    return [`<c r="${this.letters}`, '', '', beforeText(style), AFTER_TEXT];
  }

  get #showsNumbers(): boolean {
    return isStoredAsNumber(this.#field.type) && !isForText(this.#format) && !this.#hasLongNumbers;
  }

  /** Learns from some of the first rows. */
  sample({ heap, kernels }: Arena, cells: Column): void {
    const request = [cells.values, cells.offsets, cells.validity, cells.length] as const;
    this.#hasLongNumbers ||= this.#keepsDigits && kernels.findLongNumeral(...request) >= 0;
    this.#wholeDigits = Math.max(this.#wholeDigits, kernels.mostWholeDigits(...request));
    const longest = kernels.findLongestText(...request);
    if (longest < 0) return;
    const contents = bytesAt(heap, cells, longest).toString('utf8', 0, 4 * WIDTH.text);
    this.#textWidth = Math.max(this.#textWidth, textWidth(contents.replace(/^[^>]*>|(?<=&)[#\w]+;/g, '')));
  }

  /** Throws if one of some later rows would lose digits. The rows before them can no longer become text. */
  checkDigits({ heap, kernels }: Arena, cells: Column): void {
    if (!this.#keepsDigits || this.#hasLongNumbers) return;
    const row = kernels.findLongNumeral(cells.values, cells.offsets, cells.validity, cells.length);
    if (row < 0) return;
    const name = quote(this.#field.name);
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `Column ${name} has ${bytesAt(heap, cells, row)}, and Excel keeps ${SPREADSHEET_DIGITS} digits of a number. ` +
        `Pass formats: { ${name}: '${this.#format.code}' } to write rounded numbers, ` +
        `or formats: { ${name}: '@' } to write the whole column as text with every digit.`,
    );
  }

  /** A number that does not fit is shown as `####`. So if the sheet has more rows, there is room for larger ones. */
  width(hasMoreRows: boolean): number {
    const { name, type } = this.#field;
    const digits = Math.max(this.#wholeDigits, hasMoreRows ? possibleDigits(type) : 0);
    const shown = formattedWidth(this.#format, digits);
    const affixes = isForText(this.#format) ? shown : 0;
    const text = Math.max(textWidth(name.slice(0, WIDTH.text)), this.#textWidth + affixes);
    const numbers = isStoredAsNumber(type) ? shown : 0;
    const width = Math.max(Math.min(text + WIDTH.margin, WIDTH.text), numbers + WIDTH.margin, WIDTH.least);
    return Math.min(Math.round(width), WIDTH.most);
  }
}
