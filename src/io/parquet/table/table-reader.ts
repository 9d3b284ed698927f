import { schemaMismatch } from '../../../errors/messages.js';
import { locate, quote } from '../../../errors/spillway-error.js';
import { MIB } from '../../../memory/sizes.js';
import { type Field, findField, namesOf, type Schema } from '../../../types/data-type.js';
import type { TableFormat, TableReader } from '../../table/format.js';
import type { TableOptions } from '../../table/listing.js';
import type { SchemaBasis } from '../../table/pinned.js';
import type { Table } from '../../table/table.js';
import { inFile, readsColumn, TableSchema } from '../../table/table-schema.js';
import { absentOrigin, leavesOf, type Matching, type Origin, originOf } from '../decode/origins.js';
import type { Decryption } from '../encryption/options.js';
import { FOOTER_GUESS, type OpenFile } from '../metadata/footer.js';
import { Footers } from '../metadata/footers.js';
import { calendarSettler } from '../metadata/legacy-leaves.js';
import type { FileColumn, FileNode, FileSchema } from '../metadata/schema.js';
import { isAllNull } from './all-null.js';
import { inferColumns } from './inferred-columns.js';
import { StatisticsSampler } from './statistics-sampler.js';

/** A tail waits outside the budget until it is read. */
const MOST_TAIL = 2 * MIB;
/** Enough of a file's columns to spot a misspelling among them. */
const COLUMNS_SHOWN = 30;

export interface ParquetReadOptions extends TableOptions {
  readonly decryption?: Decryption | undefined;
}

export const PARQUET_FORMAT: TableFormat<ParquetReadOptions, ParquetReader> = {
  // Until an object's size is known, more than a footer is worth asking for only if all of the object is wanted.
  tailLength: ({ read }, { demand, inspecting }) =>
    demand.others && demand.filters.length === 0 && !inspecting
      ? Math.max(FOOTER_GUESS, Math.min(read.smallFile, MOST_TAIL))
      : FOOTER_GUESS,
  needsSeeking: () => true,
  spoolsApart: true,
  open: (table, { decryption }) => new ParquetReader(table).open(decryption),
};

/** Finds a table's columns in the footers of its files. A `ParquetScan` reads the rows. */
export class ParquetReader implements TableReader {
  readonly table: Table;
  readonly footers: Footers;
  readonly sample: StatisticsSampler;
  readonly #isCandidate: Uint8Array;
  readonly #finders = new WeakMap<FileSchema, (name: string) => FileColumn | undefined>();
  /** The origins of some fields in every file of a schema, where nothing else about a file bears on them. */
  readonly #origins = new WeakMap<FileSchema, { readonly fields: Schema; readonly origins: readonly Origin[] }>();
  #schema!: TableSchema;

