import type { Address } from '../../../memory/heap.js';
import { KIB } from '../../../memory/sizes.js';
import type { BoundExpression } from '../../../plan/bound/plan.js';
import { usesOf } from '../../../plan/statistics/column-paths.js';
import { mapOrdered } from '../../../streams/map-ordered.js';
import type { Schema } from '../../../types/data-type.js';
import type { ParquetReader } from '../table/table-reader.js';
import { DeletedRows } from './deleted-rows.js';
import { ExtraReads } from './extra-reads.js';
import { Membership } from './membership.js';
import { PageSkipping } from './page-skipping.js';
import { type RowGroupBatch, rowGroupBatchesOf } from './row-group-batches.js';
import { FileColumns } from './row-groups.js';

/** About what a chunk's parsed metadata takes on the JavaScript heap. */
const CHUNK_BYTES = KIB;
/** A batch has at most so many row groups, whose metadata takes at most this share of the memory for reading ahead. */
const GROUP_BATCH = { share: 1 / 8, rowGroups: 256 };
/** A file with no more row groups than this cannot show by their bounds whether its rows are in order. */
const TOO_FEW_TO_TELL = 2;

/** What a pruner asks its scan, afresh each time. */
export interface PruningRequest {
  readonly fields: Schema;
  /** No row that fails one of these is wanted. */
  conditions(): readonly BoundExpression[];
  /** How many files or row groups are worth looking at before they are needed. */
  depth(): number;
}

/** A batch of row groups that every kind of skipping has been through. */
export interface Pruned {
  readonly groupBatch: RowGroupBatch;
  /** The conditions that it went through. */
  readonly conditions: readonly BoundExpression[];
  /** A bit for each row of the file that its table has deleted, or 0. */
  readonly deleted: Address;
  release(): void;
}

/**
 * Finds the row groups and rows of a table that may be wanted: by file, by the footer's statistics, and then by page
 * indexes, bloom filters and dictionaries. Those take reads, which overlap for many files.
 */
export class Pruner {
  readonly pages: PageSkipping;
  readonly #reader: ParquetReader;
  readonly #request: PruningRequest;
  readonly #membership: Membership;
  readonly #deletedRows: DeletedRows | undefined;

  constructor(reader: ParquetReader, request: PruningRequest) {
    const reads = new ExtraReads(reader.table.fetcher);
    this.#reader = reader;
    this.#request = request;
    this.pages = new PageSkipping(reads);
    this.#membership = new Membership(reads);
    this.#deletedRows = DeletedRows.of(reader.table);
  }

  /** The batches of row groups of some files, in order. Each is borrowed until the next is asked for. */
  async *groupBatches(files: Iterable<number>): AsyncGenerator<Pruned> {
    const { fetcher } = this.#reader.table;
    const request = this.#request;
    if (!this.#reader.table.files.hasRemote) {
      // Without requests, there is nothing to overlap.
      const { signal } = this.#reader.table.context;
      for await (const groupBatch of this.#byFooters(files)) {
        const pruned = await this.#prune(groupBatch, signal);
        try {
          yield pruned;
        } finally {
          pruned.release();
        }
      }
      return;
    }
    const overlaps = (): boolean => fetcher.hasRoom && (!!this.#deletedRows || request.conditions().length > 0);
    const concurrency = (): number => (overlaps() ? Math.min(fetcher.settings.concurrency, request.depth()) : 1);
    const prune = (groupBatch: RowGroupBatch, signal: AbortSignal) => this.#prune(groupBatch, signal);
    const release = (pruned: Pruned): void => pruned.release();
    for await (const pruned of mapOrdered(this.#byFooters(files), prune, { concurrency, release })) {
      try {
        yield pruned;
      } finally {
        pruned.release();
      }
    }
  }

  async *#byFooters(files: Iterable<number>): AsyncGenerator<RowGroupBatch> {
    const reader = this.#reader;
    const { fields, conditions, depth } = this.#request;
    let columns: FileColumns | undefined;
    for await (const open of reader.footers.open(files, depth, () => fields.length > 0)) {
      columns = new FileColumns(open, fields, await reader.originsOf(open, fields), columns);
      const affordable = (GROUP_BATCH.share * reader.table.fetcher.allowance) / (CHUNK_BYTES * columns.leaves.length);
      const most = (): number => Math.min(GROUP_BATCH.rowGroups, affordable, depth());
      yield* rowGroupBatchesOf(columns, conditions, most, reader.table.listing.partOf?.(open.index));
    }
  }

  async #prune(groupBatch: RowGroupBatch, signal: AbortSignal): Promise<Pruned> {
    const { open } = groupBatch.columns;
    const conditions = this.#request.conditions();
    const releaseFooter = this.#hold(groupBatch);
    const release = (): void => {
      releaseFooter();
      if (groupBatch.lastOfFile) void this.#deletedRows?.release(open.index);
    };
    try {
      await this.#applyIndexes(groupBatch, conditions, signal);
      const deletedRows = groupBatch.candidates.some(({ ruledOut }) => !ruledOut) ? this.#deletedRows : undefined;
      return { groupBatch, conditions, deleted: (await deletedRows?.in(open)) ?? 0, release };
    } catch (error) {
      releaseFooter();
      throw error;
    }
  }

  async #applyIndexes(
    groupBatch: RowGroupBatch,
    conditions: readonly BoundExpression[],
    signal: AbortSignal,
  ): Promise<void> {
    const uses = conditions.flatMap(usesOf);
    if (uses.length === 0) return;
    const seeks = uses.some((use) => use.seeks);
    const origins = uses.map(({ path }) => groupBatch.columns.originOf(path));
    const { quirks, rowGroupCount } = groupBatch.columns.open.metadata;
    const byRow = origins.some((origin) => origin?.kind === 'row index');
    // Where only the bounds of pages are right, the footer cannot show the order either.
    const needsPages = origins.some(
      (origin) =>
        origin?.kind === 'leaf' && quirks.wrongBounds(origin.leaf, 'chunk') && !quirks.wrongBounds(origin.leaf, 'page'),
    );
    const inOrder = groupBatch.clustered || byRow || needsPages || rowGroupCount <= TOO_FEW_TO_TELL;
    // Pages leave little of rows that are in order. Of others they leave nearly all, unless a value is rare.
    if (inOrder) await this.pages.apply(groupBatch, conditions, true, signal);
    if (seeks) await this.#membership.apply(groupBatch, conditions, signal);
    if (!inOrder) await this.pages.apply(groupBatch, conditions, seeks, signal);
  }

  /** Keeps the footer's bytes, and counts what was parsed from them, until the returned function is called. */
  #hold({ columns, candidates }: RowGroupBatch): () => void {
    const { fetcher } = this.#reader.table;
    const { account } = fetcher;
    const bytes = CHUNK_BYTES * columns.leaves.length * candidates.length;
    const charge = fetcher.canSpare(bytes) && account.tryGrow(bytes) ? bytes : 0;
    account.allocator.retain(columns.open.tail.address);
    return () => {
      account.allocator.release(columns.open.tail.address);
      account.shrink(charge);
    };
  }
}
