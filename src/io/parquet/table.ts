import type { Account } from '../../memory/account.js';
import type { BudgetShare } from '../../memory/budget.js';
import type { BoundExpression } from '../../plan/bound.js';
import type { Schema } from '../../plan/types.js';
import { Fetcher } from '../fetcher.js';
import type { ReadSettings } from '../read-options.js';
import { type Location, type OpenLocation, openLocation, type StoreOptions } from '../store/locations.js';
import type { StoreContext, StoredFile } from '../store/store.js';
import { FOOTER_GUESS } from './footer.js';
import { Footers, type NumberedFile } from './footers.js';
import type { Origin } from './origins.js';
import { checkDeclared, originsOf, unionSchema } from './table-schema.js';

export interface TableOptions extends StoreOptions {
  readonly schema: Schema | undefined;
  readonly read: ReadSettings;
}

/** What a run lends to a table. */
export interface TableContext extends Omit<StoreContext, 'tailLength'> {
  readonly account: Account;
  readonly budget: BudgetShare;
}

/** Parquet files as one table, for one run. */
export class ParquetTable {
  readonly files: readonly StoredFile[];
  readonly fetcher: Fetcher;
  readonly footers: Footers;
  readonly #location: OpenLocation;
  schema: Schema = [];

  static async open(location: Location, options: TableOptions, context: TableContext): Promise<ParquetTable> {
    const fetcher = new Fetcher(context.account, context.budget, options.read);
    const tailLength = Math.floor(Math.max(FOOTER_GUESS, Math.min(options.read.smallFile, fetcher.allowance)));
    const table = new ParquetTable(await openLocation(location, options, { ...context, tailLength }), fetcher);
    try {
      if (options.schema) await checkDeclared(table.#survey(1), options.schema);
      table.schema = options.schema ?? (await unionSchema(table.#survey(Infinity)));
      return table;
    } catch (error) {
      await table.close();
      throw error;
    }
  }

  private constructor(location: OpenLocation, fetcher: Fetcher) {
    this.#location = location;
    this.files = location.files;
    this.fetcher = fetcher;
    this.footers = new Footers(location.files, fetcher);
  }

  /** The files that may have rows that pass all the filters, by their place in `files`. */
  filesFor(_filters: readonly BoundExpression[]): number[] {
    return [...this.files.keys()];
  }

  /** How to read each of some fields of `schema` from a file. */
  originsOf(open: NumberedFile, fields: Schema): Origin[] {
    return originsOf(open, fields);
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

  /** The files, for their schemas. More are opened ahead the further the caller goes. */
  async *#survey(depth: number): AsyncGenerator<NumberedFile> {
    const { footers, files } = this;
    for await (const open of footers.open(
      [...files.keys()],
      () => depth,
      () => footers.canKeep,
    )) {
      footers.keep(open);
      yield open;
      depth *= 2;
    }
  }
}
