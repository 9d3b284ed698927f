import type { Kernels } from '../kernels/module.generated.js';
import type { Account } from './account.js';
import { Freeable } from './freeable.js';
import type { Address, Heap } from './heap.js';

/**
 * The blocks that one step needs for one batch. They are let go together, so code that computes a batch never frees.
 * Those that nobody else has retained serve the next batch, still warm in this thread's cache, with no lock taken.
 */
export class Arena extends Freeable {
  readonly account: Account;
  readonly heap: Heap;
  readonly kernels: Kernels;
  readonly #held: Address[] = [];
  /** The ends of the list in `kernels/assembly/memory/arenas.ts`. */
  #first: Address = 0;
  #last: Address = 0;

  constructor(account: Account) {
    super();
    this.account = account;
    this.heap = account.heap;
    this.kernels = account.heap.kernels;
  }

  /** Room for `bytes`, holding anything, until the next `reset`. */
  allocate(bytes: number): Address {
    const address =
      this.kernels.allocateInArena(this.account.address, this.#first, this.#last, bytes) >>> 0 ||
      this.#allocateExactly(bytes);
    if (this.#last === 0) this.#first = address;
    this.#last = address;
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
    while (this.#held.length > 0) this.account.allocator.release(this.#held.pop()!);
    if (this.#first !== 0) this.#first = this.kernels.resetArena(this.#first, this.#last) >>> 0;
    this.#last = 0;
  }

  /** Gives everything back. The arena can still be used. */
  free(): void {
    this.reset();
    this.#releaseSpares();
  }

  /** For when memory is short. */
  #allocateExactly(bytes: number): Address {
    this.#releaseSpares();
    const address = this.account.allocate(bytes);
    this.kernels.appendToArena(this.#last, address);
    return address;
  }

  #releaseSpares(): void {
    if (this.#first !== 0) this.kernels.releaseSpares(this.#first, this.#last);
    if (this.#last === 0) this.#first = 0;
  }
}
