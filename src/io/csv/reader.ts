import type { BatchLimits } from '../../compute/column/batch-limits.js';
import type { Batch, Batches, Column } from '../../compute/column/column.js';
import { nullRows } from '../../compute/column/nulls.js';
import { nullColumn } from '../../compute/column/operand.js';
import { columnOfScalars } from '../../compute/column/scalars.js';
import { describeValue, schemaMismatch } from '../../errors/messages.js';
import { quote, type SpillwayError } from '../../errors/spillway-error.js';
import { SplitMode, SplitStop } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import type { Counters } from '../../memory/counters.js';
import { type Field, type Schema, STRING, sameType, typeName } from '../../types/data-type.js';
import { inField, placing } from '../rows/conversion-error.js';
import type { RowSample } from '../table/estimate.js';
import type { TableOptions } from '../table/listing.js';
import type { ExpectedColumns } from '../table/table-schema.js';
import type { TextSettings } from '../text/options.js';
import { type TextParser, textFormat } from '../text/table-reader.js';
import { hasTextForm, readValues, type TextReading } from '../text/values.js';
import { placeOf, type TextWindow } from '../text/window.js';
import { PART_FILE } from '../write/file-set.js';
import { addToSample, CsvColumns, describeUnsampled, type SampleRow } from './columns.js';
import { unescapeFormulas } from './formulas.js';
import { readJsonCells } from './json-cells.js';
import { type CsvLayout, readLayout } from './layout.js';
import type { CsvReadOptions } from './read-options.js';
import { CsvRows } from './split.js';
import { TotalsCheck } from './totals.js';

/** The bytes that a null takes in a column of decimals. */
const WIDEST_NULL = 16;

/** Where the text of a column came from. */
interface Fields {
  readonly window: TextWindow;
  readonly split: CsvRows;
  readonly place: number;
}

export const CSV_FORMAT = textFormat<TableOptions & TextSettings & CsvReadOptions>(
  (options, expected) => new CsvReader(options, expected),
);

/** Reads the CSV files of one table. */
class CsvReader implements TextParser {
  readonly #options: CsvReadOptions;
  readonly #columns: CsvColumns;
  /** The declared columns that every file should have. */
  readonly #names: readonly string[];
  /** The sampled files' layouts. A stream may show more or less of itself the second time, so it is judged once. */
  readonly #layouts = new Map<number, CsvLayout | undefined>();
  #previous: CsvLayout | undefined;

  constructor(options: CsvReadOptions, expectations: ExpectedColumns) {
    this.#options = options;
    this.#columns = new CsvColumns(options, expectations);
    const { declared, optional } = expectations;
    this.#names = declared.map(({ name }) => name).filter((name) => options.header === false || !optional.has(name));
  }

  async sample(window: TextWindow, arena: Arena, limits: BatchLimits, sizes: RowSample): Promise<void> {
    const layout = await this.#readLayout(window, arena);
    this.#layouts.set(window.file.index, layout);
    if (!layout) return;
    const samples = this.#columns.add(window.file.name, layout);
    const places = this.#columns.match(layout);
    const totals = this.#totalsCheck(window, layout);
    using scratch = new Arena(arena.account);
    for await (const split of splitRows(window, layout, arena, limits)) {
      totals?.addRows(split);
      if (split.count === 0) continue;
      const origins = originsOf(window, split);
      const nulls = this.#nulls(arena);
      for (const [place, sample] of samples) {
        addToSample(scratch, sample, split.column(scratch, place, false, nulls), origins);
        scratch.reset();
      }
      for (const [name, place] of places) sizes.addText(name, split.bytesAt(place));
      sizes.rows += split.count;
    }
    if (totals && window.isLast) this.#columns.addSuspects(layout, totals.suspects);
  }

  settle(arena: Arena): Schema {
    return this.#columns.settle(arena);
  }

