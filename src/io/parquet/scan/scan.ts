import type { Counters } from '../../../memory/counters.js';
import type { Address } from '../../../memory/heap.js';
import type { BoundExpression, BoundStep } from '../../../plan/bound/plan.js';
import { scanFields } from '../../../plan/bound/scan-fields.js';
import { allMatch, forPruning } from '../../../plan/statistics/pruning.js';
import { prefetch } from '../../../streams/prefetch.js';
import { Segments } from '../../fetch/segments.js';
import type { StoredFile } from '../../store/store.js';
import type { TableContext } from '../../table/listing.js';
import type { Table } from '../../table/table.js';
import type { ScanTask } from '../decode/split.js';
import { mayJoinWithin } from '../skipping/join-keys.js';
import { type Pruned, Pruner } from '../skipping/pruner.js';
import type { Candidate } from '../skipping/row-groups.js';
import { narrowRows } from '../skipping/row-ranges.js';
import { Selectivity } from '../skipping/selectivity.js';
import type { ParquetReader } from '../table/table-reader.js';
import { FetchPlanner } from './fetch-plan.js';
import { hasRoomToJoin, joined } from './joined-row-groups.js';
import { PrefetchedRanges, type ScheduledRowGroup } from './prefetched-ranges.js';
import { cutRowGroup } from './row-group-parts.js';

const NO_CONDITIONS: readonly BoundExpression[] = [];
/** Each part of a row group reads its dictionaries again, so it must have so many batches to be worth making. */
const LEAST_BATCHES = 2;
/** So many row groups of local files are judged before the first split is made. */
const FIRST_JUDGED = 8;
/** The free splits that each worker is left, where local files have deleted rows. */
const DELETES_BACKLOG = 12;

/** What a run lends to a scan. */
export interface ScanContext {
  /** Whether a scan that has read all its rows leaves the table open for another. The run then closes it. */
  readonly keepsOpen?: boolean | undefined;
  /** Where the scan's drivers count the rows that they test. */
  readonly counters: Counters;
  /** Without it, nothing is skipped. */
  readonly prune: boolean;
  /** How much the decoded pages of all columns may take on one thread. Larger ones are decoded in pieces. */
  pageRoom(): number;
  /** The most threads that the run has memory for, if each needs `footprint` bytes for its pages. */
  drivers(footprint: number): number;
  /** The most rows in a batch. */
  readonly batchRows: number;
}

/** The calling thread's side of a scan: it turns files into splits, and sets how far to run ahead of the decoders. */
export class ParquetScan {
  readonly task: ScanTask;
  /** The most rows that are wanted, if the plan says. */
  readonly limit: number | undefined;
  readonly #table: Table;
  readonly #reads: TableContext['counters'];
  readonly #context: ScanContext;
  readonly #filters: readonly BoundExpression[];
  readonly #pruner: Pruner;
  readonly #planner: FetchPlanner;
  readonly #narrowings: (() => readonly BoundExpression[])[] = [];
  readonly #held = new Map<number, Segments>();
  /** For each split that is not counted yet, how many row groups start in it. */
  readonly #unread = new Map<number, number>();
  /** The remote files whose size is not the one that their table's log gives. */
  readonly #resized = new Map<number, StoredFile>();
  #conditions = NO_CONDITIONS;
  /** Whether later splits may turn out not to be wanted, once the rows of earlier ones have been seen. */
  #cautious: boolean;
  /** Whether all else waits for the first split, to learn how many rows pass. */
  #awaitsFirst = false;
  #rowsWanted: number;
  #made = 0;
  #done = 0;
  #skipped = 0;
  #hasListedAll = false;

