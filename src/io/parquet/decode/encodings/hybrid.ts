import type { Account } from '../../../../memory/account.js';
import type { Arena } from '../../../../memory/arena.js';
import { Composite } from '../../../../memory/freeable.js';
import type { Address } from '../../../../memory/heap.js';
import { Region } from '../../../../memory/region.js';
import { corrupt } from '../../faults.js';
import { PageStream } from '../../page-stream.js';
import type { Decoder } from './decoder.js';

const STATE_SIZE = 20;

/** Reads levels, dictionary codes or booleans in Parquet's hybrid of run lengths and bit packing. */
export class HybridDecoder extends Composite implements Decoder {
  readonly #what: string;
  readonly #state: Region;
  #stream!: PageStream;
  #width = 0;
  #limit = 0;
  #marked: Address = 0;

  constructor(account: Account, what: string) {
    super();
    this.#what = what;
    this.#state = this.own(new Region(account));
  }

  /** Values are u32 that must be below `limit`; or, if it is `'bits'`, they go into a bitmap. */
  start(stream: PageStream, width: number, limit: number | 'bits'): this {
    if (width > 32) throw corrupt(`a page's ${this.#what} are ${width} bits wide`);
    this.#stream = stream;
    this.#width = width;
    this.#limit = limit === 'bits' ? -1 : limit;
    stream.account.heap.kernels.fill(this.#state.renew(2 * STATE_SIZE), 0, STATE_SIZE);
    return this;
  }

  read({ heap, kernels }: Pick<Arena, 'heap' | 'kernels'>, target: Address, start: number, count: number): number {
    const stream = this.#stream;
    const limit = this.#limit;
    const state = this.#state.address;
    const done = kernels.readHybrid(state, stream.address, stream.length, this.#width, limit < 0, target, start, count);
    stream.consume(heap.u32(state));
    const greatest = limit < 0 || done === 0 ? -Infinity : kernels.greatestOf(target + 4 * start, done);
    if (greatest >= limit) throw corrupt(`one of a page's ${this.#what} is ${greatest}, where there are only ${limit}`);
    return done;
  }

  /** As `read`, from a stream that is in memory whole. */
  readAll(arena: Arena, target: Address, start: number, count: number): void {
    if (this.read(arena, target, start, count) < count)
      throw corrupt(`a page's ${this.#what} are too few or malformed`);
  }

  /** Notes the place for `rewind` to come back to, in a stream that is in memory whole. */
  mark({ kernels }: Arena): void {
    kernels.copy(this.#state.address + STATE_SIZE, this.#state.address, STATE_SIZE);
    this.#marked = this.#stream.address;
  }

  rewind({ kernels }: Arena): void {
    kernels.copy(this.#state.address, this.#state.address + STATE_SIZE, STATE_SIZE);
    this.#stream.consume(this.#marked - this.#stream.address);
  }
}

/** A run's header that claims as many packed values as there can be. The bytes that follow it set the real limit. */
const ENDLESS_PACKED_RUN = Uint8Array.of(0xff, 0xff, 0xff, 0x7f);

/** Takes levels in the old BIT_PACKED encoding from a page, and gives them in the hybrid one. */
export async function splitBitPacked(page: PageStream, width: number, count: number): Promise<PageStream> {
  const { account } = page;
  const size = Math.ceil((count * width) / 8);
  await page.need(size, 'levels');
  const length = ENDLESS_PACKED_RUN.length + size;
  const address = account.allocate(length);
  account.heap.write(address, ENDLESS_PACKED_RUN);
  account.heap.kernels.reversePacking(address + ENDLESS_PACKED_RUN.length, page.address, width, count);
  page.consume(size);
  const levels = new PageStream(account, { address, length });
  account.allocator.release(address);
  return levels;
}
