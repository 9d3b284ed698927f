import { KIB } from '../../../memory/sizes.js';
import { columnsOf } from '../../../plan/bound/expressions.js';
import { usesOf } from '../../../plan/statistics/column-paths.js';
import { type PlannedRange, planRanges } from '../../fetch/range-planner.js';
import type { ReadSettings } from '../../fetch/read-options.js';
import { sizeOf } from '../../fetch/segments.js';
import type { ByteRange } from '../../store/store.js';
import { leavesOf } from '../decode/origins.js';
import type { ScanTask } from '../decode/split.js';
import type { Leaf } from '../metadata/schema.js';
import { guessPageCount } from '../skipping/page-index.js';
import type { Candidate, FileColumns } from '../skipping/row-groups.js';
import { wantedBytes } from '../skipping/row-ranges.js';
import type { Selectivity } from '../skipping/selectivity.js';

/** A shorter gap is never worth a request. */
const LEAST_GAP = 16 * KIB;
/** A request that a decoder waits for costs as much as this many that are made ahead. */
const ON_DEMAND = 2;
/** Selectivity is an estimate, so fetching on demand must promise to cost no more than this part of fetching ahead. */
const MARGIN = 3 / 4;
/** A column that is stored in fewer bytes a row has few distinct values, so that many rows have each. */
const MANY_VALUES = 1;
/** Waiting for a first row group must stand to save the price of this many requests. */
const LEAST_SAVING = 16;

const NONE: ReadonlySet<number> = new Set();

/** What to fetch ahead for some row groups. */
export interface FetchPlan {
  readonly ranges: readonly PlannedRange[];
  /** The leaves that are left until a row of theirs passes the filters, by index. */
  readonly deferred: ReadonlySet<number>;
}

/** Chooses the requests of a scan, pricing each at `mergeGap` bytes. */
export class FetchPlanner {
  readonly #settings: ReadSettings;
  readonly #task: ScanTask;
  readonly #selectivity: Selectivity | undefined;
  /**
   * One wave of requests takes no longer than one request. So a scan may make this many more than merging would, to
   * leave out the pages between those that it wants. That suits a lookup, and cannot multiply the requests of a long
   * scan.
   */
  #spareRequests: number;

  /** Without `selectivity`, every column is fetched ahead. */
  constructor(settings: ReadSettings, task: ScanTask, selectivity: Selectivity | undefined) {
    this.#settings = settings;
    this.#task = task;
    this.#selectivity = selectivity;
    this.#spareRequests = settings.concurrency;
  }

  /**
   * Whether to let the first of some row groups show how many rows pass, before the others are fetched. That costs a
   * round trip, so it takes a search for values among many, and far more bytes in the other columns than in those
   * searched.
   */
  isWorthWaitingForFirst(candidates: readonly Candidate[]): boolean {
    const [first] = candidates;
    if (!this.#selectivity || !first?.columns.open.file.remote) return false;
    const searchesMany = this.#task.filters.flatMap(usesOf).some(({ path, seeks }) => {
      const origin = first.columns.originOf(path);
      return seeks && origin?.kind === 'leaf' && sizeOf([first.chunks[origin.leaf.index]!]) >= MANY_VALUES * first.rows;
    });
    if (!searchesMany) return false;
    const all = this.#costAhead(candidates, NONE);
    const tested = this.#costAhead(candidates, this.#deferrable(first.columns));
    return all - tested >= Math.max(tested, LEAST_SAVING * this.#settings.mergeGap);
  }

  /** Whether fetching some row groups would cost less by more than a request, if their pages were located. */
  wantsPages(group: readonly Candidate[]): boolean {
    const located = this.#costDeferred(group, likelyPages);
    if (located === Infinity) return false;
    const asItIs = Math.min(MARGIN * this.#costAhead(group, NONE), this.#costDeferred(group, knownPages));
    return located + this.#settings.mergeGap < asItIs;
  }

  plan(group: readonly Candidate[]): FetchPlan {
    const cost = this.#costDeferred(group, knownPages);
    const defer = cost < Infinity && cost < MARGIN * this.#costAhead(group, NONE);
    const deferred = defer ? this.#deferrable(group[0]!.columns) : NONE;
    const wanted = missingBytes(group, deferred);
    const merged = planRanges(wanted, this.#settings);
    if (group.every(({ share }) => share === 1)) return { ranges: merged, deferred };
    const { mergeGap } = this.#settings;
    const runs = planRanges(wanted, { ...this.#settings, mergeGap: Math.min(LEAST_GAP, mergeGap) });
    const gaps = runs.slice(1).map(({ start }, at) => start - runs[at]!.end);
    const widestMerged = gaps.filter((gap) => gap <= mergeGap).sort((left, right) => right - left)[this.#spareRequests];
    const ranges = planRanges(runs, { ...this.#settings, mergeGap: widestMerged ?? 0 });
    this.#spareRequests -= ranges.length - merged.length;
    return { ranges, deferred };
  }

  /** The leaves that no filter needs. */
  #deferrable({ origins, leaves }: FileColumns): Set<number> {
    const { fields, filters } = this.#task;
    const tested = new Set(filters.flatMap((filter) => [...columnsOf(filter)]));
    const needed = new Set(leavesOf(origins.filter((_, at) => tested.has(fields[at]!.name))).map(({ index }) => index));
    return new Set(leaves.map(([, { index }]) => index).filter((index) => !needed.has(index)));
  }

  #costAhead(group: readonly Candidate[], deferred: ReadonlySet<number>): number {
    const ranges = planRanges(missingBytes(group, deferred), this.#settings);
    return sizeOf(ranges) + this.#settings.mergeGap * ranges.flatMap(({ parts }) => parts).length;
  }

  /** The likely cost of fetching the filters' columns ahead and the others on demand, or Infinity if it is unknown. */
  #costDeferred(group: readonly Candidate[], pagesOf: (candidate: Candidate, leaf: Leaf) => number): number {
    const { columns } = group[0]!;
    const selectivity = this.#selectivity;
    if (this.#task.filters.length === 0 || !columns.open.file.remote || !selectivity?.update()) return Infinity;
    const deferred = this.#deferrable(columns);
    const perRequest = ON_DEMAND * this.#settings.mergeGap;
    let cost = this.#costAhead(group, deferred);
    for (const [, leaf] of columns.leaves.filter(([, { index }]) => deferred.has(index))) {
      for (const candidate of group) {
        const { start, end } = candidate.chunks[leaf.index]!;
        const dictionary = candidate.group.details(leaf).int(9)! - start;
        const [pages, rows] = [pagesOf(candidate, leaf), candidate.share * candidate.rows];
        cost += selectivity.costOnDemand({ bytes: end - start, dictionary, pages, rows }, perRequest);
      }
    }
    return cost;
  }
}

/** A chunk whose pages have not been located is fetched as one. */
function knownPages({ chunks }: Candidate, leaf: Leaf): number {
  return chunks[leaf.index]!.pages?.starts.length ?? 1;
}

function likelyPages({ chunks, group }: Candidate, leaf: Leaf): number {
  return chunks[leaf.index]!.pages?.starts.length ?? guessPageCount(group, leaf);
}

/** The wanted bytes that did not come with the footer. */
function missingBytes(group: readonly Candidate[], deferred: ReadonlySet<number>): ByteRange[] {
  return group.flatMap((candidate) =>
    [...wantedBytes(candidate)]
      .flatMap(([leaf, ranges]) => (deferred.has(leaf) ? [] : ranges))
      .filter(({ start }) => start < candidate.columns.open.tail.start),
  );
}
