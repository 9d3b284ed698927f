import type { Account } from '../../memory/account.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import type { Span } from './codecs.js';
import { corrupt } from './faults.js';

const STATE_SIZE = 32;

/** Splits off the bytes that follow a u32 length. */
export function splitPrefixed(account: Account, { address, length }: Span): [prefixed: Span, rest: Span] {
  const size = length < 4 ? length : account.heap.bytes(address, 4).readUInt32LE();
  if (size > length - 4) throw corrupt('run-length data is longer than its page');
  return [
    { address: address + 4, length: size },
    { address: address + 4 + size, length: length - 4 - size },
  ];
}

/** Reads levels or dictionary codes in Parquet's hybrid of run lengths and bit packing. */
export class HybridReader {
  readonly #account: Account;
  readonly #state: Region;
  readonly #what: string;

  constructor(account: Account, what: string) {
    this.#account = account;
    this.#state = new Region(account);
    this.#what = what;
  }

  start({ address, length }: Span, width: number): void {
    if (width > 32) throw corrupt(`${this.#what} are ${width} bits wide`);
    this.#account.heap.kernels.startHybrid(this.#state.renew(STATE_SIZE), address, length, width);
  }

  /** Reads u32 values, which must be below `limit`. */
  read(target: Address, count: number, limit: number): void {
    const greatest = this.#account.heap.kernels.readHybrid(this.#state.address, target, count);
    if (greatest < 0) throw corrupt(`a page has too few ${this.#what}`);
    if (greatest >= limit) throw corrupt(`one of a page's ${this.#what} is ${greatest}, where there are only ${limit}`);
  }

  /** Reads values of one bit into a bitmap. */
  readBits(target: Address, start: number, count: number): void {
    if (this.#account.heap.kernels.readHybridBits(this.#state.address, target, start, count)) return;
    throw corrupt(`a page's ${this.#what} are too few or malformed`);
  }

  free(): void {
    this.#state.free();
  }
}
