import type { Account } from './account.js';
import { Freeable } from './freeable.js';
import type { Address } from './heap.js';

/** One block that outlives batches and can be made larger, which moves it. */
export class Region extends Freeable {
  readonly #account: Account;
  address: Address = 0;
  capacity = 0;

  constructor(account: Account) {
    super();
    this.#account = account;
  }

  /** Makes room for `bytes`, keeping the first `used`. It doubles while the budget allows, so appends stay linear. */
  grow(bytes: number, used: number): Address {
    if (bytes <= this.capacity && this.address !== 0) return this.address;
    const account = this.#account;
    const address =
      account.tryAllocate(Math.max(bytes, 2 * used)) || account.allocate(Math.max(bytes, Math.ceil(1.125 * used)));
    account.heap.kernels.copy(address, this.address, used);
    return this.#adopt(address);
  }

  /** Room for `bytes` of new contents. Whoever retained the old ones keeps them. */
  renew(bytes: number): Address {
    if (bytes <= this.capacity && this.address !== 0 && this.#account.allocator.isSole(this.address))
      return this.address;
    this.free();
    return this.#adopt(this.#account.allocate(bytes));
  }

  free(): void {
    if (this.address !== 0) this.#account.allocator.release(this.address);
    this.#account.regionBytes -= this.capacity;
    this.address = 0;
    this.capacity = 0;
  }

  #adopt(address: Address): Address {
    this.free();
    this.address = address;
    this.capacity = this.#account.allocator.capacityOf(address);
    this.#account.regionBytes += this.capacity;
    return address;
  }
}
