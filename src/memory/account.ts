import { SpillwayError } from '../errors.js';
import { type Allocator, blockSize } from './allocator.js';
import type { Address, Heap } from './heap.js';
import { ACCOUNT_SIZE, canCharge, charge, Entry } from './ledger.js';
import { formatSize } from './sizes.js';

export function outOfMemory(bytes: number): SpillwayError {
  return new SpillwayError('OUT_OF_MEMORY', `The memory budget has no room for another ${formatSize(bytes)}.`);
}

/** A run is crowded once it, or its whole budget, is this full. The rest is for what cannot wait. */
const CROWDED = 0.8;

/** Fractions would not cancel exactly, and the budget would never return to zero. */
const whole = Math.ceil;

/**
 * What a budget, a run or an operator holds. Every answer is immediate: nobody waits for memory, so nothing deadlocks.
 * Its `address` is all that another thread needs to charge the same account.
 */
export class Account {
  readonly allocator: Allocator;
  readonly heap: Heap;
  readonly address: Address;
  /** The size of the regions that were made with this very object, and so by one holder on one thread. */
  regionBytes = 0;

  static open(allocator: Allocator, limit: number, parent?: Account, minimum = 0): Account {
    const address = allocator.tryAllocate(0, ACCOUNT_SIZE);
    if (address === 0) throw outOfMemory(ACCOUNT_SIZE);
    allocator.heap.kernels.fill(address, 0, ACCOUNT_SIZE);
    allocator.heap.setF64(address + Entry.Limit, limit);
    allocator.heap.setF64(address + Entry.Parent, parent?.address ?? 0);
    allocator.heap.setF64(address + Entry.Minimum, minimum);
    return new Account(allocator, address);
  }

  constructor(allocator: Allocator, address: Address) {
    this.allocator = allocator;
    this.heap = allocator.heap;
    this.address = address;
  }

  get used(): number {
    return this.heap.f64(this.address + Entry.Used);
  }

  get peak(): number {
    return this.heap.f64(this.address + Entry.Peak);
  }

  /** The size of the last block that `allocate` failed for, or 0. */
  get refused(): number {
    return this.heap.f64(this.address + Entry.Refused);
  }

  /** For an operator's account: its run's part of the budget, which changes as other runs come and go. */
  get fairShare(): number {
    const budget = this.#above(this.#above(this.address));
    return this.heap.f64(budget + Entry.Limit) / this.heap.f64(budget + Entry.Runs);
  }

  /** For an operator's account: how much it may hold, on all threads together, before it must spill. */
  get allowance(): number {
    return this.heap.f64(this.address + Entry.Allowance) * this.fairShare;
  }

  set allowance(bytes: number) {
    this.heap.setF64(this.address + Entry.Allowance, bytes / this.fairShare);
  }

  /** For an operator's account: whether memory is so short that whatever can be given back should be. */
  get crowded(): boolean {
    const { heap } = this;
    const run = this.#above(this.address);
    const budget = this.#above(run);
    return (
      heap.f64(run + Entry.Used) > CROWDED * this.fairShare ||
      heap.f64(budget + Entry.Used) > CROWDED * heap.f64(budget + Entry.Limit)
    );
  }

  /** The same account, with `regionBytes` of its own. */
  fork(): Account {
    return new Account(this.allocator, this.address);
  }

  /** For what the holder can do without. Returns 0 if there is no room. */
  tryAllocate(bytes: number): Address {
    return this.allocator.tryAllocate(this.address, bytes);
  }

  /** For what it cannot do without. Within its minimum, other runs that have filled a shared budget cannot deny it. */
  allocate(bytes: number): Address {
    const overdraw = this.used + blockSize(bytes) <= this.heap.f64(this.address + Entry.Minimum);
    const address = this.allocator.tryAllocate(this.address, bytes, overdraw);
    if (address !== 0) return address;
    if (this.address !== 0) this.heap.setF64(this.address + Entry.Refused, bytes);
    throw outOfMemory(blockSize(bytes));
  }

  /** Counts memory that lives outside the heap, if there is room for it. */
  tryGrow(estimate: number): boolean {
    const bytes = whole(estimate);
    return this.allocator.locked(() => {
      const granted = canCharge(this.heap, this.address, bytes, false);
      if (granted) charge(this.heap, this.address, bytes);
      return granted;
    });
  }

  shrink(bytes: number): void {
    this.allocator.locked(() => charge(this.heap, this.address, -whole(bytes)));
  }

  /**
   * Sets aside the least that the holder can work with, so that nothing else can take it. This may overdraw a
   * shared budget; it is refused only if the run by itself would pass the limit.
   */
  tryReserve(estimate: number): boolean {
    const bytes = whole(estimate);
    const { heap, address } = this;
    return this.allocator.locked(() => {
      const cost = Math.max(this.used, bytes) - Math.max(this.used, heap.f64(address + Entry.Reserved));
      const parent = heap.f64(address + Entry.Parent);
      if (!canCharge(heap, parent, cost, true)) return false;
      heap.setF64(address + Entry.Reserved, bytes);
      charge(heap, parent, cost);
      return true;
    });
  }

  /** Ends the reservation. An account that still has blocks stays open for them, and keeps showing in its budget. */
  close(): void {
    this.tryReserve(0);
    if (this.used === 0) this.allocator.release(this.address);
  }

  #above(account: Address): Address {
    return this.heap.f64(account + Entry.Parent);
  }
}
