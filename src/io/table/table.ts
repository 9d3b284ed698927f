// Many files as one table, whatever their format. Files are ruled out at three moments: whole folders while they are
// listed, files by the filters directly above the source before any is opened, and files by the scan's final filters.

import { SpillwayError } from '../../errors/spillway-error.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { mayMatch } from '../../plan/statistics/pruning.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { namesOf } from '../../types/data-type.js';
import { type ByteInput, ByteSource } from '../fetch/byte-source.js';
import { Fetcher } from '../fetch/fetcher.js';
import { type FileList, numbersBelow } from '../store/file-list.js';
import type { Location } from '../store/open/locations.js';
import { compareNames } from '../store/selection.js';
import { emptyReader } from './empty-reader.js';
import { keepsFile, pruneBeforeBinding, pruneFiles } from './file-pruning.js';
import type { SequentialReader, TableFormat, TableReader } from './format.js';
import { type Listing, listTable, type TableContext, type TableOptions } from './listing.js';
import type { PinnedTable } from './pinned.js';
import { listPinned } from './pinned.js';

/** The files of one table, for one run. Whoever opens a table must `close` it. */
export class Table {
  readonly listing: Listing;
  readonly files: FileList;
  readonly options: TableOptions;
  readonly context: TableContext;
  readonly fetcher: Fetcher;
  /** The files that the filters directly above the source have left, by their place in `files`. */
  candidates: readonly number[];
  readonly #cleanups: (() => void | Promise<void>)[] = [];
  #firstSkipped: string | undefined;
  #needsSkippedFolders = false;

  /** Lists the files and finds their schema. It lists again, in full, if the skipped folders matter to that. */
  static async open<Options extends TableOptions, Reader extends TableReader>(
    input: ByteInput,
    format: TableFormat<Options, Reader>,
    options: Options,
    context: TableContext,
  ): Promise<Reader | SequentialReader> {
    const { named, filters, combined, others } = context.demand;
    // A table that is sampled has a column for each key of any folder, so a result of all columns takes a full listing.
    // Below a join or a union, some names are usually the other input's, so a pruned listing would be made in vain.
    for (let prunes = !(format.samplesData && (others || combined)); ; prunes = false) {
      const table = new Table(await listTable(input, format, options, context, prunes), options, context);
      const { files, skipped, paths, stream } = table.listing;
      try {
        if (!stream)
          table.candidates = await pruneBeforeBinding(context.account, files.length, paths.constants, filters);
        if (files.length === 0) return emptyReader(table);
        const reader = await format.open(table, options);
        const names = namesOf(reader.schema);
        table.#needsSkippedFolders ||= [...named].some((name) => !names.has(name));
        if (skipped.length === 0 || !table.#needsSkippedFolders) return reader;
      } catch (error) {
        // A declared column may be in the skipped folders alone.
        table.#needsSkippedFolders ||= error instanceof SpillwayError && error.code === 'SCHEMA_MISMATCH';
        if (skipped.length === 0 || !table.#needsSkippedFolders) {
          await table.close();
          throw error;
        }
      }
      await table.close();
    }
  }

  /** Opens some files of a table that an earlier run has pinned. */
  static async reopen<Options extends TableOptions, Reader extends TableReader>(
    location: Location,
    pinned: PinnedTable,
    format: TableFormat<Options, Reader>,
    options: Options,
    context: TableContext,
  ): Promise<Reader> {
    const tailLength = format.tailLength(options, context);
    const table = new Table(await listPinned(location, pinned, options, { ...context, tailLength }), options, context);
    context.defer(() => table.close());
    return format.open(table, options);
  }

  /** For a listing that has left out the files which the filters directly above the source rule out. */
  constructor(listing: Listing, options: TableOptions, context: TableContext) {
    this.listing = listing;
    this.files = listing.files;
    this.candidates = numbersBelow(listing.files.length).slice(listing.basis?.files.length);
    this.options = options;
    this.context = context;
    this.fetcher = new Fetcher(context.account, context.budget, options.read);
  }

  /** The files to take the columns from. If the filters rule out every file, the last one serves. */
  get schemaFiles(): readonly number[] {
    return this.listing.basis?.files ?? (this.candidates.length > 0 ? this.candidates : [this.files.length - 1]);
  }

  /** Notes that the schema depends on no file being left out before this one, which may be past the end of the list. */
  dependOnFilesBefore(file: number): void {
    const { files, skipped } = this.listing;
    if (skipped.length === 0) return;
    this.#firstSkipped ??= [...skipped].map(({ name }) => name).sort(compareNames)[0]!;
    const name = files.at(file)?.name;
    // Names ascend within one location, so where they descend, an earlier location has ended.
    this.#needsSkippedFolders ||=
      name === undefined ||
      compareNames(name, files.at(Math.max(file - 1, 0))!.name) < 0 ||
      (compareNames(name, this.#firstSkipped) > 0 && !name.startsWith(this.#firstSkipped));
  }

  /** The files that may have rows that pass all the filters. The others are counted as skipped. */
  async filesFor(filters: readonly BoundExpression[]): Promise<readonly number[]> {
    const { account, counters } = this.context;
    const { paths, log } = this.listing;
    const wanted: number[] = [];
    for (const file of await pruneFiles(account, this.candidates, paths.constants, filters)) {
      if (this.#isWithinBounds(file, filters)) wanted.push(file);
      const turn = yieldIfDue();
      if (turn) await turn;
    }
    counters.filesSkipped += (log?.filesSkipped ?? 0) + this.files.length - wanted.length;
    return wanted;
  }

  /** Whether one file may have such rows. */
  mayMatch(file: number, filters: readonly BoundExpression[]): boolean {
    const { constants } = this.listing.paths;
    return keepsFile(this.context.account, file, constants, filters) && this.#isWithinBounds(file, filters);
  }

  #isWithinBounds(file: number, filters: readonly BoundExpression[]): boolean {
    const boundsOf = filters.length > 0 && this.listing.log?.boundsOf(file);
    return !boundsOf || filters.every((filter) => mayMatch(filter, boundsOf));
  }

  /** The stored size of some files together. */
  async sizeOf(files: readonly number[]): Promise<number> {
    let bytes = 0;
    for (const file of files) {
      bytes += this.files.at(file)!.size;
      const turn = yieldIfDue();
      if (turn) await turn;
    }
    return bytes;
  }

  /** The bytes of some files, from start to end. */
  bytesOf(files: readonly number[]): ByteSource {
    if (this.listing.stream) return this.listing.stream;
    const bytes = ByteSource.ofFiles(this.files, files, this.fetcher, this.context);
    this.defer(() => bytes.close());
    return bytes;
  }

  /** Each file's name, with text that differs once the file does. */
  *versions(): Generator<readonly [name: string, version: string]> {
    for (const { name, size, version } of this.files) yield [name, version ?? String(size)];
  }

  /** Has something done when the table closes, once no read is in flight. */
  defer(cleanup: () => void | Promise<void>): void {
    this.#cleanups.push(cleanup);
  }

  async close(): Promise<void> {
    this.listing.close();
    await this.fetcher.settled();
    for (const cleanup of this.#cleanups.splice(0)) await cleanup();
  }
}
