import { canCharge, charge } from './account-tree.js';
import { type Address, type Heap, Layout } from './heap.js';
import { Lock } from './lock.js';
import { OWNER_FIELDS, PAGE, Pages } from './pages.js';

// A block:  | header, with these u32 fields | the caller's bytes, aligned to 64 | padding that kernels may overrun |
const REFERENCES = OWNER_FIELDS;
const ACCOUNT = OWNER_FIELDS + 4;
const HEADER = 64;
const PADDING = 64;

/** A control word that tests set, so that reading freed or fresh memory gives wrong answers at once. */
const POISONING = Layout.CONTROL + 4;
const POISON = 0xdb;
const CHARGED = Layout.CONTROL + 8;

/** What a block for `bytes` costs its account. */
export function blockSize(bytes: number): number {
  return Math.ceil((bytes + HEADER + PADDING) / PAGE) * PAGE;
}

/** Reference-counted blocks of the heap, each charged to an account. Any address inside a block names it. */
export class Allocator {
  readonly heap: Heap;
  readonly #pages: Pages;
  readonly #lock: Lock;

  constructor(heap: Heap) {
    this.heap = heap;
    this.#pages = new Pages(heap);
    this.#lock = new Lock(heap.view(Int32Array, Layout.CONTROL, 1));
  }

  get highWater(): number {
    return this.#pages.highWater;
  }

  /** The bytes of all blocks that are charged to an account. */
  get charged(): number {
    return this.heap.u32(CHARGED);
  }

  set poisoning(on: boolean) {
    this.heap.setU32(POISONING, Number(on));
  }

  /** Room for `bytes`, with one reference; or 0 if the account or the heap refuses. Account 0 is never charged. */
  tryAllocate(account: Address, bytes: number): Address {
    // The free lists would take such a size at its word, and every run on the heap would pay.
    if (!(bytes >= 0)) throw new RangeError(`A block of the heap cannot have ${bytes} bytes.`);
    const size = blockSize(bytes);
    if (size >= Layout.END) return 0;
    const block = this.locked(() => {
      const taken = canCharge(this.heap, account, size) ? this.#pages.take(size) : 0;
      if (taken !== 0) this.#charge(account, size);
      return taken;
    });
    if (block === 0) return 0;
    this.heap.setU32(block + REFERENCES, 1);
    this.heap.setU32(block + ACCOUNT, account);
    this.poison(block + HEADER);
    return block + HEADER;
  }

  retain(address: Address): void {
    const count = this.#pages.blockOf(address) + REFERENCES;
    this.locked(() => this.heap.setU32(count, this.heap.u32(count) + 1));
  }

  release(address: Address): void {
    const block = this.#pages.blockOf(address);
    this.locked(() => {
      const references = this.heap.u32(block + REFERENCES);
      if (references === 0) throw new Error('A block of the heap was released twice.');
      this.heap.setU32(block + REFERENCES, references - 1);
      if (references > 1) return;
      this.poison(address);
      this.#charge(this.heap.u32(block + ACCOUNT), -this.#pages.sizeOf(block));
      this.#pages.give(block);
    });
  }

  /** Whether the caller's reference is the only one, so that the block is the caller's to overwrite. */
  isSole(address: Address): boolean {
    return this.heap.u32(this.#pages.blockOf(address) + REFERENCES) === 1;
  }

  /** How many bytes the caller of `tryAllocate` may use. */
  capacityOf(address: Address): number {
    return this.#pages.sizeOf(this.#pages.blockOf(address)) - HEADER - PADDING;
  }

  /** Spoils a block's contents, if tests have asked for that. */
  poison(address: Address): void {
    if (this.heap.u32(POISONING) === 0) return;
    this.heap.kernels.fill(this.#pages.blockOf(address) + HEADER, POISON, this.capacityOf(address) + PADDING);
  }

  locked<Result>(action: () => Result): Result {
    return this.#lock.during(action);
  }

  #charge(account: Address, bytes: number): void {
    charge(this.heap, account, bytes);
    if (account !== 0) this.heap.setU32(CHARGED, this.charged + bytes);
  }
}
