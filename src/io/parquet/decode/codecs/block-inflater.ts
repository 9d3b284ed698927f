import type { Account } from '../../../../memory/account.js';
import type { Address } from '../../../../memory/heap.js';
import { Region } from '../../../../memory/region.js';
import { KIB } from '../../../../memory/sizes.js';
import { Progress } from '../../../codecs/lz4.js';
import { Codec } from '../../format.js';
import { type Inflater, PIECE } from '../../page-stream.js';
import type { StoredPage } from './stored-page.js';

const STATE_SIZE = 8 * KIB;
const LONGEST_VARINT = 5;

/** Decompresses one block of Snappy or LZ4. */
export class BlockInflater implements Inflater {
  /** LZ4 never copies from further back, and nor do most Snappy compressors. */
  readonly history = 64 * KIB;
  readonly #snappy: boolean;
  readonly #stored: StoredPage;
  readonly #storedSize: number;
  readonly #size: number;
  readonly #state: Region;
  /** All of the output, once a copy has reached beyond the history. */
  readonly #whole: Region;
  #made = 0;

  constructor(account: Account, codec: Codec.SNAPPY | Codec.LZ4_RAW, stored: StoredPage, size: number) {
    this.#snappy = codec === Codec.SNAPPY;
    this.#stored = stored;
    this.#storedSize = stored.remaining;
    this.#size = size;
    this.#state = new Region(account);
    this.#whole = new Region(account);
  }

  async inflate(start: Address, out: Address, room: number, last: boolean): Promise<number> {
    if (this.#state.address === 0) await this.#begin();
    let made = this.#whole.address === 0 ? await this.#decode(start, out, room, last) : undefined;
    if (made === undefined) {
      const lacksHistory = this.#snappy && out - start < this.#made;
      if (this.#whole.address === 0 && !(lacksHistory && (await this.#decodeWhole())))
        throw new RangeError('a copy reaches back before the start');
      this.#stored.heap.kernels.copy(out, this.#whole.address + this.#made, room);
      made = room;
    }
    this.#made += made;
    return made;
  }

  close(): void {
    this.#state.free();
    this.#whole.free();
  }

  /** Gives the bytes made, or nothing if a copy reaches back before `start`. */
  async #decode(start: Address, out: Address, room: number, last: boolean): Promise<number | undefined> {
    const stored = this.#stored;
    const { heap } = stored;
    const decode = this.#snappy ? heap.kernels.snappyDecode : heap.kernels.lz4Decode;
    const state = this.#state.address;
    let made = 0;
    for (let moved = true; moved; ) {
      const { address, length } = await stored.peek(Math.max(PIECE, room - made));
      if (!decode(state, start, out + made, room - made, address, length)) return undefined;
      const [consumed, produced] = [heap.u32(state + Progress.CONSUMED), heap.u32(state + Progress.PRODUCED)];
      stored.consume(consumed);
      made += produced;
      moved = consumed > 0 && stored.remaining > 0 && (last || made < room);
    }
    const unfinished = stored.remaining > 0 || heap.u32(state + Progress.UNFINISHED) > 0;
    if (last ? made < room || unfinished : made === 0) throw new RangeError('the size is not the one in the header');
    return made;
  }

  async #decodeWhole(): Promise<boolean> {
    this.#stored.consume(this.#stored.remaining - this.#storedSize);
    await this.#begin();
    const whole = this.#whole.renew(this.#size);
    return (await this.#decode(whole, whole, this.#size, true)) !== undefined;
  }

  async #begin(): Promise<void> {
    const stored = this.#stored;
    const { kernels } = stored.heap;
    (this.#snappy ? kernels.startSnappy : kernels.startLz4)(this.#state.renew(STATE_SIZE));
    if (!this.#snappy) return;
    // A Snappy block starts with its decoded size, as a varint.
    const { address, length } = await stored.peek(LONGEST_VARINT);
    const bytes = stored.heap.bytes(address, length);
    const size = bytes.findIndex((byte) => byte < 128) + 1;
    const claimed = bytes.subarray(0, size).reduceRight((sum, byte) => sum * 128 + (byte & 127), 0);
    if (size === 0 || claimed !== this.#size) throw new RangeError('the size is not the one in the header');
    stored.consume(size);
  }
}
