import { checkColumnBytes } from '../../../compute/take.js';
import type { Account } from '../../../memory/account.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { Region } from '../../../memory/region.js';
import { corrupt } from '../faults.js';
import { Physical } from '../format.js';
import type { LeafType } from '../leaf-type.js';
import type { PageStream } from '../page-stream.js';
import { fromFixed, fromSpans, SPAN, spansFor, storedWidth } from '../stored-values.js';
import type { Decoder } from './decoder.js';
import { consumeSpans } from './plain.js';

const STATE_SIZE = 640;
/** Four varints. */
const LONGEST_HEADER = 40;

/** One sequence of DELTA_BINARY_PACKED integers. */
class Deltas {
  readonly #state: Region;
  #stream: PageStream | undefined;
  #owned = false;

  constructor(account: Account) {
    this.#state = new Region(account);
  }

  /** With `apart`, more follows in the page, so the sequence is split off from it. */
  async start(page: PageStream, apart: boolean): Promise<void> {
    const { kernels } = page.account.heap;
    const state = this.#state.renew(STATE_SIZE);
    await page.need(Math.min(LONGEST_HEADER, page.remaining), 'deltas');
    const header = kernels.startDelta(state, page.address, page.length);
    if (header === 0) throw corrupt("the header of a page's deltas is malformed");
    page.consume(header);
    this.#release();
    while (apart && kernels.measureDelta(state, page.address, page.length) < 0) await page.more('deltas');
    this.#stream = apart ? await page.split(kernels.measureDelta(state, page.address, page.length), 'deltas') : page;
    this.#owned = apart;
  }

  read({ heap, kernels }: Arena, width: number, target: Address, count: number): number {
    const stream = this.#stream!;
    const done = kernels.readDelta(this.#state.address, stream.address, stream.length, width, target, count);
    stream.consume(heap.u32(this.#state.address));
    return done;
  }

  /** The next `count` as u32, from a sequence that was split off. */
  lengths(arena: Arena, count: number): Address {
    const target = arena.allocate(4 * count);
    if (this.read(arena, 4, target, count) < count) throw corrupt("a page's lengths are too few or malformed");
    return target;
  }

  free(): void {
    this.#release();
    this.#state.free();
  }

  #release(): void {
    if (this.#owned) this.#stream?.close();
    this.#owned = false;
  }
}

/** The three delta encodings, over the pages of one chunk. */
export class DeltaDecoders {
  readonly #leaf: LeafType;
  readonly #numbers: Deltas;
  readonly #prefixes: Deltas;
  /** The last string. It outlives its page, since some old writers took the next page's first prefix from it. */
  readonly #last: Region;
  #lastLength = 0;

  constructor(account: Account, leaf: LeafType) {
    this.#leaf = leaf;
    this.#numbers = new Deltas(account);
    this.#prefixes = new Deltas(account);
    this.#last = new Region(account);
  }

  async integers(page: PageStream): Promise<Decoder> {
    const width = storedWidth(this.#leaf);
    await this.#numbers.start(page, false);
    return {
      read: (arena, target, start, count) => {
        const stored = arena.allocate(width * count);
        const done = this.#numbers.read(arena, width, stored, count);
        fromFixed(arena, this.#leaf, stored, target, start, done);
        return done;
      },
    };
  }

  /** DELTA_LENGTH_BYTE_ARRAY, or with `prefixed`, DELTA_BYTE_ARRAY. */
  async strings(page: PageStream, prefixed: boolean): Promise<Decoder> {
    const leaf = this.#leaf;
    if (prefixed) await this.#prefixes.start(page, true);
    await this.#numbers.start(page, true);
    // Lengths that are decoded but whose bytes were not in the window. The caller asks again for just those.
    let pending = { lengths: 0, count: 0 };
    return {
      read: (arena, target, start, count) => {
        const lengths = pending.count > 0 ? pending.lengths : this.#numbers.lengths(arena, count);
        const spans = spansFor(arena, leaf, target, start, count);
        const done = arena.kernels.measuredSpans(spans, page.address, page.length, lengths, count);
        pending = { lengths: lengths + 4 * done, count: count - done };
        consumeSpans(arena.heap, page, spans, done);
        if (prefixed && done > 0) this.#joinPrefixes(arena, spans, done);
        if (
          leaf.physical === Physical.FIXED_LEN_BYTE_ARRAY &&
          !arena.kernels.spansHaveLength(spans, leaf.fixedLength, done)
        ) {
          throw corrupt(`a value does not have the fixed length of ${leaf.fixedLength} bytes`);
        }
        fromSpans(arena, leaf, spans, target, start, done);
        return done;
      },
    };
  }

  free(): void {
    this.#numbers.free();
    this.#prefixes.free();
    this.#last.free();
  }

  #joinPrefixes(arena: Arena, spans: Address, count: number): void {
    const { heap, kernels } = arena;
    const prefixes = this.#prefixes.lengths(arena, count);
    const size = kernels.measurePrefixed(spans, prefixes, this.#lastLength, count);
    if (size < 0) throw corrupt('a prefix is longer than the value before it');
    kernels.joinPrefixed(arena.allocate(checkColumnBytes(size)), spans, prefixes, this.#last.address, count);
    const last = spans + (count - 1) * SPAN;
    this.#lastLength = heap.u32(last + 4);
    kernels.copy(this.#last.renew(this.#lastLength), heap.u32(last), this.#lastLength);
  }
}
