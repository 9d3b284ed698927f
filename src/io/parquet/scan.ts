import type { Address } from '../../memory/heap.js';
import { KIB, MIB } from '../../memory/sizes.js';
import type { BoundStep } from '../../plan/bound.js';
import { columnsOf } from '../../plan/expressions.js';
import { prefetch } from '../../streams/prefetch.js';
import { findBytes, Segments } from '../segments.js';
import type { NumberedFile } from './footers.js';
import { type Candidate, candidatesOf } from './row-groups.js';
import type { ParquetTable } from './table.js';
import type { ScanTask, Unit } from './unit.js';

/** A local read costs microseconds, so it only needs to cover several small pages. */
const LOCAL_WINDOW = 64 * KIB;
const LEAST_REMOTE_WINDOW = 128 * KIB;
/** A smaller page takes no more memory whole than in pieces. */
const LEAST_WHOLE_PAGE = 256 * KIB;
/** Pages are rarely larger. */
const USUAL_PAGE = 1.25 * MIB;
/** Row groups are fetched together until there are this many, however few bytes they have. */
const MOST_TOGETHER = 256;
/** What opening a file or a column's chunk costs, as the bytes that could be decoded in that time. */
const SETUP_COST = 16 * KIB;

/** What a scan adds to its run's stats. */
export interface ScanCounters {
  filesRead: number;
  filesSkipped: number;
  rowGroupsRead: number;
  rowGroupsSkipped: number;
}

/** A unit, and what the calling thread needs to schedule it. */
export interface Work {
  readonly unit: Unit;
  /** About how many bytes it decodes. */
  readonly cost: number;
  /** About how much memory a thread needs for its pages. */
  readonly footprint: number;
  /** How much of the scan lies behind once it is done, from 0 to 1. */
  readonly progress: number;
  /** Settles when the bytes that were fetched for it are there. */
  readonly arrived: Promise<unknown>;
}

/** The calling thread's side of a scan: it turns files into units, and fetches their bytes ahead of the decoders. */
export class ParquetScan {
  readonly task: ScanTask;
  /** The most rows that are wanted, if the plan says. */
  readonly limit: number | undefined;
  readonly #table: ParquetTable;
  readonly #counters: ScanCounters;
  readonly #prune: boolean;
  readonly #held = new Map<number, Segments>();
  readonly #unread = new Set<number>();
  #made = 0;
  #done = 0;

  constructor(
    table: ParquetTable,
    { schema, filters, limit }: BoundStep<'scan'>,
    counters: ScanCounters,
    prune: boolean,
  ) {
    const filtered = new Set(filters.flatMap((filter) => [...columnsOf(filter)]));
    for (const { name } of schema) filtered.delete(name);
    const fields = [...schema, ...table.schema.filter(({ name }) => filtered.has(name))];
    this.task = { fields, outputCount: schema.length, filters };
    this.limit = limit;
    this.#table = table;
    this.#counters = counters;
    this.#prune = prune;
  }

