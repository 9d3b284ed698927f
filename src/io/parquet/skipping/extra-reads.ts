import { KIB } from '../../../memory/sizes.js';
import { unlessAborted } from '../../../streams/abortable.js';
import type { Fetcher } from '../../fetch/fetcher.js';
import { type PlannedRange, planRanges } from '../../fetch/range-planner.js';
import { findBytes, Segments, sizeOf } from '../../fetch/segments.js';
import type { ByteRange } from '../../store/store.js';
import type { OpenFile } from '../metadata/footer.js';

/** Indexes are small, so what lies between them is read only if that is small too. */
const MERGE_GAP = { remote: 64 * KIB, local: 8 * KIB };
/** What is read to avoid some bytes may cost this part of them. */
const MOST_COST = 1 / 4;
/** A request is taken to cost this part of `mergeGap` in bytes. These are short, and go out together. */
const REQUEST_COST = 1 / 8;
/** Extra reads in flight take at most this part of the memory for reading ahead. */
const SHARE = 1 / 4;

/** The bytes of a range that was asked for, unless there was no room for them. */
export type BytesAt = (range: ByteRange) => Buffer | undefined;

/** Reads what a scan can do without: page indexes, bloom filters and dictionaries. Some may be in the file's tail. */
export class ExtraReads {
  readonly fetcher: Fetcher;
  readonly #inFlight = new Set<Promise<unknown>>();
  #bytesInFlight = 0;

  constructor(fetcher: Fetcher) {
    this.fetcher = fetcher;
  }

  /** The reads that it takes to have some ranges. */
  plan({ file, tail }: OpenFile, wanted: readonly ByteRange[]): PlannedRange[] {
    const { settings } = this.fetcher;
    const mergeGap = Math.min(settings.mergeGap, MERGE_GAP[file.remote ? 'remote' : 'local']);
    const missing = wanted.filter(({ start }) => start < tail.start);
    return planRanges(missing, { ...settings, mergeGap });
  }

  /** Whether some ranges cost little beside the possible `saving`, the bytes that they may show to be unwanted. */
  isWorthIt(open: OpenFile, wanted: readonly ByteRange[], saving: number): boolean {
    const plan = this.plan(open, wanted);
    const perRequest = open.file.remote ? REQUEST_COST * this.fetcher.settings.mergeGap : 0;
    return sizeOf(plan) + plan.length * perRequest <= MOST_COST * saving;
  }

  /** Calls `use` for each item with the bytes of its ranges. As many are fetched at once as memory allows. */
  async forEach<Item>(
    open: OpenFile,
    items: readonly Item[],
    rangesOf: (item: Item) => readonly ByteRange[],
    use: (item: Item, bytesAt: BytesAt) => void | Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    const plan = this.plan(open, items.flatMap(rangesOf));
    const bytes = sizeOf(plan);
    const room = SHARE * this.fetcher.allowance;
    if (bytes > room) {
      const half = Math.ceil(items.length / 2);
      for (const part of items.length > 1 ? [items.slice(0, half), items.slice(half)] : [])
        await this.forEach(open, part, rangesOf, use, signal);
      return;
    }
    while (bytes > 0 && this.#inFlight.size > 0 && this.#bytesInFlight + bytes > room)
      await Promise.race(this.#inFlight);
    const reading = this.#read(open, plan, signal, async (bytesAt) => {
      for (const item of items) await use(item, bytesAt);
    });
    const forget = (): void => {
      this.#inFlight.delete(settled);
      this.#bytesInFlight -= bytes;
    };
    const settled = reading.then(forget, forget);
    this.#inFlight.add(settled);
    this.#bytesInFlight += bytes;
    await reading;
  }

  async #read(
    { file, tail }: OpenFile,
    plan: readonly ByteRange[],
    signal: AbortSignal,
    use: (bytesAt: BytesAt) => Promise<void>,
  ): Promise<void> {
    signal.throwIfAborted();
    const { fetcher } = this;
    using segments = new Segments(fetcher.account);
    for (const range of fetcher.canSpare(sizeOf(plan)) ? plan : []) segments.tryAllocate(range);
    await unlessAborted(Promise.all(segments.list.map((segment) => fetcher.fill(file, segment))), signal);
    segments.retain(tail);
    await use(({ start, end }) => {
      const address = findBytes(segments.list, start, end);
      return address === 0 ? undefined : segments.view({ start, end, address });
    });
  }
}
