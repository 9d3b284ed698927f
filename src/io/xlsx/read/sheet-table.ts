import type { Context } from '../../../compute/context.js';
import { MIB } from '../../../memory/sizes.js';
import { SheetFooter } from './footer.js';
import { readHeader, type SheetHeader } from './header.js';
import type { XlsxReadOptions } from './options.js';
import { isBlank } from './sheet/cells.js';
import type { SheetRow, Worksheet } from './sheet/worksheet.js';

/** Enough for a title, a header, and rows that outnumber both. */
const HEAD = { rows: 48, bytes: 16 * MIB };

/** The table in a sheet: its header, and the rows between that and the footer. */
export class SheetTable {
  readonly sheet: Worksheet;
  /** It is set before the first row is given. A sheet without any value has none. */
  header: SheetHeader | undefined;
  emptyRowsSkipped = 0;
  readonly #options: XlsxReadOptions;
  readonly #declared: readonly string[];
  readonly #footer: SheetFooter;
  readonly #head: SheetRow[] = [];
  #headBytes = 0;
  #skipsEmptyRows = true;
  /** The numbers of the last row that was given, and of the last that the sheet has. */
  #lastGiven = 0;
  #lastSeen = 0;

  constructor(sheet: Worksheet, options: XlsxReadOptions, declared: readonly string[]) {
    const { header = true, skipRows = 0, skipFooter = 0, skipEmptyRows = false } = options;
    this.sheet = sheet;
    // What we wrote has no title and no totals, and an empty row there is a row of nulls.
    this.#options = sheet.workbook.isOurs ? { ...options, header, skipRows, skipFooter, skipEmptyRows } : options;
    this.#declared = declared;
    this.#footer = new SheetFooter(this.#options.skipFooter);
  }

  /** The number of the last row that was given. */
  get lastRow(): number {
    return this.#lastGiven;
  }

  /** As `Worksheet.rows`. A row of nulls has no cells. */
  async *rows(context: Context): AsyncGenerator<Iterable<SheetRow>, void> {
    for await (const rows of this.sheet.rows(context)) yield this.#take(rows);
    yield this.#end();
  }

  *#take(rows: Iterable<SheetRow>): Generator<SheetRow, void> {
    const { skipRows = 0, skipEmptyRows } = this.#options;
    for (const row of rows) {
      this.#lastSeen = row.number;
      const isEmpty = skipEmptyRows === false ? row.cells.length === 0 : row.cells.every(isBlank);
      if (isEmpty || row.number <= skipRows) continue;
      if (this.header) {
        for (const released of this.#footer.add(row)) yield* this.#give(released);
        continue;
      }
      this.#headBytes += row.size;
      if (this.#head.push(row) >= HEAD.rows || this.#headBytes >= HEAD.bytes) yield* this.#start();
    }
  }

  *#start(): Generator<SheetRow, void> {
    const head = this.#head.splice(0);
    const header = readHeader(head, this.#options, this.#declared, this.sheet.workbook.isOurs);
    this.header = header;
    this.#lastGiven = header.row || head[0]!.number - 1;
    // In a table of one column, an empty row is how a null looks.
    const rows = head.filter(({ number }) => number >= header.row);
    const columns = new Set(rows.flatMap(({ cells }) => cells.map(({ column }) => column)));
    this.#skipsEmptyRows = this.#options.skipEmptyRows ?? columns.size > 1;
    for (const row of rows) {
      if (row.number > header.row) for (const released of this.#footer.add(row)) yield* this.#give(released);
    }
  }

  *#end(): Generator<SheetRow, void> {
    if (this.#head.length > 0) yield* this.#start();
    for (const row of this.#footer.end()) yield* this.#give(row);
    const { skipEmptyRows, skipFooter } = this.#options;
    if (this.header && skipEmptyRows === false && !skipFooter) yield* this.#emptyRowsBefore(this.#lastSeen + 1);
  }

  #give(row: SheetRow): Iterable<SheetRow> {
    if (row.number !== this.#lastGiven + 1) return this.#giveAfterGap(row);
    this.#lastGiven = row.number;
    return [row];
  }

  *#giveAfterGap(row: SheetRow): Generator<SheetRow, void> {
    if (this.#skipsEmptyRows) this.emptyRowsSkipped += row.number - this.#lastGiven - 1;
    else yield* this.#emptyRowsBefore(row.number);
    this.#lastGiven = row.number;
    yield row;
  }

  *#emptyRowsBefore(end: number): Generator<SheetRow, void> {
    for (let number = this.#lastGiven + 1; number < end; number++) yield { number, cells: [], covered: [], size: 0 };
  }
}