  constructor(reader: ParquetReader, step: BoundStep<'scan'>, context: ScanContext) {
    const { schema, filters, limit } = step;
    const { table } = reader;
    const fields = scanFields(step, reader.schema);
    this.task = { fields, outputCount: schema.length, filters };
    this.#filters = filters.flatMap(forPruning);
    this.limit = limit;
    this.#table = table;
    this.#reads = table.context.counters;
    this.#context = context;
    this.#cautious = limit !== undefined;
    this.#rowsWanted = filters.length === 0 && !table.listing.log?.deletedRows ? (limit ?? Infinity) : Infinity;
    const selectivity = context.prune ? new Selectivity(context.counters) : undefined;
    this.#planner = new FetchPlanner(table.fetcher.settings, this.task, selectivity);
    this.#pruner = new Pruner(reader, {
      fields,
      conditions: () => this.#askConditions(),
      depth: () => this.#pruningDepth,
    });
  }

  /**
   * Tells the scan that rows which fail certain conditions, over its fields, are of no use. It asks `source` afresh
   * before each file and row group, and skips by what it gets; rows that fail may still come out. A scan with a
   * limit takes no notice, since skipping would change which rows are its first.
   *
   * A source that has nothing at first is taken to learn from the rows, so the scan then runs ahead only gradually.
   * Give the same objects for as long as the conditions stay the same.
   */
  narrow(source: () => readonly BoundExpression[]): void {
    if (this.#context.prune && this.limit === undefined) this.#narrowings.push(source);
  }

  /** The splits in order. The bytes fetched for each are held until `finish` or `close`. */
  work(): AsyncIterable<ScheduledRowGroup> {
    const { fetcher, files } = this.#table;
    // Only requests are worth starting further ahead than the consumer asks for splits.
    if (!files.hasRemote) return this.#splits();
    const capacity = (): number => (fetcher.hasRoom ? Math.min(2 * fetcher.settings.concurrency, this.depth - 1) : 0);
    return prefetch(this.#splits(), { capacity });
  }

  /** Fetches bytes that a decoder has found it needs. */
  read(file: number, start: number, length: number, address: Address): Promise<void> {
    const stored = this.#resized.get(file) ?? this.#table.files.at(file)!;
    return this.#table.fetcher.fill(stored, { start, end: start + length, address });
  }

  /** Counts a split once, though a run that ends early may never finish it. */
  countAsRead(split: number): void {
    this.#reads.rowGroupsRead += this.#unread.get(split) ?? 0;
    this.#unread.delete(split);
  }

  finish(split: number): void {
    this.#held.get(split)?.free();
    this.#held.delete(split);
    this.#done++;
    this.#awaitsFirst = false;
    this.countAsRead(split);
  }

  cancel(): void {
    if (!this.#leavesOpen) this.#table.listing.close();
  }

  get #leavesOpen(): boolean {
    return this.#context.keepsOpen === true && this.#hasListedAll && this.#done === this.#made;
  }

  /** Call it once no thread is decoding. */
  async close(): Promise<void> {
    for (const segments of this.#held.values()) segments.free();
    this.#held.clear();
    if (!this.#leavesOpen) await this.#table.close();
  }

  /** How many splits to run ahead. Where the first may be the last, this starts small. */
  get depth(): number {
    return this.#cautious || this.#awaitsFirst ? this.#done + 1 : Infinity;
  }

  /** The calling thread reads each local file's deletes before it can make that file's splits, which workers must not wait for. */
  get backlog(): number {
    const { listing, files } = this.#table;
    return listing.log?.deletedRows && !files.hasRemote ? DELETES_BACKLOG : 0;
  }

  get hasRoom(): boolean {
    return this.#table.fetcher.hasRoom;
  }

  /** How many files or row groups to judge at once. Only requests gain from many, and drivers wait for the first. */
  get #pruningDepth(): number {
    if (this.#cautious) return this.#done + this.#skipped + 1;
    return this.#table.files.hasRemote ? Infinity : FIRST_JUDGED + this.#made;
  }

  /** All that is known to rule rows out. It is the same array for as long as that does not change. */
  #askConditions(): readonly BoundExpression[] {
    if (!this.#context.prune) return NO_CONDITIONS;
    if (this.#narrowings.length === 0) return this.#filters;
    const [known, fresh] = [this.#conditions, this.#filters.concat(...this.#narrowings.map((source) => source()))];
    if (fresh.length !== known.length || fresh.some((condition, at) => condition !== known[at]))
      this.#conditions = fresh;
    return this.#conditions;
  }

  async *#splits(): AsyncGenerator<ScheduledRowGroup> {
    const { files, fetcher } = this.#table;
    const waiting: ScheduledRowGroup[] = [];
    const take = (): ScheduledRowGroup => {
      this.#made++;
      return joined(waiting.splice(0));
    };
    try {
      for await (const work of this.#rowGroups()) {
        const held = this.#held.get(this.#made) ?? new Segments(fetcher.account);
        this.#held.set(this.#made, held);
        for (const segment of work.split.loaded) held.retain(segment);
        if (work.split.deleted !== 0) held.retain({ start: 0, end: 0, address: work.split.deleted });
        waiting.push(work);
        const mayWait = !files.hasRemote && this.depth === Infinity;
        if (!(mayWait && hasRoomToJoin(waiting, this.#made, this.#context.batchRows) && fetcher.hasRoom)) yield take();
      }
    } catch (error) {
      if (waiting.length > 0) yield take(); // The rows before a fault come before it.
      throw error;
    }
    if (waiting.length > 0) yield take();
  }

  async *#rowGroups(): AsyncGenerator<ScheduledRowGroup> {
    const { files } = this.#table;
    this.#cautious ||= this.#narrowings.some((source) => source().length === 0);
    const conditions = this.#askConditions();
    const wanted = await this.#table.filesFor(conditions);
    const totalBytes = await this.#table.sizeOf(wanted);
    let [passed, bytesBefore] = [0, 0];
    let lastFileRead: number | undefined;
    for await (const pruned of this.#pruner.groupBatches(this.#stillWanted(wanted, conditions))) {
      const { groupBatch } = pruned;
      const { index, file, metadata } = groupBatch.columns.open;
      while (wanted[passed]! < index) bytesBefore += files.at(wanted[passed++]!)!.size;
      const { size } = files.at(index)!;
      if (file.remote && file.size !== size) this.#resized.set(index, file);
      const weight = size / metadata.rowGroupCount / totalBytes;
      this.#skip(groupBatch.skipped);
      for await (const work of this.#workOf(pruned, bytesBefore / totalBytes, weight)) {
        if (lastFileRead !== index) this.#reads.filesRead++;
        lastFileRead = index;
        yield work;
      }
      if (this.#rowsWanted <= 0) return;
      if (groupBatch.lastOfFile && lastFileRead !== index) this.#reads.filesSkipped++;
    }
    this.#hasListedAll = true;
  }

  /** Those of the files that the conditions still allow when their turn comes. */
  *#stillWanted(files: readonly number[], judgedBy: readonly BoundExpression[]): Generator<number> {
    for (const file of files) {
      const conditions = this.#askConditions();
      if (conditions === judgedBy || this.#table.mayMatch(file, conditions)) yield file;
      else this.#reads.filesSkipped++;
    }
  }

  /** `before` is the part of the scan that lies in earlier files, and `weight` the part in each row group of this one. */
  async *#workOf(pruned: Pruned, before: number, weight: number): AsyncGenerator<ScheduledRowGroup> {
    const { groupBatch } = pruned;
    const { open } = groupBatch.columns;
    const planner = this.#planner;
    const waiting = [...groupBatch.candidates];
    if (this.#made === 0) this.#awaitsFirst = planner.isWorthWaitingForFirst(waiting);
    let located = false;
    while (waiting.length > 0) {
      const group = this.#nextGroup(pruned, waiting);
      if (group.length === 0) return;
      if (!located && planner.wantsPages(group)) {
        await this.#pruner.pages.locate(open, [...group, ...waiting]);
        located = true;
      }
      // A few rows of a large row group are better read a window at a time.
      const inWindows = open.file.local || open.file.spooled || this.#rowsWanted < group[0]!.rows / 2;
      using prefetched = new PrefetchedRanges(this.#table.fetcher, open, inWindows ? undefined : planner.plan(group));
      for (const candidate of group) {
        if (this.#rowsWanted < candidate.rows) candidate.ranges = [{ start: 0, end: this.#rowsWanted }];
        this.#rowsWanted -= candidate.rows;
        const progress = before + weight * (candidate.index + 1);
        const known = { index: this.#made, passed: this.#filtersPassedBy(candidate), deleted: pruned.deleted };
        const work = prefetched.workFor(candidate, known, progress, this.#context.pageRoom());
        this.#unread.set(this.#made, (this.#unread.get(this.#made) ?? 0) + 1);
        const count = this.#partsFor(candidate, work, weight);
        if (count === 1) yield work;
        else yield* await cutRowGroup(this.#table.fetcher, candidate, work, count, weight);
        if (this.#rowsWanted <= 0) return;
      }
    }
  }

  #mayJoin({ boundsOf }: Candidate): boolean {
    const { heap } = this.#table.fetcher.account;
    return !this.#context.prune || this.task.filters.every((filter) => mayJoinWithin(heap, filter, boundsOf));
  }

  #filtersPassedBy({ boundsOf }: Candidate): number[] {
    return this.#context.prune ? this.task.filters.flatMap((filter, at) => (allMatch(filter, boundsOf) ? at : [])) : [];
  }

  /** How many splits to make of a row group that is `weight` of the scan, so that each thread has one. */
  #partsFor({ rows, share, columns }: Candidate, { footprint }: ScheduledRowGroup, weight: number): number {
    const most = Math.floor((share * rows) / (LEAST_BATCHES * this.#context.batchRows));
    // Parts that wait for one another would only do some of the work twice.
    if (most < 2 || this.depth < Infinity || columns.leaves.length === 0) return 1;
    return Math.max(1, Math.min(most, Math.round(weight * this.#context.drivers(footprint))));
  }

  /** Takes the next wanted row group from `waiting`, or several if they are small and can share a request. */
  #nextGroup({ groupBatch, conditions: judgedBy }: Pruned, waiting: Candidate[]): Candidate[] {
    const { settings, allowance } = this.#table.fetcher;
    const alone = groupBatch.columns.open.file.local || this.depth < Infinity;
    let room = alone ? 0 : Math.min(settings.targetSize, allowance / 4);
    const group: Candidate[] = [];
    while (waiting.length > 0 && (group.length === 0 || waiting[0]!.bytes < room)) {
      const candidate = waiting.shift()!;
      const conditions = this.#askConditions();
      if (conditions !== judgedBy) {
        if (candidate.mayMatch(conditions)) narrowRows(candidate, conditions);
        else candidate.ranges = [];
      }
      if (candidate.ruledOut || !this.#mayJoin(candidate)) this.#skip(1);
      else group.push(candidate);
      room -= candidate.bytes;
    }
    return group;
  }

  #skip(rowGroups: number): void {
    this.#skipped += rowGroups;
    this.#reads.rowGroupsSkipped += rowGroups;
  }
}
