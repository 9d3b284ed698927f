import { SpillwayError } from '../../../errors.js';
import type { Account } from '../../../memory/account.js';
import type { Address } from '../../../memory/heap.js';
import { Region } from '../../../memory/region.js';
import { KIB } from '../../../memory/sizes.js';
import { type Inflater, PIECE } from '../page-stream.js';
import type { StoredPage } from './stored-page.js';

const STATE_SIZE = 8 * KIB;

export class SnappyInflater implements Inflater {
  /** The format allows copies from further back, but the usual compressors work in blocks of this size. */
  readonly history = 64 * KIB;
  readonly #stored: StoredPage;
  readonly #size: number;
  readonly #state: Region;
  #made = 0;

  constructor(account: Account, stored: StoredPage, size: number) {
    this.#stored = stored;
    this.#size = size;
    this.#state = new Region(account);
  }

  async inflate(start: Address, out: Address, room: number, last: boolean): Promise<number> {
    const stored = this.#stored;
    const { heap } = stored;
    if (this.#state.address === 0) await this.#begin();
    const state = this.#state.address;
    let made = 0;
    while (stored.remaining > 0) {
      const { address, length } = await stored.peek(Math.max(PIECE, room - made));
      if (!heap.kernels.snappyDecode(state, start, out + made, room - made, address, length)) {
        if (out - start === this.#made) throw new RangeError('a copy reaches back before the start');
        throw new SpillwayError('OUT_OF_MEMORY', 'a large page is damaged, or can only be decompressed whole.');
      }
      if (heap.u32(state) === 0) break;
      stored.consume(heap.u32(state));
      made += heap.u32(state + 4);
    }
    const unfinished = stored.remaining > 0 || heap.u32(state + 8) > 0;
    if (last ? made < room || unfinished : made === 0) throw new RangeError('the size is not the one in the header');
    this.#made += made;
    return made;
  }

  close(): void {
    this.#state.free();
  }

  /** A block starts with its decoded size, as a varint. */
  async #begin(): Promise<void> {
    const stored = this.#stored;
    const { address, length } = await stored.peek(5);
    const bytes = stored.heap.bytes(address, length);
    const size = bytes.findIndex((byte) => byte < 128) + 1;
    const claimed = bytes.subarray(0, size).reduceRight((sum, byte) => sum * 128 + (byte & 127), 0);
    if (size === 0 || claimed !== this.#size) throw new RangeError('the size is not the one in the header');
    stored.consume(size);
    stored.heap.kernels.startSnappy(this.#state.renew(STATE_SIZE));
  }
}
