// The first rows of the first workbooks are read twice: for the types of the columns, and then with all the others.
import type { Batches } from '../../../compute/column/column.js';
import type { Context } from '../../../compute/context.js';
import { describeValue } from '../../../errors/messages.js';
import { locate, quote, SpillwayError } from '../../../errors/spillway-error.js';
import { Arena } from '../../../memory/arena.js';
import { KIB, MIB } from '../../../memory/sizes.js';
import { assumeColumns } from '../../../plan/binder/columns/assumed-columns.js';
import { NULL, namesOf, type Schema } from '../../../types/data-type.js';
import type { StoredFile } from '../../store/store.js';
import { RowSample } from '../../table/estimate.js';
import type { SequentialReader, TableFormat } from '../../table/format.js';
import type { TableOptions } from '../../table/listing.js';
import type { Table } from '../../table/table.js';
import { expectedColumns, TableSchema } from '../../table/table-schema.js';
import { ARCHIVE_TAIL, Archive } from './archive/archive.js';
import { DEFAULT_EXPANSION } from './archive/limits.js';
import { type NamedColumns, SheetColumns } from './columns.js';
import type { XlsxReadOptions } from './options.js';
import { chooseSheets, listSheets, readWorkbook, type Workbook } from './sheet/workbook.js';
import { Worksheet } from './sheet/worksheet.js';
import { SheetBatches } from './sheet-batches.js';
import { SheetTable } from './sheet-table.js';

export const XLSX_FORMAT: TableFormat<TableOptions & XlsxReadOptions, SequentialReader> = {
  samplesData: true,
  tailLength: () => ARCHIVE_TAIL,
  needsSeeking: () => true,
  open: (table, options) => new XlsxReader(table, options).open(),
};

/** About 100,000 cells. The sample is held outside the budget, and does not depend on it. */
const SAMPLE_BYTES = 8 * MIB;
/** Each file costs round trips before the first row. */
const MAX_SAMPLED_FILES = 64;
/** A cover has a few lines of text, or of labels and their values. */
const COVER = { columns: 2, rows: 20 };
/** While Excel has `book.xlsx` open, a file `~$book.xlsx` beside it holds the name of the user. */
const LOCK_FILE = { name: /(?:^|[\\/])~\$[^\\/]*$/, mostBytes: KIB };

/** The table in a sheet, and its file and sheet as messages name them. */
interface OpenSheet {
  readonly table: SheetTable;
  readonly place: string;
}

