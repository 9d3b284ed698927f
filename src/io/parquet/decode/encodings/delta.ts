import { checkColumnBytes } from '../../../../compute/column/take.js';
import type { Account } from '../../../../memory/account.js';
import type { Arena } from '../../../../memory/arena.js';
import { Composite } from '../../../../memory/freeable.js';
import type { Address } from '../../../../memory/heap.js';
import { Region } from '../../../../memory/region.js';
import { corrupt } from '../../faults.js';
import { Physical } from '../../format.js';
import type { LeafType } from '../../metadata/leaf-type.js';
import { fromFixed, fromSpans, SPAN, spansFor, storedWidth } from '../../metadata/stored-values.js';
import type { PageStream } from '../../page-stream.js';
import type { Decoder } from './decoder.js';
import { consumeSpans } from './plain.js';

const STATE_SIZE = 640;
/** Four varints. */
const LONGEST_HEADER = 40;
/** Enough to make the cost of a call small, and few enough for a file with a thousand columns. */
const LENGTHS_AHEAD = 2048;

/** One sequence of DELTA_BINARY_PACKED integers. */
class Deltas {
  readonly #state: Region;
  #stream: PageStream | undefined;
  #owned = false;
  /** Lengths that are decoded, of which those in `#waiting` are not used yet. */
  readonly #lengths: Region;
  #waiting = { address: 0, count: 0 };

  constructor(account: Account) {
    this.#state = new Region(account);
    this.#lengths = new Region(account);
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
    this.#waiting.count = 0;
  }

  read({ heap, kernels }: Arena, width: number, target: Address, count: number): number {
    const stream = this.#stream!;
    const done = kernels.readDelta(this.#state.address, stream.address, stream.length, width, target, count);
    stream.consume(heap.u32(this.#state.address));
    return done;
  }

  /** At least one of the next numbers as u32, from a sequence that was split off. They stay until they are consumed. */
  peek(arena: Arena): { readonly address: Address; readonly count: number } {
    if (this.#waiting.count > 0) return this.#waiting;
    const address = this.#lengths.renew(4 * LENGTHS_AHEAD);
    this.#waiting = { address, count: this.read(arena, 4, address, LENGTHS_AHEAD) };
    if (this.#waiting.count === 0) throw corrupt("a page's lengths are too few or malformed");
    return this.#waiting;
  }

  consume(count: number): void {
    this.#waiting = { address: this.#waiting.address + 4 * count, count: this.#waiting.count - count };
  }

  free(): void {
    this.#release();
    this.#state.free();
    this.#lengths.free();
  }

  #release(): void {
    if (this.#owned) this.#stream?.close();
    this.#owned = false;
  }
}

/** The three delta encodings, over the pages of one chunk. */
export class DeltaDecoders extends Composite {
  readonly #leaf: LeafType;
  readonly #numbers: Deltas;
  readonly #prefixes: Deltas;
  /** The last string. It outlives its page, since some old writers took the next page's first prefix from it. */
  readonly #last: Region;
  #lastLength = 0;
  /** Integers on the way to their storage type. */
  readonly #stored: Region;

  constructor(account: Account, leaf: LeafType) {
    super();
    this.#leaf = leaf;
    this.#numbers = this.own(new Deltas(account));
    this.#prefixes = this.own(new Deltas(account));
    this.#last = this.own(new Region(account));
    this.#stored = this.own(new Region(account));
  }

  async integers(page: PageStream): Promise<Decoder> {
    const width = storedWidth(this.#leaf);
    await this.#numbers.start(page, false);
    return {
      read: (arena, target, start, count) => {
        const stored = this.#stored.renew(width * count);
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
    return {
      read: (arena, target, start, most) => {
        const lengths = this.#numbers.peek(arena);
        const prefixes = prefixed ? this.#prefixes.peek(arena) : undefined;
        let count = Math.min(most, lengths.count, prefixes?.count ?? most);
        if (prefixes) count = arena.kernels.stepOfPrefixed(prefixes.address, lengths.address, count);
        const spans = spansFor(arena, leaf, target, start, count);
        const done = arena.kernels.measuredSpans(spans, page.address, page.length, lengths.address, count);
        this.#numbers.consume(done);
        consumeSpans(arena.heap, page, spans, done);
        if (prefixes && done > 0) this.#joinPrefixes(arena, spans, prefixes.address, done);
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

  #joinPrefixes(arena: Arena, spans: Address, prefixes: Address, count: number): void {
    const { heap, kernels } = arena;
    this.#prefixes.consume(count);
    const size = kernels.measurePrefixed(spans, prefixes, this.#lastLength, count);
    if (size < 0) throw corrupt('a prefix is longer than the value before it');
    kernels.joinPrefixed(arena.allocate(checkColumnBytes(size)), spans, prefixes, this.#last.address, count);
    const last = spans + (count - 1) * SPAN;
    this.#lastLength = heap.u32(last + 4);
    kernels.copy(this.#last.renew(this.#lastLength), heap.u32(last), this.#lastLength);
  }
}
