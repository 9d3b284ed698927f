import { SpillwayError } from '../../../errors/spillway-error.js';
import type { Account } from '../../../memory/account.js';
import type { BudgetShare } from '../../../memory/budget.js';
import { MIB } from '../../../memory/sizes.js';
import type { Demand } from '../../../plan/binder/columns/demand.js';
import type { BoundExpression } from '../../../plan/bound/plan.js';
import type { SourceStatistics } from '../../../plan/statistics/source-description.js';
import type { Schema } from '../../../types/data-type.js';
import { Fetcher } from '../../fetch/fetcher.js';
import type { ReadSettings } from '../../fetch/read-options.js';
import { concatFiles, type FileList } from '../../store/file-list.js';
import { type Location, type LocationOptions, type OpenLocation, openLocation } from '../../store/open/locations.js';
import type { FolderFilter, StoreContext } from '../../store/store.js';
import { keepsFile, pruneBeforeBinding, pruneFiles } from '../../table/file-pruning.js';
import { partitionFilter } from '../../table/partition-filter.js';
import { PathColumns } from '../../table/path-columns.js';
import type { SchemaOptions } from '../../table/schema-options.js';
import { TableSchema } from '../../table/table-schema.js';
import { FOOTER_GUESS } from '../metadata/footer.js';
import { Footers, type NumberedFile } from '../metadata/footers.js';
import type { Origin } from './origins.js';
import { StatisticsSampler } from './statistics-sampler.js';

export interface TableOptions extends LocationOptions, SchemaOptions {
  readonly read: ReadSettings;
}

/** A tail waits outside the budget until it is read. */
const MOST_TAIL = 2 * MIB;

/** What a run lends to a table, and what it wants from it. */
export interface TableContext extends Omit<StoreContext, 'tailLength' | 'filter'> {
  readonly account: Account;
  readonly budget: BudgetShare;
  readonly demand: Demand;
  /** Only the schema is wanted. */
  readonly inspecting: boolean;
}

/** Parquet files as one table, for one run. */
export class ParquetTable {
  readonly files: FileList;
  readonly fetcher: Fetcher;
  readonly footers: Footers;
  readonly #location: OpenLocation;
  readonly #paths: PathColumns;
  /** The files that the filters directly above the source have left. */
  readonly #candidates: readonly number[];
  readonly #sampler: StatisticsSampler;
  #schema!: TableSchema;

  static async open(location: Location, options: TableOptions, context: TableContext): Promise<ParquetTable> {
    const filter = partitionFilter(context.account, context.demand, options);
    const table = await ParquetTable.#open(location, options, context, filter);
    return table ?? (await ParquetTable.#open(location, options, context, undefined))!;
  }

  /** Gives nothing if `filter` kept folders out of the listing that turn out to matter. */
  static async #open(
    location: Location,
    options: TableOptions,
    context: TableContext,
    filter: FolderFilter | undefined,
  ): Promise<ParquetTable | undefined> {
    const fetcher = new Fetcher(context.account, context.budget, options.read);
    // Until an object's size is known, more than a footer is worth asking for only if all of the object is wanted.
    const { others, filters } = context.demand;
    const wantsAll = others && filters.length === 0 && !context.inspecting;
    const tailLength = Math.max(FOOTER_GUESS, wantsAll ? Math.min(fetcher.settings.smallFile, MOST_TAIL) : 0);
    const opened = await openLocation(location, options, { ...context, tailLength, filter });
    const { files, skipped } = opened;
    let table: ParquetTable | undefined;
    try {
      // Each folder was judged by the types that its neighbours gave the keys, and the whole table may give others.
      if (!filter || (await filter.judge(skipped, files)).every((verdict) => verdict === 'skipped')) {
        const paths = await PathColumns.of(concatFiles(files, skipped), options);
        const candidates = await pruneBeforeBinding(fetcher.account, files.length, paths.constants, filters);
        table = new ParquetTable(opened, paths, candidates, fetcher, options, context);
        table.#schema = await table.#findSchema(options, context.demand);
        const names = new Set(table.schema.map(({ name }) => name));
        if (skipped.length === 0 || [...context.demand.named].every((name) => names.has(name))) return table;
      }
    } catch (error) {
      // A declared column or key may be in the skipped folders alone.
      if (skipped.length === 0 || !(error instanceof SpillwayError && error.code === 'SCHEMA_MISMATCH')) {
        await (table ?? opened).close();
        throw error;
      }
    }
    await (table ?? opened).close();
    return undefined;
  }

