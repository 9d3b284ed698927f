// Rules out row groups that lack the values that a filter asks for, by their bloom filters or else their dictionaries.
import { SpillwayError } from '../../../errors/spillway-error.js';
import type { Account } from '../../../memory/account.js';
import { Arena } from '../../../memory/arena.js';
import type { BoundExpression } from '../../../plan/bound/plan.js';
import { usesOf } from '../../../plan/statistics/column-paths.js';
import { type ColumnBounds, compareOrdered, type Ordered } from '../../../plan/statistics/pruning.js';
import { sizeOf } from '../../fetch/segments.js';
import type { ByteRange } from '../../store/store.js';
import type { Origin } from '../table/origins.js';
import { AdaptiveSwitch, TRIAL } from './adaptive-switch.js';
import { bloomLayout, bloomRange, bloomTest } from './bloom-filter.js';
import { dictionaryRange, dictionaryTest } from './dictionary.js';
import type { BytesAt, ExtraReads } from './extra-reads.js';
import { optionalRange } from './optional.js';
import { hasPlainForms, plainForms } from './plain-forms.js';
import type { RowGroupBatch } from './row-group-batches.js';
import type { Candidate } from './row-groups.js';

/** Once the page index has left less of a row group than this, reading that is as quick as asking. */
const LEAST_SHARE = 1 / 4;
/** A dictionary that is more of its row group than this takes nearly as long to search as the rows do. */
const MOST_DICTIONARY = 1 / 2;

/** What can tell that a chunk lacks a value, and where it is. */
interface KeyBitmap {
  readonly origin: Origin & { kind: 'leaf' };
  /** The footer's bounds, which are nearly always values of the chunk. */
  readonly bounds: readonly (Ordered | undefined)[];
  kind: 'bloom filter' | 'bloom header' | 'dictionary';
  range: ByteRange;
}

interface Inquiry {
  readonly candidate: Candidate;
  readonly bitmaps: readonly KeyBitmap[];
}

const rangesOf = ({ bitmaps }: Inquiry): ByteRange[] => bitmaps.map(({ range }) => range);

export class Membership {
  readonly #account: Account;
  readonly #reads: ExtraReads;
  readonly #worthwhile = new AdaptiveSwitch();

  constructor(account: Account, reads: ExtraReads) {
    this.#account = account;
    this.#reads = reads;
  }

  async apply({ columns, candidates }: RowGroupBatch, conditions: readonly BoundExpression[], signal: AbortSignal) {
    const { open } = columns;
    const reads = this.#reads;
    const isWorthIt = (inquiries: readonly Inquiry[]): boolean => {
      const stake = inquiries.reduce((sum, { candidate }) => sum + candidate.bytes, 0);
      return reads.isWorthIt(open, inquiries.flatMap(rangesOf), stake);
    };
    const inquiries = candidates.flatMap((candidate) => inquiryOf(candidate, conditions) ?? []);
    if (inquiries.length === 0 || !isWorthIt(inquiries)) return;
    const atOnce = open.file.remote && reads.plan(open, inquiries.flatMap(rangesOf)).length <= TRIAL;
    await this.#worthwhile.play(inquiries, atOnce, async (chosen) => {
      const headers = chosen.flatMap(({ bitmaps }) => bitmaps).filter(({ kind }) => kind === 'bloom header');
      const measure = (bitmap: KeyBitmap, bytesAt: BytesAt): void => {
        const range = optionalRange(open.metadata, bitmap.range.start, bloomLayout(bytesAt(bitmap.range))?.length);
        if (range) [bitmap.kind, bitmap.range] = ['bloom filter', range];
      };
      await reads.forEach(open, headers, ({ range }) => [range], measure, signal);
      if (headers.length > 0 && !isWorthIt(chosen)) return 0;
      await reads.forEach(open, chosen, rangesOf, (inquiry, at) => this.#sift(inquiry, conditions, at), signal);
      return chosen.filter(({ candidate }) => candidate.ruledOut).length;
    });
  }

  async #sift(
    { candidate, bitmaps }: Inquiry,
    conditions: readonly BoundExpression[],
    bytesAt: BytesAt,
  ): Promise<void> {
    const arena = new Arena(this.#account);
    const tests = new Map<Origin, Partial<ColumnBounds>>();
    try {
      for (const { origin, kind, range } of bitmaps) {
        const { leaf, slot } = origin;
        const bytes = bytesAt(range);
        if (!bytes) continue;
        const mayHold =
          kind === 'dictionary' ? await dictionaryTest(arena, candidate.group, leaf, bytes) : bloomTest(arena, bytes);
        if (mayHold) tests.set(origin, { mayEqual: (value) => plainForms(leaf, slot.type, value).some(mayHold) });
      }
      if (!candidate.mayMatch(conditions, (origin) => tests.get(origin))) candidate.ranges = [];
    } catch (error) {
      // The row group stays, and its decoder reports a damaged dictionary with its place.
      if (!(error instanceof SpillwayError)) throw error;
    } finally {
      arena.clear();
    }
  }
}

/** What to read of a row group, if anything that it says could rule the row group out. */
function inquiryOf(candidate: Candidate, conditions: readonly BoundExpression[]): Inquiry | undefined {
  if (candidate.share < LEAST_SHARE) return undefined;
  const bitmaps = new Map<Origin, KeyBitmap>();
  for (const { path, seeks } of conditions.flatMap(usesOf)) {
    const origin = seeks ? candidate.columns.originOf(path) : undefined;
    if (origin?.kind !== 'leaf' || !hasPlainForms(origin.leaf)) continue;
    const [source, bounds] = [sourceOf(candidate, origin), candidate.boundsOf(path.column, path.fields)];
    if (source) bitmaps.set(origin, { origin, bounds: [bounds?.min, bounds?.max], ...source });
  }
  const atBest = (origin: Origin): Partial<ColumnBounds> | undefined => {
    const bounds = bitmaps.get(origin)?.bounds;
    const mayEqual = (value: Ordered) => bounds!.some((end) => end !== undefined && compareOrdered(end, value) === 0);
    return bounds && { mayEqual };
  };
  if (bitmaps.size === 0 || candidate.mayMatch(conditions, atBest)) return undefined;
  return { candidate, bitmaps: [...bitmaps.values()] };
}

/** Bloom filters come first: a file keeps them side by side, where each dictionary takes a read of its own. */
function sourceOf(candidate: Candidate, { leaf }: KeyBitmap['origin']): Pick<KeyBitmap, 'kind' | 'range'> | undefined {
  const bloom = bloomRange(candidate.group, leaf);
  if (bloom) return { kind: bloom.whole ? 'bloom filter' : 'bloom header', range: bloom };
  const range = dictionaryRange(candidate.group, leaf, candidate.chunks[leaf.index]!);
  return range && sizeOf([range]) <= MOST_DICTIONARY * candidate.bytes ? { kind: 'dictionary', range } : undefined;
}
