import { KIB, MIB } from '../../../memory/sizes.js';
import type { Fetcher } from '../../fetch/fetcher.js';
import { findBytes, Segments, sizeOf } from '../../fetch/segments.js';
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
  readonly arrived: Promise<unknown>;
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

  /** Makes a split of a row group, whose whole pages fit `pageRoom`. The caller frees `held` once the split is done. */
  workFor(
    candidate: Candidate,
    index: number,
    progress: number,
    pageRoom: number,
  ): { work: ScheduledRowGroup; held: Segments } {
    const fetcher = this.#fetcher;
    const { columns, firstRow, rows, ranges, share } = candidate;
    const { open, origins } = columns;
    const { local, spooled } = open.file;
    const chunks = Object.values(candidate.chunks);
    const held = new Segments(fetcher.account);
    const arrivals = this.list.flatMap((segment, position) => {
      if (!chunks.some(({ start, end }) => start < segment.end && segment.start < end)) return [];
      held.retain(segment);
      return [this.#arrivals[position]];
    });
    // Each column holds two windows, and several threads may be at work.
    const remoteWindow = Math.min(fetcher.settings.targetSize, (share * fetcher.allowance) / (4 * chunks.length + 1));
    const windowSize = local || spooled ? LOCAL_WINDOW : Math.ceil(Math.max(LEAST_REMOTE_WINDOW, remoteWindow));
    const { alwaysCompressed, chainedPages } = open.metadata.quirks;
    const wholeLimit = Math.max(LEAST_WHOLE_PAGE, Math.min(fetcher.allowance, pageRoom) / Math.max(1, chunks.length));
    const split: RowGroupSplit = {
      index,
      file: open.index,
      place: columns.placeOf(candidate.index),
      firstRow,
      rows,
      ranges,
      origins,
      chunks: candidate.chunks,
      deferred: this.#deferred,
      rules: { alwaysCompressed, chainedPages, wholeLimit },
      local,
      loaded: [...held.list],
      windowSize,
    };
    const cost = chunks.reduce((sum, { decodedSize }) => sum + share * (decodedSize + 4 * rows) + SETUP_COST, 0);
    const page = Math.min(USUAL_PAGE, wholeLimit);
    const pages = chunks.reduce((sum, { start, end, decodedSize }) => {
      const window = findBytes(held.list, start, end) !== 0 ? 0 : page + (local ? 0 : 2 * windowSize);
      return sum + Math.min(decodedSize, page) + Math.min(end - start, window);
    }, 0);
    const footprint = pages + (ROW_COPIES * chunks.reduce((sum, { decodedSize }) => sum + decodedSize, 0)) / rows;
    const arrived = Promise.all(arrivals);
    arrived.catch(() => {}); // Reported when the split's turn comes, if it does.
    return { work: { split, cost, footprint, progress, arrived }, held };
  }
}
