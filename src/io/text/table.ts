import type { Batch, Batches, Column } from '../../compute/column.js';
import type { Context } from '../../compute/context.js';
import { repeatScalar } from '../../compute/expression/operand.js';
import type { BatchLimits } from '../../compute/split.js';
import { quote, SpillwayError } from '../../errors.js';
import { Arena } from '../../memory/arena.js';
import { formatSize, KIB } from '../../memory/sizes.js';
import type { Scalar } from '../../plan/bound.js';
import type { Demand } from '../../plan/demand.js';
import { type Field, namesOf, type Schema } from '../../plan/types.js';
import type { ByteSource } from '../bytes/byte-source.js';
import { bindToConstants, pruneFiles } from '../file-pruning.js';
import { findPartitionKeys } from '../hive.js';
import { findField, PathColumns } from '../path-columns.js';
import { LARGEST_SAMPLE, type TextSettings } from './options.js';
import { TextWindow } from './window.js';

/** What a run expects of its files' columns. */
export interface Expectations {
  /** The columns whose types the caller gave, or the folders did. */
  readonly declared: Schema;
  /** Those of them that come from folders, and so need not be in the files. */
  readonly optional: ReadonlySet<string>;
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
  read(window: TextWindow, fields: Schema, arena: Arena, limits: BatchLimits): Batches;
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

/** Files of text as one table, for one run. */
export class TextTable {
  schema: Schema = [];
  readonly #bytes: ByteSource;
  readonly #settings: TextSettings;
  readonly #paths: PathColumns;
  readonly #reader: TextReader;
  /** The columns that the files themselves have. */
  #stored: ReadonlySet<string> = new Set();
  /** Whether the filters have ruled out every file. One is then sampled all the same, for its columns. */
  #isEmpty = false;

  static async open(
    bytes: ByteSource,
    settings: TextSettings,
    makeReader: (expectations: Expectations) => TextReader,
    context: Context,
    demand: Demand,
  ): Promise<TextTable> {
    const table = new TextTable(bytes, settings, makeReader, demand);
    if (bytes.stored.length > 0) {
      const { constants } = table.#paths;
      const filters = bindToConstants(demand.filters, constants);
      const kept = pruneFiles(context.account, [...bytes.stored.keys()], constants, filters);
      table.#isEmpty = kept.length === 0;
      bytes.keepOnly(table.#isEmpty ? [bytes.stored.length - 1] : kept);
    }
    await table.#findSchema(context);
    return table;
  }

  private constructor(
    bytes: ByteSource,
    settings: TextSettings,
    makeReader: (expectations: Expectations) => TextReader,
    demand: Demand,
  ) {
    const { schema, fileColumn } = settings;
    this.#bytes = bytes;
    this.#settings = settings;
    this.#paths = new PathColumns(bytes.stored, {
      schema: undefined,
      partitions: typedKeys(bytes, settings),
      fileColumn,
    });
    const { keys, constants } = this.#paths;
    const inFolders = keys.filter(({ name }) => constants.has(name) && !findField(schema, name));
    const declared = [...schema.filter(({ name }) => name !== fileColumn), ...inFolders];
    const optional = namesOf(declared.filter(({ name }) => findField(keys, name)));
    this.#reader = makeReader({ declared, optional, wantsAll: demand.others });
  }

  async *read(context: Context, fields: Schema): Batches {
    if (this.#isEmpty) return;
    const { account, limits } = context;
    const arena = new Arena(account);
    const step = Math.ceil(Math.min(limits.bytes / 2, LARGEST_STEP));
    const options = { ...this.#settings, step, patienceMs: this.#bytes.stored.length > 0 ? undefined : FLUSH_MS };
    for await (const file of this.#bytes.read()) {
      const constants = fields.map((field) => this.#constantOf(field, file.index));
      const stored = fields.filter((_, index) => constants[index] === undefined);
      const window = new TextWindow(account, file, options);
      try {
        await window.open();
        for await (const batch of this.#reader.read(window, stored, arena, limits)) {
          yield withConstants(arena, batch, fields, constants);
          await context.pause();
        }
      } finally {
        window.free();
        arena.clear();
      }
    }
  }

  async #findSchema({ account, pause }: Context): Promise<void> {
    const arena = new Arena(account);
    let [files, earlierBytes, hasRows] = [0, 0, false];
    const hasEnough = (window: TextWindow): boolean => {
      const bytes = earlierBytes + window.position;
      if (hasRows || bytes <= LARGEST_SAMPLE) return hasRows && (window.isQuiet || bytes >= this.#settings.sampleSize);
      throw window.error('LIMIT_EXCEEDED', 0, `there is no row in the first ${formatSize(LARGEST_SAMPLE)}.`);
    };
    const patienceMs = this.#bytes.stored.length > 0 ? undefined : SAMPLE_PATIENCE_MS;
    try {
      for await (const file of this.#bytes.peek()) {
        const window = new TextWindow(account, file, { ...this.#settings, step: SAMPLING.step, patienceMs, hasEnough });
        try {
          await window.open();
          await this.#reader.sample(window, arena, SAMPLING.limits, () => {
            hasRows = true;
          });
        } finally {
          window.free();
        }
        if (!window.isLast || hasEnough(window) || (++files >= MAX_SAMPLED_FILES && hasRows)) break;
        earlierBytes += window.position;
        await pause();
      }
      this.#combine(this.#reader.settle(arena));
    } finally {
      arena.clear();
    }
  }

  /** The files' columns, and then those that only their paths give. */
  #combine(stored: Schema): void {
    const { keys, constants } = this.#paths;
    const { schema, fileColumn } = this.#settings;
    this.#stored = namesOf(stored);
    if (fileColumn !== undefined && this.#stored.has(fileColumn)) {
      const message = `The files have a column ${quote(fileColumn)} of their own. Choose another name for fileColumn.`;
      throw new SpillwayError('SCHEMA_MISMATCH', message);
    }
    const added = fileColumn === undefined ? [] : [constants.get(fileColumn)!.field];
    const unstored = keys.filter(({ name }) => !findField(stored, name));
    this.schema = [...stored, ...unstored.map((key) => findField(schema, key.name) ?? key), ...added];
  }

  /** A column's value in all of a file's rows, or undefined if it is to be read from the file. */
  #constantOf(field: Field, file: number): Scalar | undefined {
    const value = this.#paths.constants.get(field.name)?.values[file];
    if (value !== undefined || this.#stored.has(field.name)) return value;
    const fallback = this.#paths.fallbackOf(field) ?? null;
    if (fallback !== null || field.nullable) return fallback;
    const path = quote(this.#bytes.stored[file]!.name);
    throw new SpillwayError(
      'SCHEMA_MISMATCH',
      `${path} has no value for ${quote(field.name)}, which is declared not null.`,
    );
  }
}

/** The keys that have a type in either option. One that all paths share may also be a column, which then comes first. */
function typedKeys({ stored }: ByteSource, { schema, partitions }: TextSettings): Schema | false {
  if (stored.length === 0 || !partitions) return false;
  const inSchema = findPartitionKeys(stored, []).flatMap(({ name, shared }) =>
    shared || findField(partitions, name) ? [] : (findField(schema, name) ?? []),
  );
  return [...partitions, ...inSchema];
}

function withConstants(arena: Arena, batch: Batch, fields: Schema, constants: readonly (Scalar | undefined)[]): Batch {
  const { length } = batch;
  let next = 0;
  const columns = constants.map(
    (value, index): Column =>
      value === undefined ? batch.columns[next++]! : repeatScalar(arena, fields[index]!.type, value, length),
  );
  return { length, columns };
}
