import type { Batch } from '../../../compute/column/column.js';
import type { Context } from '../../../compute/context.js';
import type { Arena } from '../../../memory/arena.js';
import { MIB } from '../../../memory/sizes.js';
import { cellError, describeCell } from './cell-errors.js';
import type { NamedColumns, SheetColumns } from './columns.js';
import { type CellColumn, convertCells } from './convert.js';
import type { XlsxReadOptions } from './options.js';
import { isBlank, type SheetCell } from './sheet/cells.js';
import type { CoveredCell } from './sheet/merged-cells.js';
import { referenceOf } from './sheet/references.js';
import type { SheetRow } from './sheet/worksheet.js';
import type { SheetTable } from './sheet-table.js';

/** The cells of a batch are objects until it is made, and cost the collector least if they are few. */
const LARGEST_BATCH = MIB;
/** What a value or a null takes in most columns. */
const VALUE_BYTES = 8;
/** The place of a column that is not read. */
const UNREAD = -1;

/** Makes batches of some columns from the rows of one sheet. */
export class SheetBatches {
  readonly #table: SheetTable;
  readonly #columns: SheetColumns;
  readonly #wanted: readonly CellColumn[];
  readonly #mergedCells: XlsxReadOptions['mergedCells'];
  readonly #placesByName: ReadonlyMap<string, number>;
  /** For each column of the sheet that has a name, its place among those that are wanted. */
  readonly #places: (number | undefined)[] = [];
  #named: NamedColumns | undefined;
  #cells: (SheetCell | undefined)[][];
  #rows: number[] = [];
  #bytes = 0;

  constructor(table: SheetTable, columns: SheetColumns, wanted: readonly CellColumn[], options: XlsxReadOptions) {
    this.#table = table;
    this.#columns = columns;
    this.#wanted = wanted;
    this.#mergedCells = options.mergedCells;
    this.#placesByName = new Map(wanted.map(({ field }, place) => [field.name, place]));
    this.#cells = wanted.map(() => []);
  }

  /** The arena is reset before each batch. */
  async *read(context: Context, arena: Arena): AsyncGenerator<Batch, void> {
    const { limits } = context;
    const mostBytes = Math.min(limits.bytes, LARGEST_BATCH);
    for await (const rows of this.#table.rows(context)) {
      for (const row of rows) {
        this.#add(row);
        if (this.#rows.length >= limits.rows || this.#bytes >= mostBytes) yield this.#flush(arena);
      }
    }
    if (this.#rows.length > 0) yield this.#flush(arena);
    context.counters.add('emptyRowsSkipped', this.#table.emptyRowsSkipped);
  }

  #add({ number, cells, covered, size }: SheetRow): void {
    this.#named ??= this.#matchHeader();
    const index = this.#rows.push(number) - 1;
    // A sheet of few cells can stand for a great many nulls.
    this.#table.sheet.expansion.add(VALUE_BYTES * this.#wanted.length);
    this.#bytes += size + VALUE_BYTES * this.#wanted.length;
    for (const column of this.#cells) column.push(undefined);
    for (const cell of cells) {
      const place = this.#places[cell.column] ?? this.#placeOfUnnamed(cell);
      if (place !== UNREAD && !this.#columns.isNull(cell)) this.#cells[place]![index] = cell;
    }
    for (const cover of covered) {
      const place = this.#places[cover.column] ?? UNREAD;
      if (place !== UNREAD && this.#repeats(cover, number)) this.#cells[place]![index] = cover.origin;
    }
  }

  #matchHeader(): NamedColumns {
    const header = this.#table.header!;
    const named = this.#columns.match(header);
    const fields = this.#wanted.map(({ field }) => field);
    this.#columns.checkHeader(header, named, fields);
    for (const [column, name] of named.names) this.#places[column] = this.#placesByName.get(name) ?? UNREAD;
    return named;
  }

  #placeOfUnnamed(cell: SheetCell): number {
    if (isBlank(cell)) return UNREAD;
    const name = this.#named!.nameOf(cell.column);
    this.#columns.checkUnnamed(cell, name);
    this.#places[cell.column] = this.#placesByName.get(name) ?? UNREAD;
    return this.#places[cell.column]!;
  }

  /** Whether a merged cell gives its value to a place that it covers. A number that did would be added up twice. */
  #repeats({ column, origin }: CoveredCell, row: number): boolean {
    const isInBody = origin.row > this.#table.header!.row;
    if (!isInBody || this.#mergedCells === 'first' || isBlank(origin) || this.#columns.isNull(origin)) return false;
    const isAmount = origin.kind === 'number' || origin.kind === 'duration';
    if (this.#mergedCells === 'fill' || (column === origin.column && !isAmount)) return true;
    throw cellError(
      'INVALID_VALUE',
      origin,
      `has ${describeCell(origin)}, and is merged with ${referenceOf(row, column)}. Pass mergedCells: 'fill' to ` +
        "repeat its value in the cells that it covers, or mergedCells: 'first' to read those as null.",
    );
  }

  #flush(arena: Arena): Batch {
    const [cells, rows] = [this.#cells, this.#rows];
    [this.#cells, this.#rows, this.#bytes] = [cells.map(() => []), [], 0];
    arena.reset();
    const { dateSystem } = this.#table.sheet.workbook;
    const columns = this.#wanted.map((column, place) => convertCells(arena, cells[place]!, rows, column, dateSystem));
    return { length: rows.length, columns };
  }
}
