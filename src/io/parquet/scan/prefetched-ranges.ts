import { KIB, MIB } from '../../../memory/sizes.js';
import type { Fetcher } from '../../fetch/fetcher.js';
import { findBytes, type Segment, Segments, sizeOf } from '../../fetch/segments.js';
import type { RowGroupSplit } from '../decode/split.js';
import type { OpenFile } from '../metadata/footer.js';
import type { Candidate } from '../skipping/row-groups.js';
import type { FetchPlan } from './fetch-plan.js';

/** A local read costs microseconds, so it only needs to cover several small pages. */
const LOCAL_WINDOW = 64 * KIB;
const LEAST_REMOTE_WINDOW = 128 * KIB;
/** A smaller page takes no more memory whole than in pieces. */
const LEAST_WHOLE_PAGE = 256 * KIB;
/** Pages are rarely larger. */
const USUAL_PAGE = 1.25 * MIB;
/** A batch has one row at least, however large, and a row is held this many times over on its way out. */
const ROW_COPIES = 6;
/** What opening a file or a column's chunk costs, as the bytes that could be decoded in that time. */
const SETUP_COST = 16 * KIB;

/** A split, and what the calling thread needs to schedule it. */
export interface ScheduledRowGroup {
  readonly split: RowGroupSplit;
  /** About how many bytes it decodes. */
  readonly cost: number;
  /** About how much memory a thread needs for its pages and for a row. */
  readonly footprint: number;
  /** How much of the scan lies behind once it is done, from 0 to 1. */
  readonly progress: number;
  /** Settles when the bytes that were fetched for it are there. */
  readonly arrived?: Promise<unknown> | undefined;
}

/** The bytes of some row groups, on their way, and then the file's tail. Each split holds those that it needs. */
export class PrefetchedRanges extends Segments {
  readonly #fetcher: Fetcher;
  readonly #deferred: readonly number[];
  readonly #arrivals: Promise<void>[] = [];

  /** Starts to fetch, if there is a plan and memory to spare. What is left is read in windows. */
  constructor(fetcher: Fetcher, { file, tail }: OpenFile, plan: FetchPlan | undefined) {
    super(fetcher.account);
    const { ranges = [], deferred = [] } = plan ?? {};
    this.#fetcher = fetcher;
    this.#deferred = [...deferred];
    const bytes = sizeOf(ranges);
    for (const range of bytes <= fetcher.allowance / 2 && fetcher.canSpare(bytes) ? ranges : []) {
      const segment = this.tryAllocate(range);
      if (segment) this.#arrivals.push(fetcher.fill(file, segment));
    }
    this.retain(tail);
  }

  /** Makes a split of a row group, whose whole pages fit `pageRoom`. The caller retains what the split has `loaded`. */
  workFor(
    candidate: Candidate,
    { index, passed, deleted }: Pick<RowGroupSplit, 'index' | 'passed' | 'deleted'>,
    progress: number,
    pageRoom: number,
  ): ScheduledRowGroup {
    const fetcher = this.#fetcher;
    const { columns, firstRow, rows, ranges, share } = candidate;
    const { open, origins } = columns;
    const { local, spooled } = open.file;
    const chunks = Object.values(candidate.chunks);
    const loaded: Segment[] = [];
    const arrivals: Promise<void>[] = [];
    for (let position = 0; position < this.list.length; position++) {
      const segment = this.list[position]!;
      if (!chunks.some(({ start, end }) => start < segment.end && segment.start < end)) continue;
      loaded.push(segment);
      if (position < this.#arrivals.length) arrivals.push(this.#arrivals[position]!);
    }
    const { allowance } = fetcher;
    // Each column holds two windows, and several threads may be at work.
    const remoteWindow = Math.min(fetcher.settings.targetSize, (share * allowance) / (4 * chunks.length + 1));
    const windowSize = local || spooled ? LOCAL_WINDOW : Math.ceil(Math.max(LEAST_REMOTE_WINDOW, remoteWindow));
    const { alwaysCompressed, chainedPages } = open.metadata.quirks;
    const columnRoom = Math.min(allowance, pageRoom) / Math.max(1, chunks.length);
    const wholeLimit = Math.max(LEAST_WHOLE_PAGE, columnRoom);
    const split: RowGroupSplit = {
      index,
      file: open.index,
      place: columns.placeOf(candidate.index),
      firstRow,
      rows,
      ranges,
      passed,
      deleted,
      origins,
      chunks: candidate.chunks,
      deferred: this.#deferred,
      rules: { alwaysCompressed, chainedPages, wholeLimit },
      local,
      loaded,
      windowSize,
      windowRoom: local ? columnRoom : 0,
    };
    const page = Math.min(USUAL_PAGE, wholeLimit);
    let cost = 0;
    let footprint = 0;
    for (const { start, end, decodedSize, pages } of chunks) {
      const window = findBytes(loaded, start, end) !== 0 ? 0 : page + (local ? 0 : 2 * windowSize);
      // A page is decompressed for even one of its rows.
      cost += Math.min(decodedSize, share * decodedSize + (pages ? 0 : USUAL_PAGE)) + share * 4 * rows + SETUP_COST;
      footprint += Math.min(decodedSize, page) + Math.min(end - start, window) + (ROW_COPIES * decodedSize) / rows;
    }
    if (arrivals.length === 0) return { split, cost, footprint, progress };
    const arrived = Promise.all(arrivals);
    arrived.catch(() => {}); // Reported when the split's turn comes, if it does.
    return { split, cost, footprint, progress, arrived };
  }
}