  async *read(window: TextWindow, fields: Schema, arena: Arena, limits: BatchLimits, counters: Counters): Batches {
    const readings = fields.map(({ name }) => this.#columns.readingOf(name));
    const layout = await this.#skipHeader(window, arena);
    if (!layout) return;
    const places = this.#columns.placesOf(fields, window.file.name, layout);
    const totals = this.#totalsCheck(window, layout);
    const keepsInner = (layout.dialect.mode & SplitMode.KeepInner) !== 0;
    /** In a file of one column, empty rows are nulls once another row follows them. */
    let [emptyRows, firstEmptyLine] = [0, 0];
    for await (const split of splitRows(window, layout, arena, limits)) {
      if (emptyRows === 0 && split.skipped > 0) firstEmptyLine = window.lineAt(0);
      if (keepsInner) emptyRows += split.skipped;
      else counters.add('emptyRowsSkipped', split.skipped);
      totals?.addRows(split);
      if (split.count === 0) continue;
      if (split.isLast) totals?.checkLabels();
      if (emptyRows > 0)
        yield* nullBatches(arena, fields, emptyRows, limits, placeOf(window.file.name, firstEmptyLine));
      emptyRows = 0;
      const nulls = this.#nulls(arena);
      const columns = fields.map((field, index): Column => {
        const place = places[index];
        if (place === undefined) return nullColumn(arena, field.type, split.count);
        const text = split.column(arena, place, field.type.kind === 'string' || field.type.kind === 'binary', nulls);
        const column = this.#convert(arena, text, field, readings[index]!, { window, split, place });
        totals?.addValues(arena, place, column, field.type);
        return column;
      });
      if (split.isLast) totals?.check();
      yield { length: split.count, columns };
    }
    totals?.check();
    counters.add('emptyRowsSkipped', emptyRows);
  }

  #convert(arena: Arena, text: Column, field: Field, reading: TextReading, { window, split, place }: Fields): Column {
    const placeOfRow = (row: number): string => window.placeAt(split.offsetOf(row, place));
    const [missing] = field.nullable ? [] : nullRows(arena, text);
    if (missing !== undefined) throw nullError(placeOfRow(missing), field);
    if (!hasTextForm(field.type)) {
      const isPart = !sameType(field.type, reading.type);
      return placing(placeOfRow, () => inField(field.name, () => readJsonCells(arena, text, field, isPart)));
    }
    const outcome = readValues(arena, text, reading);
    const mayBeGuarded = field.type.kind === 'string' && this.#options.unescapeFormulas !== false;
    if (outcome.failure === undefined) return mayBeGuarded ? unescapeFormulas(arena, text) : outcome.column;
    const problem = this.#describeFailure(split.cellsOf(outcome.failure)[place]!.text, field, reading);
    throw schemaMismatch(`${placeOfRow(outcome.failure)}: ${problem}`);
  }