/** Reads one sheet of each workbook of a table. */
class XlsxReader implements SequentialReader {
  readonly table: Table;
  readonly sample = new RowSample();
  readonly basis = { files: [] as number[] };
  schema: Schema = [];
  readonly #options: XlsxReadOptions;
  readonly #columns: SheetColumns;
  #stored: ReadonlySet<string> = new Set();
  #schema!: TableSchema;
  #sampledBytes = 0;
  /** Of the sampled workbooks, only this one can be long, and so costly to open again. */
  #lastSampled: { readonly index: number; readonly workbook: Workbook } | undefined;
  readonly #progress: { behind: number; total: number; size: number; sheet?: Worksheet } = {
    behind: 0,
    total: 0,
    size: 0,
  };

  constructor(table: Table, options: XlsxReadOptions) {
    this.table = table;
    this.#options = options;
    this.#columns = new SheetColumns(options, expectedColumns(table));
  }

  get fraction(): number | undefined {
    const { behind, total, size, sheet } = this.#progress;
    return sheet && (behind + size * sheet.fraction) / total;
  }

  async open(): Promise<this> {
    const { table, sample } = this;
    const { scan, demand } = table.context;
    let count = 0;
    for (const index of table.schemaFiles) {
      const file = table.files.at(index)!;
      const [sheet] = await this.#openSheets(index, scan);
      if (!sheet) continue;
      this.basis.files.push(index);
      this.#lastSampled = { index, workbook: sheet.table.sheet.workbook };
      await this.#sampleSheet(sheet).catch((error: unknown) => {
        throw located(error, sheet.place, file);
      });
      sample.bytes += file.size * sheet.table.sheet.fraction;
      if (this.#sampledBytes >= SAMPLE_BYTES || (++count >= MAX_SAMPLED_FILES && sample.rows > 0)) break;
    }
    using arena = new Arena(scan.account);
    const found = this.#columns.settle(arena);
    // If no sheet has a row, nothing shows a type, and any step must give an empty result.
    const typed = namesOf(sample.rows > 0 ? found : expectedColumns(table).declared);
    const stored = found.map((field) => (typed.has(field.name) ? field : { ...field, type: NULL }));
    this.#stored = namesOf(stored);
    this.#schema = new TableSchema(table, stored);
    this.schema = stored.length > 0 ? this.#schema.fields : assumeColumns(this.#schema.fields, demand);
    return this;
  }

  async *read(context: Context, fields: Schema, files: readonly number[]): Batches {
    const { table } = this;
    const progress = this.#progress;
    progress.total = await table.sizeOf(files);
    using arena = new Arena(context.account);
    for (const index of files) {
      const file = table.files.at(index)!;
      const { stored, complete } = this.#schema.reading(fields, index, (name) => this.#stored.has(name) || undefined);
      const wanted = stored.map((field) => this.#columns.columnOf(field));
      const sheets = await this.#openSheets(index, context);
      table.context.counters[sheets.length > 0 ? 'filesRead' : 'filesSkipped']++;
      for (const sheet of sheets) {
        progress.behind += progress.size;
        [progress.size, progress.sheet] = [file.size / sheets.length, sheet.table.sheet];
        const batches = new SheetBatches(sheet.table, this.#columns, wanted, this.#options);
        try {
          for await (const batch of batches.read(context, arena)) {
            yield complete(arena, batch);
            await context.pause();
          }
          this.#checkIsNoCover(sheet.table);
        } catch (error) {
          throw located(error, sheet.place, file);
        }
      }
    }
  }

  /** A lock file has none. */
  async #openSheets(index: number, { pause }: Context): Promise<OpenSheet[]> {
    const file = this.table.files.at(index)!;
    const { sheet: wanted, maxExpansion = DEFAULT_EXPANSION } = this.#options;
    try {
      if (LOCK_FILE.name.test(file.name) && file.size <= LOCK_FILE.mostBytes) {
        if (this.table.files.length > 1) return [];
        const message = 'This is the lock file that Excel keeps beside an open workbook. Read the one without "~$".';
        throw new SpillwayError('CORRUPT_DATA', message);
      }
      const workbook =
        this.#lastSampled?.index === index
          ? this.#lastSampled.workbook
          : await readWorkbook(await Archive.open(file, this.table.fetcher, maxExpansion), pause);
      const expansion = workbook.archive.expansion();
      return chooseSheets(workbook, wanted).map(({ name, path }) => ({
        table: new SheetTable(new Worksheet(workbook, path!, expansion), this.#options, this.#columns.required),
        place: `${quote(file.name)}, sheet ${describeValue(name)}`,
      }));
    } catch (error) {
      throw located(error, quote(file.name), file);
    }
  }

  async #sampleSheet({ table, place }: OpenSheet): Promise<void> {
    let named: NamedColumns | undefined;
    reading: for await (const rows of table.rows(this.table.context.scan)) {
      for (const row of rows) {
        named ??= this.#columns.match(table.header!);
        this.#columns.addRow(row, named, place);
        for (const { kind, column, text } of row.cells)
          if (kind === 'text' && named.names.has(column)) this.sample.addText(named.nameOf(column), text.length);
        this.sample.rows++;
        this.#sampledBytes += row.size;
        if (this.#sampledBytes >= SAMPLE_BYTES) break reading;
      }
    }
    if (this.#sampledBytes < SAMPLE_BYTES) this.#checkIsNoCover(table);
    if (table.header) this.#columns.addSheet(table.header, named ?? this.#columns.match(table.header), place);
  }

  /** Once it has been read, fails if a sheet that nobody asked for is more likely a cover than the table. */
  #checkIsNoCover({ header, lastRow, sheet }: SheetTable): void {
    const { workbook } = sheet;
    if (this.#options.sheet !== undefined || workbook.isOurs || workbook.sheets.length === 1) return;
    const isSlight = header && header.names.size <= COVER.columns && lastRow - header.row <= COVER.rows;
    if (header && !(isSlight && sheet.hasLargerNeighbour)) return;
    const problem = header ? 'looks like a cover, and another has more in it' : 'is empty, and there are others';
    throw new SpillwayError('NOT_FOUND', `The first sheet ${problem}. ${listSheets(workbook)}`);
  }
}

/** Adds the place, unless a store has named the file. */
function located(error: unknown, place: string, { name }: StoredFile): unknown {
  return error instanceof SpillwayError && error.message.includes(quote(name)) ? error : locate(error, place);
}
