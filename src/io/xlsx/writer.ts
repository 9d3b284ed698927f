import type { Batch, Column } from '../../compute/column/column.js';
import { encodeAscii } from '../../compute/column/strings.js';
import { checkColumnBytes, slice, sliceBatch } from '../../compute/column/take.js';
import { describeTexts } from '../../compute/text/nested-text.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Schema } from '../../types/data-type.js';
import type { FileWriter } from '../write/file-writer.js';
import { headerCells } from './cells.js';
import { sheetNames, type XlsxFormat } from './options.js';
import { columnLetters, SHEET_END, sheetPath, sheetStart, workbookParts } from './parts.js';
import { columnWidths } from './widths.js';
import { ZipWriter } from './zip-writer.js';

/**
 * The rows and columns of a sheet, its header included. Past `bytes` a zip needs ZIP64, and an entry that is streamed
 * cannot announce that in its header without turning away the readers of all the smaller files.
 */
export const EXCEL_LIMITS = { rows: 1_048_576, columns: 16_384, bytes: 2 ** 32 - 1 };

/** Writes a workbook from the batches of `encodeCells`. Text is inline, so nothing grows with the rows. */
export class XlsxWriter extends Composite implements FileWriter {
  readonly #arena: Arena;
  readonly #schema: Schema;
  readonly #format: XlsxFormat;
  readonly #rowsPerSheet: number;
  readonly #letters: readonly string[];
  readonly #zip: ZipWriter;
  #widths: readonly number[] | undefined;
  #sheets = 0;
  /** How many more rows the open sheet takes. */
  #room = 0;

  constructor(account: Account, schema: Schema, format: XlsxFormat, limits = EXCEL_LIMITS) {
    super();
    if (schema.length > limits.columns) {
      throw new SpillwayError(
        'LIMIT_EXCEEDED',
        `There are ${schema.length} columns, and a sheet in Excel holds ${limits.columns}. Select fewer, or write CSV.`,
      );
    }
    this.#arena = this.own(new Arena(account));
    this.#schema = schema;
    this.#format = format;
    this.#rowsPerSheet = limits.rows;
    this.#letters = schema.map((_, index) => columnLetters(index));
    this.#zip = this.own(new ZipWriter(limits.bytes));
  }

  async *write(cells: Batch): AsyncGenerator<Uint8Array, void> {
    for (let start = 0, count = 0; start < cells.length; start += count) {
      if (this.#room === 0) await this.#startSheet(cells);
      count = Math.min(this.#room, cells.length - start);
      await this.#appendRows(sliceBatch(this.#arena, cells, start, count).columns, count);
      yield* this.#zip.take();
    }
  }

  async *end(): AsyncGenerator<Uint8Array, void> {
    const zip = this.#zip;
    if (this.#sheets === 0) await this.#startSheet(undefined);
    await zip.append(SHEET_END);
    for (const [path, xml] of workbookParts(sheetNames(this.#format.sheetName, this.#sheets))) {
      await zip.open(path);
      await zip.append(xml);
    }
    await zip.end();
    yield* zip.take();
  }

  async #startSheet(sample: Batch | undefined): Promise<void> {
    const arena = this.#arena;
    if (this.#sheets > 0) await this.#zip.append(SHEET_END);
    await this.#zip.open(sheetPath(this.#sheets++));
    this.#widths ??= columnWidths(arena, this.#schema, sample);
    await this.#zip.append(sheetStart(this.#widths));
    this.#room = this.#rowsPerSheet;
    const names = headerCells(arena, this.#schema);
    const header = this.#schema.map((_, index) => slice(arena, names, index, 1));
    await this.#appendRows(header, 1);
  }

  #appendRows(columns: readonly Column[], count: number): Promise<void> {
    const arena = this.#arena;
    const parts = describeTexts(arena, [encodeAscii(arena, this.#letters, 0), ...columns]);
    const first = this.#rowsPerSheet - this.#room + 1;
    const request = [parts, columns.length, first, count, arena.allocate(8)] as const;
    const size = checkColumnBytes(arena.kernels.sheetRows(0, ...request));
    const text = arena.allocate(size);
    arena.kernels.sheetRows(text, ...request);
    const xml = arena.heap.read(text, size);
    arena.reset();
    this.#room -= count;
    return this.#zip.append(xml);
  }
}