  constructor(table: Table) {
    const { files, candidates, context } = table;
    const { others, named } = context.demand;
    this.table = table;
    const wantsData = !context.inspecting && (others || [...named].some((name) => !this.#isGenerated(name)));
    this.footers = new Footers(files, table.fetcher, wantsData);
    table.defer(() => this.footers.free());
    this.sample = new StatisticsSampler(candidates, context.demand);
    this.#isCandidate = new Uint8Array(files.length);
    for (const index of candidates) this.#isCandidate[index] = 1;
  }

  get schema(): Schema {
    return this.#schema.fields;
  }

  get basis(): SchemaBasis {
    return { files: [], columns: this.#schema.stored };
  }

  async open(decryption?: Decryption): Promise<this> {
    const { candidates, options, listing, context } = this.table;
    if (decryption) {
      const { footerDecryptor } = await import('../metadata/encrypted-footer.js');
      this.footers.decrypt = footerDecryptor(decryption, context.signal);
    }
    if (listing.log) {
      this.#schema = new TableSchema(this.table, listing.log.schema);
      for await (const _ of this.#survey(this.sample.files, Infinity));
    } else if (listing.basis) this.#schema = new TableSchema(this.table, listing.basis.columns!);
    else if (options.schema) {
      this.#schema = new TableSchema(this.table, options.schema);
      if (candidates.length > 0) await this.#check(this.#survey(fromBothEnds(candidates, this.#pruned()), 1));
    } else if (candidates.length > 0) await this.#infer(this.#survey(candidates, Infinity));
    else {
      // No rows will be read, but the steps above still need types for the columns that they name.
      const unstored = new Set([...namesOf(listing.paths.keys), ...options.defaults.map(([name]) => name)]);
      const stored = [...context.demand.named].filter((name) => !unstored.has(name) && !this.#isGenerated(name));
      await this.#infer(untilSeen(this.#survey(this.#pruned(), 1), stored));
    }
    return this;
  }

  /** How to read each of some fields from a file. A struct among them may have only some of its own fields. */
  originsOf(open: OpenFile, fields: Schema): Promise<readonly Origin[]> {
    const { decryptor } = open.metadata;
    const matched = this.#match(open, fields);
    if (!decryptor) return matched;
    // The first match finds the leaves whose keys are needed. The second can use their statistics.
    const loaded = matched.then((origins) => decryptor.loadKeys(open.metadata, leavesOf(origins)));
    return loaded.then(() => this.#match(open, fields));
  }

  async #match(open: OpenFile, fields: Schema): Promise<readonly Origin[]> {
    if (fields.length === 0) return [];
    const known = this.#origins.get(open.metadata.schema);
    if (known?.fields === fields) return known.origins;
    let isShared = true;
    const find = inFile(open.file, () => this.#finder(open));
    const settleCalendar = calendarSettler(open.metadata);
    const settle: Matching['settle'] = (leaf) => {
      isShared &&= !leaf.legacyCalendar;
      return settleCalendar(leaf);
    };
    const unsuitable = new Map<FileNode, unknown>();
    const requireAllNull: Matching['requireAllNull'] = (node, error) => unsuitable.set(node, error);
    const origins = inFile(open.file, () =>
      fields.map((slot): Origin => {
        const { name } = slot;
        if (name === this.table.options.rowIndexColumn) return { kind: 'row index', slot };
        isShared &&= !this.#isGenerated(name);
        const origin = this.#schema.originOf(slot, open.index, find);
        const members = this.#schema.members.inside(name);
        if ('value' in origin) return absentOrigin(slot, name, origin.value, members);
        return originOf(readable(origin.column), slot, name, { members, settle, requireAllNull });
      }),
    );
    for (const [node, error] of unsuitable) {
      if (!(await isAllNull(this.table.fetcher, open, node))) throw locate(error, quote(open.file.name));
    }
    if (isShared && unsuitable.size === 0) this.#origins.set(open.metadata.schema, { fields, origins });
    return origins;
  }

  /** Whether a column's values come from somewhere other than the files' data. */
  #isGenerated(name: string): boolean {
    return this.table.listing.paths.constants.has(name) || name === this.table.options.rowIndexColumn;
  }

  async #infer(files: AsyncIterable<OpenFile>): Promise<void> {
    const columns = await inferColumns(this.table, files, (indices) => this.#survey(indices, 1));
    // A key that is also a column of the files stands in that column's place.
    const { keys, constants } = this.table.listing.paths;
    const replaced = new Map(
      keys.filter(({ name }) => constants.has(name)).map((key) => [findField(columns, key.name), key]),
    );
    this.#schema = new TableSchema(
      this.table,
      columns.map((column) => replaced.get(column) ?? column),
    );
  }

  /** Checks declared columns against as many files as it takes to see each that must be stored: usually one. */
  async #check(files: AsyncIterable<OpenFile>): Promise<void> {
    const keys = namesOf(this.table.listing.paths.keys);
    const mustBeStored = ({ name, type }: Field): boolean =>
      !keys.has(name) && !this.#isGenerated(name) && this.#schema.members.defaultOf(name, type) === undefined;
    const mayRead = readsColumn(this.table);
    let unseen = this.schema;
    let example: string | undefined;
    for await (const open of files) {
      const shown = open.metadata.schema.columns.slice(0, COLUMNS_SHOWN).map(({ name }) => quote(name));
      example ??= `${quote(open.file.name)} has ${shown.join(', ')}.`;
      const find = this.#finder(open);
      const present = new Set(inFile(open.file, () => unseen.filter(({ name }) => find(name))));
      await this.#match(
        open,
        [...present].filter(({ name }) => mayRead(name)),
      );
      unseen = unseen.filter((field) => !present.has(field) && mustBeStored(field));
      if (unseen.length === 0) return;
    }
    const message = `The schema names a column ${quote(unseen[0]!.name)} that no file has. ${example}`;
    throw schemaMismatch(message);
  }

  #finder({ metadata: { schema } }: OpenFile): (name: string) => FileColumn | undefined {
    const find = this.#finders.get(schema) ?? this.#schema.members.among(schema.columns);
    this.#finders.set(schema, find);
    return find;
  }

  /** A file's columns, under the names that the table's log gives them. */
  #columnsOf(open: OpenFile): readonly FileColumn[] {
    const { log } = this.table.listing;
    if (!log) return open.metadata.schema.columns;
    const find = this.#finder(open);
    return log.schema.flatMap(({ name }) => {
      const column = find(name);
      return column ? [{ ...column, name }] : [];
    });
  }

  /** Columns are added over time, and names tend to sort by time, so a search for one starts at the end. */
  *#pruned(): Generator<number> {
    for (let index = this.#isCandidate.length - 1; index >= 0; index--) if (!this.#isCandidate[index]) yield index;
  }

  /** Some files, for their schemas. More are opened ahead the further the caller goes. */
  async *#survey(indices: Iterable<number>, depth: number): AsyncGenerator<OpenFile> {
    const { footers } = this;
    const whole = (index: number): boolean => this.#isCandidate[index] === 1 && footers.canKeep;
    for await (const open of footers.open(indices, () => depth, whole)) {
      if (this.#isCandidate[open.index]) footers.keep(open);
      this.sample.note(open, () => this.#columnsOf(open));
      yield open;
      depth *= 2;
    }
  }
}

function readable(column: FileColumn): FileNode {
  if ('type' in column) return column;
  throw column.error;
}

/** The first, the last, the second, and so on, and then `rest`. */
function* fromBothEnds(indices: readonly number[], rest: Iterable<number>): Generator<number> {
  for (const turn of indices.keys()) yield indices.at(turn % 2 === 0 ? turn / 2 : -(turn + 1) / 2)!;
  yield* rest;
}

/** At least one file, and as many more as it takes to see a column of each name. */
async function* untilSeen(files: AsyncIterable<OpenFile>, names: readonly string[]): AsyncGenerator<OpenFile> {
  const unseen = new Set(names);
  for await (const open of files) {
    yield open;
    for (const { name } of open.metadata.schema.columns) unseen.delete(name);
    if (unseen.size === 0) return;
  }
}