  #totalsCheck(window: TextWindow, layout: CsvLayout): TotalsCheck | undefined {
    if (this.#options.skipFooter === 0 || PART_FILE.test(window.file.name)) return undefined;
    return new TotalsCheck(window, layout, this.#columns.readingsOf(layout));
  }

  async #readLayout(window: TextWindow, arena: Arena): Promise<CsvLayout | undefined> {
    // A part file has no title and no totals, and an empty row there is a row of nulls.
    const { skipEmptyRows = false, skipRows = 0 } = this.#options;
    const options = PART_FILE.test(window.file.name) ? { ...this.#options, skipEmptyRows, skipRows } : this.#options;
    this.#previous = await readLayout(window, arena, options, this.#names, this.#previous);
    return this.#previous;
  }

  async #skipHeader(window: TextWindow, arena: Arena): Promise<CsvLayout | undefined> {
    if (!this.#layouts.has(window.file.index)) return this.#readLayout(window, arena);
    const layout = this.#layouts.get(window.file.index);
    if (layout) await window.skipTo(layout.start);
    return layout;
  }

  #nulls(arena: Arena): Column {
    return columnOfScalars(arena, STRING, this.#options.nullValues ?? []);
  }

  #describeFailure(text: string, { name, type }: Field, { dayFirst, isUnsampled }: TextReading): string {
    if (isUnsampled) return describeUnsampled(text, name);
    const isDeclared = this.#columns.isDeclared(name);
    const isTemporal = type.kind === 'date' || type.kind === 'timestamp';
    const remedies = [`declare ${isDeclared ? 'another' : "the column's"} type in schema`];
    if (!/\d/.test(text)) remedies.unshift('list it in nullValues');
    else if (isTemporal && /^\s*\d\d?\D/.test(text))
      remedies.unshift(dayFirst === undefined ? 'pass dayFirst' : 'check dayFirst');
    else if (!isTemporal && /\d[,\s']\d/.test(text)) remedies.unshift('pass decimal or thousands');
    const origin = isDeclared ? 'as declared' : 'as inferred from the first rows';
    const problem = `${describeValue(text)} does not fit column ${quote(name)}, which is ${typeName(type)} ${origin}`;
    return `${problem}. To read it, ${remedies.join(', or ')}.`;
  }
}

/**
 * The rows of a file from the window on, checked for their shape and encoding. A split may have only lines that were
 * passed over. The arena is reset before each.
 */
async function* splitRows(
  window: TextWindow,
  layout: CsvLayout,
  arena: Arena,
  limits: BatchLimits,
): AsyncGenerator<CsvRows> {
  while (true) {
    arena.reset();
    const split = CsvRows.of(arena, window, layout.dialect, limits);
    window.checkText(split.end);
    const ragged = split.findRagged(layout.shape);
    if (ragged !== undefined) throw raggedError(window, split, ragged, layout);
    if (split.end > 0) yield split;
    const { fault } = split;
    if (fault) throw fault;
    window.consume(split.end);
    if (split.stop === SplitStop.Starved && !(await window.advance())) return;
  }
}

/** They have an arena of their own, since the split that follows them is in `arena`. */
function* nullBatches(arena: Arena, fields: Schema, rows: number, limits: BatchLimits, at: string): Generator<Batch> {
  const required = fields.find(({ nullable }) => !nullable);
  if (required) throw nullError(at, required);
  using scratch = new Arena(arena.account);
  const most = Math.min(limits.rows, Math.ceil(limits.bytes / WIDEST_NULL));
  for (let left = rows; left > 0; left -= most) {
    const length = Math.min(left, most);
    yield { length, columns: fields.map(({ type }) => nullColumn(scratch, type, length)) };
    scratch.reset();
  }
}

function nullError(place: string, { name }: Field): SpillwayError {
  return schemaMismatch(`${place}: column ${quote(name)} has no value, but is declared not null.`);
}

function raggedError(window: TextWindow, split: CsvRows, row: number, layout: CsvLayout): SpillwayError {
  const { names, shape, line } = layout;
  const cells = split.cellsOf(row);
  const stray = cells.findIndex(({ text }, place) => text !== '' && names[place] === undefined);
  const counts = `the row has ${cells.length} ${cells.length === 1 ? 'field' : 'fields'} where line ${line} has ${shape.width}`;
  const hasGap = stray >= 0 && stray < shape.width;
  const problem = hasGap ? `field ${stray + 1} has text, but line ${line} gives it no name` : counts;
  const remedy =
    stray < 0
      ? `To ${cells.length < shape.least ? 'fill short rows with nulls' : 'allow empty extra fields'}, pass ragged: 'pad'.`
      : "Look for a delimiter that lacks its quotes, or pass ragged: 'truncate' to drop extra fields.";
  const headerAdvice = `If line ${line} is not the header, pass skipRows; if this one is a footer, skipFooter.`;
  return window.error('CORRUPT_DATA', split.offsetOf(row), `${problem}. ${remedy} ${headerAdvice}`);
}

function originsOf(window: TextWindow, split: CsvRows): SampleRow[] {
  const offsets = Array.from({ length: split.count }, (_, row) => split.offsetOf(row));
  return window.linesAt(offsets).map((line) => ({ file: window.file.name, line }));
}
