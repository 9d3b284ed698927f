// The widths of a sheet's columns come before its rows, and a column has numbers or text in all its rows. So the XML of
// the first rows is held back as a sample, which decides both.
import type { Batch, Column } from '../../compute/column/column.js';
import { encodeAscii } from '../../compute/column/strings.js';
import { checkColumnBytes, slice, sliceBatch } from '../../compute/column/take.js';
import { describeTexts } from '../../compute/text/nested-text.js';
import type { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import type { Schema } from '../../types/data-type.js';
import { headerCells } from './cells.js';
import type { SheetFormat } from './options.js';
import { columnLetters, SHEET_END, sheetStart } from './parts.js';
import { type CellMarkup, SheetColumn } from './sheet-column.js';
import type { StyleSheet } from './styles.js';
import type { ZipWriter } from './zip-writer.js';

/** The sample lies outside the budget, like all bytes on their way out. Only long text reaches its limit in bytes. */
const SAMPLE = { cells: 100_000, bytes: 8 * MIB };
const NUMBER_CELL = /<c r="([A-Z]+)(\d+") s="\d+"><v>([^<]*)<\/v><\/c>/g;

/** A sheet whose formats suit its columns. */
export interface CheckedSheet extends SheetFormat {
  readonly schema: Schema;
}

/** What the sheets of one workbook share. */
export interface SheetTarget {
  readonly arena: Arena;
  readonly zip: ZipWriter;
  readonly styles: StyleSheet;
  /** The rows of a sheet, its header included. */
  readonly rows: number;
  /** About how much may be held back. */
  readonly heldBytes: number;
  /** Starts the zip's entry for the next sheet. */
  openSheet(): Promise<void>;
}

/** Writes the rows of one pipeline to a sheet, and to further ones once that is full. */
export class SheetWriter {
  readonly name: string;
  /** How many sheets it has started. */
  count = 0;
  readonly #target: SheetTarget;
  readonly #schema: Schema;
  readonly #columns: readonly SheetColumn[];
  readonly #sample: Buffer[] = [];
  /** The rows and the bytes that the sample still takes. */
  readonly #room: { rows: number; bytes: number };
  #widths: readonly number[] | undefined;
  /** The number of the last row of the open sheet. */
  #row = 1;

  constructor(target: SheetTarget, { name, schema, formats }: CheckedSheet) {
    this.name = name;
    this.#target = target;
    this.#schema = schema;
    this.#columns = schema.map(
      (field, index) => new SheetColumn(columnLetters(index), field, formats.get(field.name), target.styles),
    );
    const rows = Math.min(Math.ceil(SAMPLE.cells / schema.length), target.rows - 1);
    this.#room = { rows, bytes: Math.min(SAMPLE.bytes, target.heldBytes) };
  }

  /** Takes a batch of `encodeCells`. */
  async write(cells: Batch): Promise<void> {
    const { arena, zip, rows } = this.#target;
    const room = this.#room;
    for (let start = 0, count = 0; start < cells.length; start += count) {
      if (!this.#widths && (room.rows === 0 || room.bytes <= 0)) await this.#endSample(true);
      if (this.#row === rows) await this.#startFurtherSheet();
      count = Math.min(this.#widths ? rows - this.#row : room.rows, cells.length - start);
      const { columns } = sliceBatch(arena, cells, start, count);
      for (const [index, column] of this.#columns.entries()) {
        if (this.#widths) column.checkDigits(arena, columns[index]!);
        else column.sample(arena, columns[index]!);
      }
      const markup = this.#columns.map((column) => column.markup);
      const xml = rowsXml(arena, markup, columns, this.#row + 1, count);
      this.#row += count;
      if (this.#widths) await zip.append(xml);
      else {
        this.#sample.push(xml);
        room.rows -= count;
        room.bytes -= xml.length;
      }
    }
  }

  async end(): Promise<void> {
    if (!this.#widths) await this.#endSample(false);
    await this.#target.zip.append(SHEET_END);
  }

  async #endSample(hasMoreRows: boolean): Promise<void> {
    this.#widths = this.#columns.map((column) => column.width(hasMoreRows));
    await this.#startSheet();
    const changed = this.#columns.filter(({ hasLongNumbers }) => hasLongNumbers);
    for (const xml of this.#sample.splice(0)) await this.#target.zip.append(withMarkupOf(changed, xml));
  }

  async #startFurtherSheet(): Promise<void> {
    await this.end();
    await this.#startSheet();
    this.#row = 1;
  }

  async #startSheet(): Promise<void> {
    const { arena, zip, openSheet } = this.#target;
    await openSheet();
    this.count++;
    await zip.append(sheetStart(this.#widths!));
    const names = headerCells(arena, this.#schema);
    const header = this.#schema.map((_, index) => slice(arena, names, index, 1));
    const markup = this.#columns.map((column) => column.headerMarkup);
    await zip.append(rowsXml(arena, markup, header, 1, 1));
  }
}

/** The XML of `count` rows, of which the first has the number `first`. It resets the arena. */
function rowsXml(arena: Arena, markup: CellMarkup[], cells: readonly Column[], first: number, count: number): Buffer {
  const parts = describeTexts(arena, [encodeAscii(arena, markup.flat(), 0), ...cells]);
  const request = [parts, cells.length, first, count, arena.allocate(8)] as const;
  const size = checkColumnBytes(arena.kernels.sheetRows(0, ...request));
  const text = arena.allocate(size);
  arena.kernels.sheetRows(text, ...request);
  const xml = arena.heap.read(text, size);
  arena.reset();
  return xml;
}

/** The same rows, in which the numbers of some columns have the markup that those have now. */
function withMarkupOf(columns: readonly SheetColumn[], xml: Buffer): Buffer {
  if (columns.length === 0) return xml;
  const markups = new Map(columns.map(({ letters, markup }) => [letters, markup]));
  const rewrite = (cell: string, letters: string, row: string, numeral: string): string => {
    const markup = markups.get(letters);
    return markup ? markup[0] + row + markup[1] + numeral + markup[2] : cell;
  };
  return Buffer.from(xml.toString('latin1').replace(NUMBER_CELL, rewrite), 'latin1');
}
