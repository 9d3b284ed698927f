import { Arena } from '../../memory/arena.js';
import type { Schema } from '../../types/data-type.js';
import type { TableOptions } from '../table/listing.js';
import type { ExpectedColumns } from '../table/table-schema.js';
import type { ChunkData, TextChunk } from '../text/chunk.js';
import type { TextSettings } from '../text/options.js';
import type { Decode, Sampling, TextParser } from '../text/parser.js';
import { textFormat } from '../text/table-reader.js';
import type { TextWindow } from '../text/window.js';
import { PART_FILE } from '../write/file-set.js';
import { type CsvFileDetails, checkedRows } from './checked-rows.js';
import { CsvColumns, type SampleRow } from './columns.js';
import { cutCsv } from './cutter.js';
import { type CsvDetails, type CsvPlan, csvDecoder, nullWordsOf } from './decoder.js';
import { type CsvLayout, readLayout } from './layout.js';
import type { CsvReadOptions } from './read-options.js';
import { CsvRows } from './split.js';
import { TotalsCheck } from './totals.js';
import { type RowsSummary, summarize, totalsWatch } from './totals-summary.js';

export const CSV_FORMAT = textFormat<TableOptions & TextSettings & CsvReadOptions>({
  name: 'csv',
  parser: (options, expected) => new CsvParser(options, expected),
  decoder: csvDecoder,
  otherSyntaxOf: (name, start) =>
    /\.(?:nd)?jsonl?(?:\.\w+)?$/i.test(name) && /^\s*(?:\[\s*)?\{\s*"/.test(start)
      ? 'JSON, not CSV. Use scanNdjson for it.'
      : undefined,
});

/** Finds the columns of one table's CSV files, and cuts the files into chunks. */
class CsvParser implements TextParser<CsvPlan, CsvDetails, RowsSummary> {
  readonly #options: CsvReadOptions;
  readonly #columns: CsvColumns;
  /** The declared columns that every file should have. */
  readonly #names: readonly string[];
  /** The sampled files' layouts. A stream may show more or less of itself the second time, so it is judged once. */
  readonly #layouts = new Map<number, CsvLayout | undefined>();
  /** For the files that have been cut and whose last rows are still to be decoded. */
  readonly #totals = new Map<number, TotalsCheck>();
  #previous: CsvLayout | undefined;

  constructor(options: CsvReadOptions, expectations: ExpectedColumns) {
    this.#options = options;
    this.#columns = new CsvColumns(options, expectations);
    const { declared, optional } = expectations;
    this.#names = declared.map(({ name }) => name).filter((name) => options.header === false || !optional.has(name));
  }

  async sample(window: TextWindow, { arena, sizes, rowsOf }: Sampling): Promise<void> {
    const layout = await this.#readLayout(window, arena);
    this.#layouts.set(window.file.index, layout);
    if (!layout) return;
    const samples = this.#columns.add(window.name, layout);
    const places = this.#columns.match(layout);
    const [details, totals] = this.#detailsOf(window, layout);
    using scratch = new Arena(arena.account);
    using cutting = new Arena(arena.account);
    const sampleRows: Decode<CsvFileDetails, number> = (arena, chunk, range) => {
      const split = checkedRows(arena, chunk, range);
      if (!(split instanceof CsvRows)) return split;
      totals?.add(summarize(chunk, split, range));
      const placeOf = originsOf(chunk, split);
      const nulls = nullWordsOf(arena, this.#options.nullValues);
      for (const [name, place] of split.count > 0 ? places : []) {
        sizes.addText(name, split.bytesAt(place));
        samples.get(place)?.addColumn(scratch, split.column(scratch, place, false, nulls), placeOf);
        scratch.reset();
      }
      return { rows: split.count, end: split.end };
    };
    for await (const chunk of cutCsv(window, cutting, details, this.#options.onInvalid !== 'fail'))
      for (const count of rowsOf(chunk, sampleRows)) sizes.rows += count;
    if (totals && window.isLast) this.#columns.addSuspects(layout, totals.suspects);
  }

  settle(arena: Arena): Schema {
    return this.#columns.settle(arena);
  }

  plan(fields: Schema): CsvPlan {
    const { nullValues = [], unescapeFormulas = true } = this.#options;
    const howOf = (name: string) => ({
      reading: this.#columns.likelyReadingOf(name),
      isDeclared: this.#columns.isDeclared(name),
    });
    return {
      columns: new Map(fields.map(({ name }) => [name, howOf(name)])),
      nullValues,
      unescapesFormulas: unescapeFormulas,
    };
  }

  async *cut(window: TextWindow, fields: Schema, arena: Arena): AsyncGenerator<ChunkData<CsvDetails>> {
    for (const { name } of fields) this.#columns.readingOf(name);
    const layout = await this.#skipHeader(window, arena);
    if (!layout) return;
    const places = this.#columns.placesOf(fields, window.name, layout).map((place) => place ?? -1);
    const [details, totals] = this.#detailsOf(window, layout);
    if (totals) this.#totals.set(window.file.index, totals);
    yield* cutCsv(window, arena, { ...details, places }, this.#options.onInvalid !== 'fail');
  }

  check(summary: RowsSummary): void {
    const totals = this.#totals.get(summary.file)!;
    totals.add(summary);
    if (!summary.isLast) return;
    this.#totals.delete(summary.file);
    totals.check();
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

  /** What the chunks of a file say of it. Unless it cannot end in totals, it has a check for them too. */
  #detailsOf({ name, file }: TextWindow, layout: CsvLayout): [CsvFileDetails, TotalsCheck | undefined] {
    const { dialect, shape, line } = layout;
    const isWatched = this.#options.skipFooter !== 0 && !PART_FILE.test(name);
    const totals = isWatched ? totalsWatch(file.index, layout, this.#columns.readingsOf(layout)) : undefined;
    const details = { dialect, shape, line, names: layout.names.map((name) => name ?? ''), totals };
    return [details, totals && new TotalsCheck(details, totals)];
  }
}

function originsOf(chunk: TextChunk, split: CsvRows): (row: number) => SampleRow {
  const [file, lines] = [chunk.name, new Uint32Array(split.count)];
  for (let row = 0; row < split.count; row++) lines[row] = chunk.lineAt(split.offsetOf(row));
  return (row) => ({ file, line: lines[row]! });
}
