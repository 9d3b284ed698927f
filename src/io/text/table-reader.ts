import type { Context } from '../../compute/context.js';
import { type ErrorCode, quote, SpillwayError } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import { Counters } from '../../memory/counters.js';
import { formatSize, KIB } from '../../memory/sizes.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { NULL, namesOf, type Schema } from '../../types/data-type.js';
import type { ByteFile, ByteSource } from '../fetch/byte-source.js';
import { leavingOut } from '../fetch/not-text/leaving-out.js';
import { numbersBelow } from '../store/file-list.js';
import { RowSample } from '../table/estimate.js';
import type { TableFormat, TableReader } from '../table/format.js';
import type { TableOptions } from '../table/listing.js';
import type { Table } from '../table/table.js';
import { type ExpectedColumns, expectedColumns, type FileReading, TableSchema } from '../table/table-schema.js';
import { type ChunkData, chunkBytes, TextChunk } from './chunk.js';
import { LARGEST_SAMPLE, type TextSettings } from './options.js';
import type { Decode, MakeDecoder, TextParser } from './parser.js';
import type { ChunkNotice, FileChunk, TextTask } from './read-chunks.js';
import { rejecting } from './rejections.js';
import { decodeInOrder } from './valid-rows.js';
import { TextWindow } from './window.js';

/** One format of text. */
export interface TextSyntax<Options> {
  /** Its key in `CHUNK_DECODERS`. */
  readonly name: string;
  parser(options: Options, expected: ExpectedColumns): TextParser;
  readonly decoder: MakeDecoder;
  /** What a file is instead, with advice, if its name and its first characters show that it has another syntax. */
  otherSyntaxOf?(name: string, start: string): string | undefined;
}

/** The calling thread's side of a scan of text. */
export interface TextScan {
  readonly format: string;
  readonly task: TextTask;
  /** The size of the files to be read, once the first chunk has been cut. For a stream it is 0. */
  readonly storedBytes: number;
  /** Whether the files are local, so that the next chunk is never long in coming. */
  readonly isLocal: boolean;
  /** It is called once. The signal ends a wait for bytes. */
  chunks(signal: AbortSignal): AsyncIterable<FileChunk>;
  receive(notice: ChunkNotice): Promise<void> | void;
}

/** An object up to this size arrives whole with the news that it exists. */
const SMALL_OBJECT = 64 * KIB;
/** The sample is taken in the same steps under any budget, so that the schema never depends on that. */
const SAMPLING = { step: 64 * KIB, limits: { rows: 4096, bytes: 64 * KIB } };
/** A stream that takes longer than this over one step is live, and its rows must not wait for a whole sample. */
const SAMPLE_PATIENCE_MS = 1000;
/** How long rows that trickle in wait for others. */
const FLUSH_MS = 20;
const SYNTAX_BYTES = 256;
/** These say nothing of the files, so they must not decide which of them are sampled. */
const PASSING_FAULTS: readonly ErrorCode[] = ['IO', 'OBJECT_CHANGED', 'OUT_OF_MEMORY'];

/** The format whose files are text of some syntax. */
export function textFormat<Options extends TableOptions & TextSettings>(
  syntax: TextSyntax<Options>,
): TableFormat<Options, TextReader> {
  return {
    samplesData: true,
    tailLength: () => SMALL_OBJECT,
    async open(table, options) {
      const { files, candidates, listing, context } = table;
      const { named, others } = context.demand;
      const expected = expectedColumns(table);
      const bytes = table.bytesOf(table.schemaFiles);
      const sampled = (from: AsyncIterable<ByteFile>): Promise<TextReader> =>
        new TextReader(table, bytes, options, syntax, syntax.parser(options, expected)).open(from, expected);
      const known = new Set([...namesOf(expected.declared), ...listing.paths.constants.keys()]);
      const infersTypes = others || [...named].some((name) => !known.has(name));
      // A filter must not change a column's type, so the sample is the one that a scan without it would take. Only if
      // that scan would fail do the files that the filter leaves speak for themselves.
      if (infersTypes && !listing.basis && (candidates.length < files.length || listing.skipped.length > 0)) {
        try {
          const reader = await sampled(firstFilesOf(table));
          if (await reader.suitsCandidates()) return reader;
        } catch (error) {
          if (!(error instanceof SpillwayError) || PASSING_FAULTS.includes(error.code)) throw error;
        }
      }
      return sampled(bytes.peek());
    },
  };
}

