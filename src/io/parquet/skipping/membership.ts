// Rules out row groups that lack the values that a filter asks for, by their bloom filters or else their dictionaries.
import { SpillwayError } from '../../../errors/spillway-error.js';
import { Arena } from '../../../memory/arena.js';
import type { BoundExpression } from '../../../plan/bound/plan.js';
import { usesOf } from '../../../plan/statistics/column-paths.js';
import { type ColumnBounds, compareOrdered, type Ordered } from '../../../plan/statistics/pruning.js';
import { sizeOf } from '../../fetch/segments.js';
import type { ByteRange } from '../../store/store.js';
import type { Origin } from '../decode/origins.js';
import type { ModuleCipher } from '../encryption/modules.js';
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
interface ValueIndex {
  readonly origin: Origin & { kind: 'leaf' };
  /** The footer's bounds, which are nearly always values of the chunk. */
  readonly bounds: readonly (Ordered | undefined)[];
  readonly cipher: ModuleCipher | undefined;
  kind: 'bloom filter' | 'bloom header' | 'dictionary';
  range: ByteRange;
}

interface Lookup {
  readonly candidate: Candidate;
  readonly indexes: readonly ValueIndex[];
}

const rangesOf = ({ indexes }: Lookup): ByteRange[] => indexes.map(({ range }) => range);

export class Membership {
  readonly #reads: ExtraReads;
  readonly #worthwhile = new AdaptiveSwitch();

  constructor(reads: ExtraReads) {
    this.#reads = reads;
  }

  async apply({ columns, candidates }: RowGroupBatch, conditions: readonly BoundExpression[], signal: AbortSignal) {
    const { open } = columns;
    const reads = this.#reads;
    const isWorthIt = (lookups: readonly Lookup[]): boolean => {
      const saving = lookups.reduce((sum, { candidate }) => sum + candidate.bytes, 0);
      return reads.isWorthIt(open, lookups.flatMap(rangesOf), saving);
    };
    const lookups = candidates.flatMap((candidate) => lookupOf(candidate, conditions) ?? []);
    if (lookups.length === 0 || !isWorthIt(lookups)) return;
    const atOnce = open.file.remote && reads.plan(open, lookups.flatMap(rangesOf)).length <= TRIAL;
    await this.#worthwhile.run(lookups, atOnce, async (chosen) => {
      const headers = chosen.flatMap(({ indexes }) => indexes).filter(({ kind }) => kind === 'bloom header');
      const measure = (index: ValueIndex, bytesAt: BytesAt): void => {
        const range = optionalRange(
          open.metadata,
          index.range.start,
          bloomLayout(bytesAt(index.range), index.cipher)?.length,
        );
        if (range) [index.kind, index.range] = ['bloom filter', range];
      };
      await reads.forEach(open, headers, ({ range }) => [range], measure, signal);
      if (headers.length > 0 && !isWorthIt(chosen)) return 0;
      await reads.forEach(open, chosen, rangesOf, (lookup, at) => this.#test(lookup, conditions, at), signal);
      return chosen.filter(({ candidate }) => candidate.ruledOut).length;
    });
  }

  async #test({ candidate, indexes }: Lookup, conditions: readonly BoundExpression[], bytesAt: BytesAt): Promise<void> {
    using arena = new Arena(this.#reads.fetcher.account);
    const tests = new Map<Origin, Partial<ColumnBounds>>();
    try {
      for (const { origin, cipher, kind, range } of indexes) {
        const { leaf, slot } = origin;
        const bytes = bytesAt(range);
        if (!bytes) continue;
        const mayHold =
          kind === 'dictionary'
            ? await dictionaryTest(arena, candidate.group, leaf, bytes)
            : bloomTest(arena, bytes, cipher);
        if (mayHold) tests.set(origin, { mayEqual: (value) => plainForms(leaf, slot.type, value).some(mayHold) });
      }
      if (!candidate.mayMatch(conditions, (origin) => tests.get(origin))) candidate.ranges = [];
    } catch (error) {
      // The row group stays, and its decoder reports a damaged dictionary with its place.
      if (!(error instanceof SpillwayError)) throw error;
    }
  }
}

/** What to read of a row group, if anything that it says could rule the row group out. */
function lookupOf(candidate: Candidate, conditions: readonly BoundExpression[]): Lookup | undefined {
  if (candidate.share < LEAST_SHARE) return undefined;
  const indexes = new Map<Origin, ValueIndex>();
  for (const { path, seeks } of conditions.flatMap(usesOf)) {
    const origin = seeks ? candidate.columns.originOf(path) : undefined;
    if (origin?.kind !== 'leaf' || !hasPlainForms(origin.leaf)) continue;
    const [source, bounds] = [sourceOf(candidate, origin), candidate.boundsOf(path.column, path.fields)];
    const cipher = candidate.group.cipher(origin.leaf);
    if (source) indexes.set(origin, { origin, cipher, bounds: [bounds?.min, bounds?.max], ...source });
  }
  const atBest = (origin: Origin): Partial<ColumnBounds> | undefined => {
    const bounds = indexes.get(origin)?.bounds;
    const mayEqual = (value: Ordered) => bounds!.some((end) => end !== undefined && compareOrdered(end, value) === 0);
    return bounds && { mayEqual };
  };
  if (indexes.size === 0 || candidate.mayMatch(conditions, atBest)) return undefined;
  return { candidate, indexes: [...indexes.values()] };
}

/** Bloom filters come first: a file keeps them side by side, where each dictionary takes a read of its own. */
function sourceOf(
  candidate: Candidate,
  { leaf }: ValueIndex['origin'],
): Pick<ValueIndex, 'kind' | 'range'> | undefined {
  const bloom = bloomRange(candidate.group, leaf);
  if (bloom) return { kind: bloom.whole ? 'bloom filter' : 'bloom header', range: bloom };
  const range = dictionaryRange(candidate.group, leaf, candidate.chunks[leaf.index]!);
  return range && sizeOf([range]) <= MOST_DICTIONARY * candidate.bytes ? { kind: 'dictionary', range } : undefined;
}
