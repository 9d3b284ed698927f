// Narrows row groups to the rows whose pages may match, by the page index.
import type { BoundExpression } from '../../../plan/bound/plan.js';
import { usesOf } from '../../../plan/statistics/column-paths.js';
import { mayDiffer } from '../../../plan/statistics/pruning.js';
import type { ByteRange } from '../../store/store.js';
import type { Origin } from '../decode/origins.js';
import type { OpenFile } from '../metadata/footer.js';
import type { Leaf } from '../metadata/schema.js';
import { AdaptiveSwitch, TRIAL } from './adaptive-switch.js';
import type { BytesAt, ExtraReads } from './extra-reads.js';
import { columnIndexRange, offsetIndexRange, readColumnIndex, readOffsetIndex } from './page-index.js';
import type { RowGroupBatch } from './row-group-batches.js';
import type { Candidate } from './row-groups.js';
import { narrowRows } from './row-ranges.js';

/** The index has paid for a row group if it leaves no more than this part of the rows. */
const GAIN = 3 / 4;

interface Lookup {
  readonly candidate: Candidate;
  /** The columns whose pages are to be judged, and where the column index of each is. */
  readonly judged: ReadonlyMap<Origin & { kind: 'leaf' }, ByteRange>;
}

/** The offset indexes of all columns come along, so that finding the rows and finding their pages take one wait. */
const rangesOf = ({ candidate, judged }: Lookup): ByteRange[] => [...judged.values(), ...offsetIndexes(candidate)];

export class PageSkipping {
  readonly #reads: ExtraReads;
  readonly #worthwhile = new AdaptiveSwitch();

  constructor(reads: ExtraReads) {
    this.#reads = reads;
  }

  /** Unless the index is `promising`, it is not worth a request, and is used only where it takes none. */
  async apply(
    { columns, candidates }: RowGroupBatch,
    conditions: readonly BoundExpression[],
    promising: boolean,
    signal: AbortSignal,
  ): Promise<void> {
    const reads = this.#reads;
    const { open } = columns;
    const origins = conditions.flatMap(usesOf).map(({ path }) => columns.originOf(path));
    if (origins.some((origin) => origin?.kind === 'row index'))
      for (const candidate of candidates) narrowRows(candidate, conditions);
    const leaves = [...new Set(origins)].flatMap((origin) => (origin?.kind === 'leaf' ? origin.leaf : []));
    const lookups = candidates
      .filter(({ group, share }) => share < 1 || leaves.some((leaf) => columnIndexRange(group, leaf)))
      .flatMap((candidate) => lookupOf(candidate, conditions) ?? []);
    if (lookups.length === 0) return;
    const wanted = lookups.flatMap(rangesOf);
    const requests = open.file.remote ? reads.plan(open, wanted).length : 0;
    const saving = lookups.reduce((sum, { candidate }) => sum + candidate.wholeBytes, 0);
    if ((requests > 0 && !promising) || !reads.isWorthIt(open, wanted, saving)) return;
    await this.#worthwhile.run(lookups, requests > 0 && requests <= TRIAL, async (chosen) => {
      await reads.forEach(open, chosen, rangesOf, (lookup, bytesAt) => judge(lookup, conditions, bytesAt), signal);
      return chosen.filter(({ candidate }) => candidate.share <= GAIN).length;
    });
  }

  /** Finds the pages of some row groups, where that is worth a read, so that each can be fetched alone. */
  async locate(open: OpenFile, candidates: readonly Candidate[]): Promise<void> {
    const saving = candidates.reduce((sum, { bytes }) => sum + bytes, 0);
    if (this.#reads.isWorthIt(open, candidates.flatMap(offsetIndexes), saving))
      await this.#reads.forEach(open, candidates, offsetIndexes, locatePages, new AbortController().signal);
  }
}

function offsetIndexes({ columns, group, chunks }: Candidate): ByteRange[] {
  return columns.leaves.flatMap(([, leaf]) => (!chunks[leaf.index]!.pages && offsetIndexRange(group, leaf)) || []);
}

/** A condition that the footer shows to hold for every value has nothing to say of pages. */
function lookupOf(candidate: Candidate, conditions: readonly BoundExpression[]): Lookup | undefined {
  if (candidate.ruledOut) return undefined;
  const judged = new Map<Origin & { kind: 'leaf' }, ByteRange>();
  const open = conditions.filter((condition) => mayDiffer(condition, candidate.boundsOf));
  for (const { path } of open.flatMap(usesOf)) {
    const origin = candidate.columns.originOf(path);
    const range = origin?.kind === 'leaf' && columnIndexRange(candidate.group, origin.leaf);
    if (range) judged.set(origin, range);
  }
  return judged.size > 0 || candidate.share < 1 ? { candidate, judged } : undefined;
}

function judge({ candidate, judged }: Lookup, conditions: readonly BoundExpression[], bytesAt: BytesAt): void {
  for (const [origin, range] of judged) {
    const [pages, bytes] = [pagesOf(candidate, origin.leaf, bytesAt), bytesAt(range)];
    // A copy, since the zones outlive the read.
    const zones =
      pages && bytes && readColumnIndex(Buffer.from(bytes), candidate.group, origin.leaf, origin.slot.type, pages);
    if (zones) candidate.zones.set(origin, zones);
  }
  narrowRows(candidate, conditions);
  if (!candidate.ruledOut && candidate.share < 1) locatePages(candidate, bytesAt);
}

function pagesOf({ group, chunks }: Candidate, leaf: Leaf, bytesAt: BytesAt) {
  const [chunk, range] = [chunks[leaf.index]!, offsetIndexRange(group, leaf)];
  return chunk.pages ?? (range && readOffsetIndex(bytesAt(range), group, leaf, chunk));
}

function locatePages(candidate: Candidate, bytesAt: BytesAt): void {
  const { chunks, columns } = candidate;
  for (const [, leaf] of columns.leaves)
    chunks[leaf.index] = { ...chunks[leaf.index]!, pages: pagesOf(candidate, leaf, bytesAt) };
}