  /** The units in order. The bytes fetched for each are held until `finish` or `close`. */
  work(): AsyncIterable<Work> {
    const { fetcher } = this.#table;
    const capacity = (): number => (fetcher.hasRoom ? Math.min(2 * fetcher.settings.concurrency, this.depth - 1) : 0);
    return prefetch(this.#start(), { capacity });
  }

  /** Fetches bytes that a decoder has found it needs. */
  read(file: number, start: number, length: number, address: Address): Promise<void> {
    return this.#table.fetcher.fill(this.#table.files[file]!, { start, end: start + length, address });
  }

  /** Counts a unit once, though a run that ends early may never finish it. */
  countAsRead(unit: number): void {
    if (this.#unread.delete(unit)) this.#counters.rowGroupsRead++;
  }

  finish(unit: number): void {
    this.#held.get(unit)?.free();
    this.#held.delete(unit);
    this.#done++;
    this.countAsRead(unit);
  }

  cancel(): void {
    this.#table.cancel();
  }

  /** Call it once no thread is decoding. */
  async close(): Promise<void> {
    for (const segments of this.#held.values()) segments.free();
    this.#held.clear();
    await this.#table.close();
  }

  /** How far to run ahead. Under a limit the first unit may be the last, so this starts small. */
  get depth(): number {
    return this.limit === undefined ? Infinity : this.#done + 1;
  }

  get hasRoom(): boolean {
    return this.#table.fetcher.hasRoom;
  }

  async *#start(): AsyncGenerator<Work> {
    const { files, footers, fetcher } = this.#table;
    const wanted = this.#table.filesFor(this.#prune ? this.task.filters : []);
    this.#counters.filesSkipped += files.length - wanted.length;
    const totalBytes = wanted.reduce((sum, index) => sum + files[index]!.size, 0);
    let bytesBefore = 0;
    let rowsWanted = this.task.filters.length === 0 ? (this.limit ?? Infinity) : Infinity;
    const wantsData = (): boolean => this.task.fields.length > 0;
    for await (const open of footers.open(wanted, () => this.depth, wantsData)) {
      const before = this.#made;
      const candidates = candidatesOf(
        open,
        this.#table.originsOf(open, this.task.fields),
        this.task,
        this.#prune,
        () => this.#counters.rowGroupsSkipped++,
      );
      const together =
        open.file.local || this.limit !== undefined ? 0 : Math.min(fetcher.settings.targetSize, fetcher.allowance / 4);
      for (const group of inGroups(candidates, together)) {
        if (this.#made === before) this.#counters.filesRead++;
        // A few rows of a large row group are better read a window at a time.
        const fetched = this.#fetch(open, rowsWanted < group[0]!.rows / 2 ? [] : group);
        try {
          for (const candidate of group) {
            const progress = (bytesBefore + candidate.progress * open.file.size) / totalBytes;
            yield this.#assign(open, { ...candidate, progress }, fetched, Math.min(candidate.rows, rowsWanted));
            rowsWanted -= candidate.rows;
            if (rowsWanted <= 0) return;
          }
        } finally {
          fetched.segments.free();
        }
      }
      if (this.#made === before) this.#counters.filesSkipped++;
      bytesBefore += open.file.size;
    }
  }

  /** Starts to fetch the chunks of some row groups, if there is memory to spare. What is left is read in windows. */
  #fetch({ file, tail }: NumberedFile, group: readonly Candidate[]): Fetched {
    const { fetcher } = this.#table;
    const segments = new Segments(fetcher.account);
    const chunks = group.flatMap((candidate) => Object.values(candidate.chunks));
    const ranges = file.local ? [] : fetcher.plan(chunks.filter(({ start }) => start < tail.start));
    const bytes = ranges.reduce((sum, { start, end }) => sum + end - start, 0);
    const arrivals: Promise<void>[] = [];
    for (const range of bytes <= fetcher.allowance / 2 && fetcher.canSpare(bytes) ? ranges : []) {
      const segment = segments.tryAllocate(range);
      if (segment) arrivals.push(fetcher.fill(file, segment));
    }
    segments.retain(tail);
    return { segments, arrivals };
  }

  #assign(open: NumberedFile, { progress, ...candidate }: Candidate, fetched: Fetched, rows: number) {
    const { fetcher } = this.#table;
    const { local } = open.file;
    const chunks = Object.values(candidate.chunks);
    const held = new Segments(fetcher.account);
    const arrivals = fetched.segments.list.flatMap((segment, position) => {
      if (!chunks.some(({ start, end }) => findBytes([segment], start, end) !== 0)) return [];
      held.retain(segment);
      return [fetched.arrivals[position]];
    });
    const part = rows / candidate.rows;
    // Each column holds two windows, and several threads may be at work.
    const remoteWindow = Math.min(fetcher.settings.targetSize, (part * fetcher.allowance) / (4 * chunks.length + 1));
    const windowSize = local ? LOCAL_WINDOW : Math.ceil(Math.max(LEAST_REMOTE_WINDOW, remoteWindow));
    const { alwaysCompressed, chainedPages } = open.metadata.quirks;
    const wholeLimit = Math.max(LEAST_WHOLE_PAGE, fetcher.allowance / Math.max(1, chunks.length));
    const unit = {
      ...candidate,
      index: this.#made++,
      file: open.index,
      ranges: [{ start: 0, end: rows }],
      rules: { alwaysCompressed, chainedPages, wholeLimit },
      local,
      loaded: [...held.list],
      windowSize,
    };
    this.#held.set(unit.index, held);
    this.#unread.add(unit.index);
    const cost = chunks.reduce((sum, { decodedSize }) => sum + part * decodedSize + SETUP_COST + 4 * rows, 0);
    const page = Math.min(USUAL_PAGE, wholeLimit);
    const footprint = chunks.reduce((sum, { start, end, decodedSize }) => {
      const window = findBytes(held.list, start, end) !== 0 ? 0 : page + (local ? 0 : 2 * windowSize);
      return sum + Math.min(decodedSize, page) + Math.min(end - start, window);
    }, 0);
    const arrived = Promise.all(arrivals);
    arrived.catch(() => {}); // Reported when the unit's turn comes, if it does.
    return { unit, cost, footprint, progress, arrived };
  }
}

/** Segments on their way, then the file's tail, which is there already. */
interface Fetched {
  readonly segments: Segments;
  readonly arrivals: readonly Promise<void>[];
}

/** Runs of row groups of about `bytes` in all, so that small ones can share a request. */
function* inGroups(candidates: Iterable<Candidate>, bytes: number): Generator<Candidate[]> {
  let group: Candidate[] = [];
  let total = 0;
  for (const candidate of candidates) {
    const size = Object.values(candidate.chunks).reduce((sum, { start, end }) => sum + end - start, 0);
    if (group.length > 0 && (total + size >= bytes || group.length === MOST_TOGETHER)) {
      yield group;
      [group, total] = [[], 0];
    }
    group.push(candidate);
    total += size;
  }
  if (group.length > 0) yield group;
}