/** The files of the whole table, those that are ruled out too. */
async function* firstFilesOf(table: Table): AsyncGenerator<ByteFile> {
  const bytes = table.bytesOf(numbersBelow(table.files.length));
  try {
    for await (const file of bytes.read()) {
      table.dependOnFilesBefore(file.index);
      yield file;
    }
    table.dependOnFilesBefore(table.files.length);
  } finally {
    await bytes.close();
  }
}

/** Reads files of text, whose columns it infers from the first rows. */
export class TextReader implements TableReader {
  readonly table: Table;
  schema: Schema = [];
  sample: RowSample | undefined;
  readonly basis = { files: [] as number[] };
  readonly #settings: TextSettings;
  readonly #syntax: TextSyntax<never>;
  readonly #parser: TextParser;
  #storedNames: ReadonlySet<string> = new Set();
  #bytes: ByteSource;
  #reading!: (fields: Schema, file: number) => FileReading;

  constructor(table: Table, bytes: ByteSource, settings: TextSettings, syntax: TextSyntax<never>, parser: TextParser) {
    this.table = table;
    this.#bytes = bytes;
    this.#settings = settings;
    this.#syntax = syntax;
    this.#parser = parser;
  }

  get fraction(): number | undefined {
    return this.#bytes.fraction;
  }

