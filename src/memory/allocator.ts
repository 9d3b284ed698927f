import { BLOCK_HEADER, BLOCK_PADDING, Control, HEAP_END, PAGE } from '../kernels/heap-layout.js';
import type { Kernels } from '../kernels/module.generated.js';
import type { Address, Heap } from './heap.js';

/** What a block for `bytes` costs its account. */
export function blockSize(bytes: number): number {
  return Math.ceil((bytes + BLOCK_HEADER + BLOCK_PADDING) / PAGE) * PAGE;
}

/**
 * Reference-counted blocks of the heap, each charged to an account. Any address inside a block names it. The work is done
 * by kernels, since JavaScript that runs this often is slow until V8 has compiled it, on each thread and for each caller.
 */
export class Allocator {
  readonly heap: Heap;
  readonly #kernels: Kernels;

  constructor(heap: Heap) {
    this.heap = heap;
    this.#kernels = heap.kernels;
  }

  /** The most bytes that blocks have ever spanned. */
  get highWater(): number {
    return this.heap.u32(Control.HighWater);
  }

  /** The bytes of all blocks that are charged to an account. */
  get charged(): number {
    return this.heap.u32(Control.Charged);
  }

  set poisoning(on: boolean) {
    this.heap.setU32(Control.Poisoning, Number(on));
  }

  /** Room for `bytes`, with one reference; or 0 if the account or the heap refuses. Account 0 is never charged. */
  tryAllocate(account: Address, bytes: number): Address {
    // The free lists would take such a size at its word, and every run on the heap would pay.
    if (!(bytes >= 0)) throw new RangeError(`A block of the heap cannot have ${bytes} bytes.`);
    const size = blockSize(bytes);
    return size < HEAP_END ? this.#kernels.allocateBlock(account, size) >>> 0 : 0;
  }

  retain(address: Address): void {
    this.#kernels.retainBlock(address);
  }

  release(address: Address): void {
    this.#kernels.releaseBlock(address);
  }

  /** Whether the caller's reference is the only one, so that the block is the caller's to overwrite. */
  isSole(address: Address): boolean {
    return this.#kernels.isSoleReference(address) !== 0;
  }

  /** How many bytes the caller of `tryAllocate` may use. */
  capacityOf(address: Address): number {
    return this.#kernels.capacityOfBlock(address);
  }
}
