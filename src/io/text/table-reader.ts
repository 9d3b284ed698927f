import type { BatchLimits } from '../../compute/column/batch-limits.js';
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { type ErrorCode, SpillwayError } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import { Counters } from '../../memory/counters.js';
import { formatSize, KIB } from '../../memory/sizes.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { NULL, namesOf, type Schema } from '../../types/data-type.js';
import type { ByteFile, ByteSource } from '../fetch/byte-source.js';
import { TableColumns } from '../table/table-columns.js';
import { LARGEST_SAMPLE, type TextSettings } from './options.js';
import { TextWindow } from './window.js';

/** What a run expects of its files' columns. */
export interface ExpectedColumns extends Pick<TableColumns, 'declared' | 'optional'> {
  /** Whether a column that turns up after the sample would be missed in the result. */
  readonly wantsAll: boolean;
}

/** What one format of text does, for one run. */
export interface TextReader {
  /** Takes note of a file's rows for as long as the window gives any, and calls `onRows` once it has seen some. */
  sample(window: TextWindow, arena: Arena, limits: BatchLimits, onRows: () => void): Promise<void>;
  /** Ends the sampling. The result has every declared column that is not optional. */
  settle(arena: Arena): Schema;
  /** Some columns of a file. The arena is reset before each batch. */
  read(window: TextWindow, fields: Schema, arena: Arena, limits: BatchLimits, counters: Counters): Batches;
}

/** The sample is taken in the same steps under any budget, so that the schema never depends on that. */
const SAMPLING = { step: 64 * KIB, limits: { rows: 4096, bytes: 64 * KIB } };
/** Each small file may cost a round trip before the first row. */
const MAX_SAMPLED_FILES = 64;
/** A stream that takes longer than this over one step is live, and its rows must not wait for a whole sample. */
const SAMPLE_PATIENCE_MS = 1000;
/** How long rows that trickle in wait for others. */
const FLUSH_MS = 20;
/** Text and the columns made of it should stay in the processor's cache together. */
const LARGEST_STEP = 256 * KIB;
/** These say nothing of the files, so they must not decide which of them are sampled. */
const PASSING_FAULTS: readonly ErrorCode[] = ['IO', 'OBJECT_CHANGED', 'OUT_OF_MEMORY'];

/** Files of text as one table, for one run. */
export class TextTable {
  schema: Schema = [];
  readonly #bytes: ByteSource;
  readonly #settings: TextSettings;
  readonly #columns: TableColumns;
  readonly #reader: TextReader;
  /** Whether the filters have ruled out every file. */
  readonly #isEmpty: boolean;

