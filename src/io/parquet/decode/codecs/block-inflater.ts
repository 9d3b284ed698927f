import type { Account } from '../../../../memory/account.js';
import type { Address } from '../../../../memory/heap.js';
import { Region } from '../../../../memory/region.js';
import { KIB } from '../../../../memory/sizes.js';
import { andThen, isPending, type MaybePromise } from '../../../../streams/maybe-promise.js';
import { Progress } from '../../../codecs/lz4.js';
import { Codec } from '../../format.js';
import { type Inflater, PIECE } from '../../page-stream.js';
import type { StoredPage } from './stored-page.js';
import { BLOCK_STATE, type BlockCodec, LONGEST_VARINT, startBlock } from './whole-block.js';

/** Decompresses one block of Snappy or LZ4, a piece at a time. */
export class BlockInflater implements Inflater {
  /** LZ4 never copies from further back, and nor do most Snappy compressors. */
  readonly history = 64 * KIB;
  readonly #codec: BlockCodec;
  readonly #stored: StoredPage;
  readonly #storedSize: number;
  readonly #size: number;
  readonly #state: Region;
  /** All of the output, once a copy has reached beyond the history. */
  readonly #whole: Region;
  #made = 0;

  constructor(account: Account, codec: BlockCodec, stored: StoredPage, size: number) {
    this.#codec = codec;
    this.#stored = stored;
    this.#storedSize = stored.remaining;
    this.#size = size;
    this.#state = new Region(account);
    this.#whole = new Region(account);
  }

  inflate(start: Address, out: Address, room: number, last: boolean): MaybePromise<number> {
    if (this.#state.address === 0) return andThen(this.#begin(), () => this.inflate(start, out, room, last));
    if (this.#whole.address !== 0) return this.#copyFromWhole(out, room);
    return andThen(this.#decode(start, out, room, last), (made) => {
      if (made === undefined) return this.#decodeWhole(out - start).then(() => this.#copyFromWhole(out, room));
      this.#made += made;
      return made;
    });
  }

  close(): void {
    this.#state.free();
    this.#whole.free();
  }

  /** Gives the bytes made, or nothing if a copy reaches back before `start`. */
  #decode(start: Address, out: Address, room: number, last: boolean, done = 0): MaybePromise<number | undefined> {
    const stored = this.#stored;
    const { heap } = stored;
    const decode = this.#codec === Codec.SNAPPY ? heap.kernels.snappyDecode : heap.kernels.lz4Decode;
    const state = this.#state.address;
    let made = done;
    for (let moved = true; moved; ) {
      const input = stored.peek(Math.max(PIECE, room - made));
      if (isPending(input)) return input.then(() => this.#decode(start, out, room, last, made));
      if (!decode(state, start, out + made, room - made, input.address, input.length)) return undefined;
      const consumed = heap.u32(state + Progress.CONSUMED);
      stored.consume(consumed);
      made += heap.u32(state + Progress.PRODUCED);
      moved = consumed > 0 && stored.remaining > 0 && (last || made < room);
    }
    const unfinished = stored.remaining > 0 || heap.u32(state + Progress.UNFINISHED) > 0;
    if (last ? made < room || unfinished : made === 0) throw new RangeError('the size is not the one in the header');
    return made;
  }

  /** For when a copy has reached back beyond the `history` bytes that were kept. */
  async #decodeWhole(history: number): Promise<void> {
    if (this.#codec === Codec.SNAPPY && history < this.#made) {
      this.#stored.consume(this.#stored.remaining - this.#storedSize);
      await this.#begin();
      const whole = this.#whole.renew(this.#size);
      if ((await this.#decode(whole, whole, this.#size, true)) !== undefined) return;
    }
    throw new RangeError('a copy reaches back before the start');
  }

  #copyFromWhole(out: Address, room: number): number {
    this.#stored.heap.kernels.copy(out, this.#whole.address + this.#made, room);
    this.#made += room;
    return room;
  }

  #begin(): MaybePromise<void> {
    const stored = this.#stored;
    const state = this.#state.renew(BLOCK_STATE);
    return andThen(stored.peek(LONGEST_VARINT), (head) => {
      const header = startBlock(stored.heap, this.#codec, state, head, this.#size);
      if (header < 0) throw new RangeError('the size is not the one in the header');
      stored.consume(header);
    });
  }
}