  async open(files: AsyncIterable<ByteFile>, { declared }: ExpectedColumns): Promise<this> {
    const { scan, demand } = this.table.context;
    using arena = new Arena(scan.account);
    const sizes = new RowSample();
    const sampling = {
      arena,
      sizes,
      rowsOf: <Details, Rows>(chunk: ChunkData<Details>, decode: Decode<Details, Rows>) =>
        this.#rowsOf(arena, chunk, decode),
    };
    const isAtEnd = await this.#visitStart(files, sizes, (window) => {
      this.basis.files.push(window.file.index);
      return this.#parser.sample(window, sampling);
    });
    if (isAtEnd || !this.table.listing.stream) this.sample = sizes;
    // If no file has a row, nothing shows a type, and any step must give an empty result.
    const found = this.#parser.settle(arena);
    const typed = namesOf(sizes.rows > 0 ? found : declared);
    const stored = found.map((field) => (typed.has(field.name) ? field : { ...field, type: NULL }));
    const [schema, names] = [new TableSchema(this.table, stored), namesOf(stored)];
    this.schema = sizes.rows > 0 || stored.length > 0 ? schema.fields : assumeColumns(schema.fields, demand);
    this.#storedNames = names;
    this.#reading = (fields, file) => schema.reading(fields, file, (name) => names.has(name) || undefined);
    return this;
  }

  /** Whether the schema has the columns that are named. It throws if the first rows to be read do not fit it. */
  async suitsCandidates(): Promise<boolean> {
    const { scan, demand } = this.table.context;
    const names = namesOf(this.schema);
    if ([...demand.named].some((name) => !names.has(name))) return false;
    if (this.table.candidates.length === 0) return true;
    const fields = this.schema.filter(({ name }) => demand.others || demand.named.has(name));
    using arena = new Arena(scan.account);
    using cutting = new Arena(scan.account);
    const { allocator } = scan.account;
    const address = Counters.allocate(allocator); // These rows are read again, and count in the stats then.
    const counters = new Counters(allocator, address);
    const sizes = new RowSample();
    try {
      await this.#visitStart(this.#bytes.peek(), sizes, async (window) => {
        const { stored } = this.#reading(fields, window.file.index);
        const decode = this.#syntax.decoder(this.#parser.plan(stored) as never, stored, { ...scan, counters });
        for await (const chunk of this.#parser.cut(window, stored, cutting))
          for (const { batch } of this.#rowsOf(arena, chunk as ChunkData<never>, decode)) sizes.rows += batch.length;
      });
      return true;
    } finally {
      allocator.release(address);
    }
  }

  /** Reads some fields of the files that may have rows that pass the filters. It is called once. */
  scan(context: Context, fields: Schema, filters: readonly BoundExpression[]): TextScan {
    const reader = this;
    const plan = this.#parser.plan(fields.filter(({ name }) => this.#storedNames.has(name)));
    const reject = rejecting(this.#settings, context.counters);
    let storedBytes = 0;
    return {
      format: this.#syntax.name,
      task: { fields, plan, skipsInvalid: this.#settings.onInvalid !== 'fail' },
      get storedBytes() {
        return storedBytes;
      },
      isLocal: this.table.files.at(0)?.local !== undefined,
      async *chunks(signal) {
        const files = await reader.table.filesFor(filters);
        storedBytes = await reader.table.sizeOf(files);
        if (files.length > 0) yield* reader.#cut(context, fields, files, signal);
      },
      receive: (notice) => ('rejection' in notice ? reject(notice.rejection) : this.#parser.check!(notice.summary)),
    };
  }

  async *#cut(
    context: Context,
    fields: Schema,
    files: readonly number[],
    signal: AbortSignal,
  ): AsyncGenerator<FileChunk> {
    const { table } = this;
    // What was sampled is kept to be read again, which serves only if the same files are read.
    if (files.length < table.candidates.length || table.listing.basis) {
      await this.#bytes.close();
      this.#bytes = table.bytesOf(files);
    }
    const { account, limits } = context;
    const { stream } = table.listing;
    const options = { ...this.#settings, step: chunkBytes(limits), patienceMs: stream && FLUSH_MS, signal };
    using arena = new Arena(account);
    for await (const file of this.#bytes.read()) {
      if (!stream) table.context.counters.filesRead++;
      const { stored, constants } = this.#reading(fields, file.index);
      using window = new TextWindow(account, file, options);
      await this.#open(window);
      for await (const chunk of this.#parser.cut(window, stored, arena)) yield { ...chunk, constants };
    }
  }

  async #open(window: TextWindow): Promise<void> {
    await window.open();
    const other = this.#syntax.otherSyntaxOf?.(window.name, window.bytes.toString('latin1', 0, SYNTAX_BYTES));
    if (other === undefined) return;
    const { files } = this.table;
    const message = `${quote(window.name)} is ${other} ${leavingOut(files.at(window.file.index)!, files)}`;
    throw new SpillwayError('CORRUPT_DATA', message.trimEnd());
  }

  /** The rows of a chunk of the sample. Invalid ones are reported only once they are read for the result. */
  *#rowsOf<Details, Rows>(arena: Arena, data: ChunkData<Details>, decode: Decode<Details, Rows>): Generator<Rows> {
    using chunk = new TextChunk(arena.account.allocator, data);
    for (const step of decodeInOrder(arena, chunk, SAMPLING.limits, decode)) {
      if ('rows' in step) yield step.rows;
      else if (this.#settings.onInvalid === 'fail' || step.isFatal) throw step.error;
    }
  }

  /**
   * Visits windows over as much of the files as a sample takes, and tells whether it stopped at the end of a file.
   * `visit` counts the rows in `sizes`.
   */
  async #visitStart(
    files: AsyncIterable<ByteFile>,
    sizes: RowSample,
    visit: (window: TextWindow) => Promise<void>,
  ): Promise<boolean> {
    const { account, pause } = this.table.context.scan;
    let earlierBytes = 0;
    const hasEnough = (window: TextWindow): boolean => {
      const bytes = earlierBytes + window.position;
      if (sizes.rows > 0) return window.isQuiet || bytes >= this.#settings.sampleSize;
      if (bytes <= LARGEST_SAMPLE) return false;
      throw window.error('LIMIT_EXCEEDED', 0, `there is no row in the first ${formatSize(LARGEST_SAMPLE)}.`);
    };
    const patienceMs = this.table.listing.stream && SAMPLE_PATIENCE_MS;
    for await (const file of files) {
      using window = new TextWindow(account, file, { ...this.#settings, step: SAMPLING.step, patienceMs, hasEnough });
      await this.#open(window);
      await visit(window);
      sizes.bytes += window.isLast ? this.table.files.at(file.index)!.size : window.storedPosition;
      if (!window.isLast) return false;
      if (hasEnough(window)) break;
      earlierBytes += window.position;
      await pause();
    }
    return true;
  }
}