  static async open(
    bytes: ByteSource,
    settings: TextSettings,
    makeReader: (expectations: ExpectedColumns) => TextReader,
    context: Context,
    demand: Demand,
  ): Promise<TextTable> {
    const columns = await TableColumns.of(bytes.stored, settings);
    const { files, isEmpty } = await columns.choose(context.account, demand);
    bytes.keepOnly(files);
    async function sampled(from: AsyncIterable<ByteFile>): Promise<TextTable> {
      const reader = makeReader({ declared: columns.declared, optional: columns.optional, wantsAll: demand.others });
      const table = new TextTable(bytes, settings, columns, reader, isEmpty);
      await table.#findSchema(from, context, demand);
      return table;
    }
    // A filter must not change a column's type, so the sample is the one that a scan without it would take. Only if
    // that scan would fail do the files that the filter leaves speak for themselves.
    if (files.length < bytes.stored.length && columns.needsInference(demand)) {
      try {
        const table = await sampled(bytes.peekAll());
        if (await table.#readsChosenFiles(context, demand)) return table;
      } catch (error) {
        if (!(error instanceof SpillwayError) || PASSING_FAULTS.includes(error.code)) throw error;
      }
    }
    return sampled(bytes.peek());
  }

  private constructor(
    bytes: ByteSource,
    settings: TextSettings,
    columns: TableColumns,
    reader: TextReader,
    isEmpty: boolean,
  ) {
    this.#bytes = bytes;
    this.#settings = settings;
    this.#columns = columns;
    this.#reader = reader;
    this.#isEmpty = isEmpty;
  }

  async *read(context: Context, fields: Schema): Batches {
    if (this.#isEmpty) return;
    const { account, limits } = context;
    const arena = new Arena(account);
    const step = Math.ceil(Math.min(limits.bytes / 2, LARGEST_STEP));
    const options = { ...this.#settings, step, patienceMs: this.#bytes.stored.length > 0 ? undefined : FLUSH_MS };
    for await (const file of this.#bytes.read()) {
      const { stored, complete } = this.#columns.reading(fields, file.index);
      const window = new TextWindow(account, file, options);
      try {
        await window.open();
        for await (const batch of this.#reader.read(window, stored, arena, limits, context.counters)) {
          yield complete(arena, batch);
          await context.pause();
        }
      } finally {
        window.free();
        arena.clear();
      }
    }
  }

  async #findSchema(files: AsyncIterable<ByteFile>, context: Context, demand: Demand): Promise<void> {
    const arena = new Arena(context.account);
    try {
      const hasRows = await this.#visitStart(files, context, (window, onRows) =>
        this.#reader.sample(window, arena, SAMPLING.limits, onRows),
      );
      const stored = this.#reader.settle(arena);
      if (hasRows) {
        this.schema = this.#columns.combine(stored);
        return;
      }
      // No file has a row, so nothing shows a type, and any step must give an empty result.
      const declared = namesOf(this.#columns.declared);
      const known = this.#columns.combine(
        stored.map((field) => (declared.has(field.name) ? field : { ...field, type: NULL })),
      );
      this.schema = stored.length > 0 ? known : assumeColumns(known, demand);
    } finally {
      arena.clear();
    }
  }

  /** Whether the schema has the columns that are named. It throws if the first rows to be read do not fit it. */
  async #readsChosenFiles(context: Context, { named, others }: Demand): Promise<boolean> {
    const names = namesOf(this.schema);
    if ([...named].some((name) => !names.has(name))) return false;
    if (this.#isEmpty) return true;
    const fields = this.schema.filter(({ name }) => others || named.has(name));
    const arena = new Arena(context.account);
    const { allocator } = context.account;
    const address = Counters.allocate(allocator); // These rows are read again, and count in the stats then.
    const counters = new Counters(allocator, address);
    try {
      await this.#visitStart(this.#bytes.peek(), context, async (window, onRows) => {
        const { stored } = this.#columns.reading(fields, window.file.index);
        for await (const _ of this.#reader.read(window, stored, arena, SAMPLING.limits, counters)) onRows();
      });
      return true;
    } finally {
      allocator.release(address);
      arena.clear();
    }
  }

  /** Visits windows over as much of the files as a sample takes, and tells whether any had rows. */
  async #visitStart(
    files: AsyncIterable<ByteFile>,
    { account, pause }: Context,
    visit: (window: TextWindow, onRows: () => void) => Promise<void>,
  ): Promise<boolean> {
    let [count, earlierBytes, hasRows] = [0, 0, false];
    const hasEnough = (window: TextWindow): boolean => {
      const bytes = earlierBytes + window.position;
      if (hasRows || bytes <= LARGEST_SAMPLE) return hasRows && (window.isQuiet || bytes >= this.#settings.sampleSize);
      throw window.error('LIMIT_EXCEEDED', 0, `there is no row in the first ${formatSize(LARGEST_SAMPLE)}.`);
    };
    const patienceMs = this.#bytes.stored.length > 0 ? undefined : SAMPLE_PATIENCE_MS;
    for await (const file of files) {
      const window = new TextWindow(account, file, { ...this.#settings, step: SAMPLING.step, patienceMs, hasEnough });
      try {
        await window.open();
        await visit(window, () => {
          hasRows = true;
        });
      } finally {
        window.free();
      }
      if (!window.isLast || hasEnough(window) || (++count >= MAX_SAMPLED_FILES && hasRows)) break;
      earlierBytes += window.position;
      await pause();
    }
    return hasRows;
  }
}
