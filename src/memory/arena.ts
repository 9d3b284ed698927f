import type { Kernels } from '../kernels/module.generated.js';
import type { Account } from './account.js';
import { blockSize } from './allocator.js';
import { Freeable } from './freeable.js';
import type { Address, Heap } from './heap.js';

/** Rounds up by at most an eighth, so that a block for one batch is likely to suit the next. */
function sizeClass(bytes: number): number {
  const size = blockSize(bytes);
  const step = 1 << Math.max(10, 28 - Math.clz32(size));
  return Math.ceil(size / step) * step - (size - bytes);
}

/**
 * The blocks that one step needs for one batch. They are let go together, so code that computes a batch never frees.
 * Those that nobody else has retained serve the next batch, still warm in this thread's cache, with no lock taken.
 */
export class Arena extends Freeable {
  readonly account: Account;
  readonly heap: Heap;
  readonly kernels: Kernels;
  #own: Address[] = [];
  #held: Address[] = [];
  #spare = new Map<number, Address[]>();

  constructor(account: Account) {
    super();
    this.account = account;
    this.heap = account.heap;
    this.kernels = account.heap.kernels;
  }

  /** Room for `bytes`, holding anything, until the next `reset`. */
  allocate(bytes: number): Address {
    const wanted = sizeClass(bytes);
    let address = this.#spare.get(blockSize(wanted))?.pop() ?? this.account.tryAllocate(wanted);
    if (address === 0) {
      this.#dropSpares();
      address = this.account.allocate(bytes);
    }
    this.#own.push(address);
    return address;
  }

  filled(bytes: number, byte: number): Address {
    const address = this.allocate(bytes);
    this.kernels.fill(address, byte, bytes);
    return address;
  }

  copyOf(source: Uint8Array): Address {
    const address = this.allocate(source.length);
    this.heap.write(address, source);
    return address;
  }

  /** A copy of some numbers, as u32. */
  words(values: readonly number[]): Address {
    return this.copyOf(new Uint8Array(Uint32Array.from(values).buffer));
  }

  /** Keeps someone else's block alive until the next `reset`. */
  hold(address: Address): void {
    this.account.allocator.retain(address);
    this.#held.push(address);
  }

  reset(): void {
    const { allocator } = this.account;
    this.#dropSpares();
    for (const address of this.#held.splice(0)) allocator.release(address);
    for (const address of this.#own.splice(0)) {
      if (!allocator.isSole(address)) {
        allocator.release(address);
        continue;
      }
      allocator.poison(address);
      const size = blockSize(allocator.capacityOf(address));
      const spares = this.#spare.get(size);
      if (spares) spares.push(address);
      else this.#spare.set(size, [address]);
    }
  }

  /** Gives everything back. The arena can still be used. */
  free(): void {
    this.reset();
    this.#dropSpares();
  }

  #dropSpares(): void {
    if (this.#spare.size === 0) return;
    for (const spares of this.#spare.values()) for (const address of spares) this.account.allocator.release(address);
    // Clearing a long-lived map would leave its table in V8's old space, for each batch.
    this.#spare = new Map();
  }
}