  private constructor(
    location: OpenLocation,
    paths: PathColumns,
    candidates: readonly number[],
    fetcher: Fetcher,
    options: TableOptions,
    context: TableContext,
  ) {
    const { files } = location;
    this.#location = location;
    this.files = files;
    this.fetcher = fetcher;
    this.#paths = paths;
    this.#candidates = candidates;
    const isStored = (name: string): boolean => !paths.constants.has(name) && name !== options.rowIndexColumn;
    this.footers = new Footers(files, fetcher, wantsData(context, isStored));
    this.#sampler = new StatisticsSampler(files, this.#candidates, context.demand);
  }

  get schema(): Schema {
    return this.#schema.fields;
  }

  /** Guesses at its size, if the steps above are planned by it. */
  get statistics(): SourceStatistics | undefined {
    return this.#sampler.statistics(this.#paths.constants);
  }

  /** Each file's name, with text that differs once the file does. */
  *listing(): Generator<readonly [name: string, version: string]> {
    for (const { name, size, version } of this.files) yield [name, version ?? String(size)];
  }

  /** The files that may have rows that pass all the filters, by their place in `files`. */
  filesFor(filters: readonly BoundExpression[]): Promise<readonly number[]> {
    return pruneFiles(this.fetcher.account, this.#candidates, this.#paths.constants, filters);
  }

  /** Whether one file may have such rows. */
  mayMatch(file: number, filters: readonly BoundExpression[]): boolean {
    return keepsFile(this.fetcher.account, file, this.#paths.constants, filters);
  }

  /** How to read each of some fields of `schema` from a file. */
  originsOf(open: NumberedFile, fields: Schema): Origin[] {
    return this.#schema.originsOf(open, fields);
  }

  /** Ends the reads in flight and refuses new ones. */
  cancel(): void {
    this.#location.close();
  }

  async close(): Promise<void> {
    this.cancel();
    await this.fetcher.settled();
    this.footers.free();
  }

  async #findSchema(options: TableOptions, { named }: Demand): Promise<TableSchema> {
    const paths = this.#paths;
    const candidates = this.#candidates;
    const isCandidate = new Uint8Array(this.files.length);
    for (const index of candidates) isCandidate[index] = 1;
    const survey = (indices: Iterable<number>, depth: number) => this.#survey(indices, depth, isCandidate);
    // Columns are added over time, and names tend to sort by time, so a search for one starts at the end.
    function* pruned(): Generator<number> {
      for (let index = isCandidate.length - 1; index >= 0; index--) if (!isCandidate[index]) yield index;
    }
    if (options.schema) {
      const schema = TableSchema.declared(options.schema, paths, options);
      if (candidates.length > 0) await schema.check(survey(fromBothEnds(candidates, pruned()), 1));
      return schema;
    }
    if (candidates.length > 0) return TableSchema.infer(survey(candidates, Infinity), paths, options);
    // No rows will be read, but the steps above still need types for the columns that they name.
    const unstored = [...paths.keys.map(({ name }) => name), options.fileColumn, options.rowIndexColumn];
    const stored = [...named].filter((name) => !unstored.includes(name) && !options.defaults.has(name));
    return TableSchema.infer(untilSeen(survey(pruned(), 1), stored), paths, options);
  }

  /** Some files, for their schemas. More are opened ahead the further the caller goes. */
  async *#survey(indices: Iterable<number>, depth: number, isCandidate: Uint8Array): AsyncGenerator<NumberedFile> {
    const { footers } = this;
    const whole = (index: number): boolean => isCandidate[index] === 1 && footers.canKeep;
    for await (const open of footers.open(indices, () => depth, whole)) {
      if (isCandidate[open.index]) footers.keep(open);
      this.#sampler.note(open);
      yield open;
      depth *= 2;
    }
  }
}

/** Whether a run may read more of the files than their footers. */
function wantsData({ demand, inspecting }: TableContext, isStored: (name: string) => boolean): boolean {
  return !inspecting && (demand.others || [...demand.named].some(isStored));
}

/** The first, the last, the second, and so on, and then `rest`. */
function* fromBothEnds(indices: readonly number[], rest: Iterable<number>): Generator<number> {
  for (const turn of indices.keys()) yield indices.at(turn % 2 === 0 ? turn / 2 : -(turn + 1) / 2)!;
  yield* rest;
}

/** At least one file, and as many more as it takes to see a column of each name. */
async function* untilSeen(files: AsyncIterable<NumberedFile>, names: readonly string[]): AsyncGenerator<NumberedFile> {
  const unseen = new Set(names);
  for await (const open of files) {
    yield open;
    for (const { name } of open.metadata.schema.columns) unseen.delete(name);
    if (unseen.size === 0) return;
  }
}
