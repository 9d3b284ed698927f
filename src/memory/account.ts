import { SpillwayError } from '../errors/spillway-error.js';
import { ACCOUNT_SIZE, AccountField, Control } from '../kernels/heap-layout.js';
import { type Allocator, blockSize } from './allocator.js';
import type { Address, Heap } from './heap.js';
import { formatSize } from './sizes.js';

export function outOfMemory(bytes: number): SpillwayError {
  return new SpillwayError('OUT_OF_MEMORY', `The memory budget has no room for another ${formatSize(bytes)}.`);
}

export function isOutOfMemory(error: unknown): error is SpillwayError {
  return error instanceof SpillwayError && error.code === 'OUT_OF_MEMORY';
}

/** A run is under memory pressure once it holds this much of its share. The rest is for what cannot wait. */
const PRESSURE = 0.8;

/** Fractions would not cancel exactly, and the budget would never return to zero. */
const whole = Math.ceil;

/**
 * What the heap, a budget, a run or an operator holds. Every answer is immediate: runs wait only to be admitted.
 * Its `address` is all that another thread needs to charge the same account.
 */
export class Account {
  readonly allocator: Allocator;
  readonly heap: Heap;
  readonly address: Address;
  /** The size of the regions that were made with this very object, and so by one holder on one thread. */
  regionBytes = 0;

  static open(allocator: Allocator, limit: number, parent?: Account): Account {
    const address = allocator.tryAllocate(0, ACCOUNT_SIZE);
    if (address === 0) throw outOfMemory(ACCOUNT_SIZE);
    allocator.heap.kernels.fill(address, 0, ACCOUNT_SIZE);
    allocator.heap.setF64(address + AccountField.Limit, limit);
    allocator.heap.setF64(address + AccountField.Parent, parent?.address ?? 0);
    return new Account(allocator, address);
  }

  /** The account that all budgets on a heap are beneath. */
  static openRoot(allocator: Allocator, limit: number): Account {
    allocator.heap.setF64(Control.RootAccount + AccountField.Limit, limit);
    return new Account(allocator, Control.RootAccount);
  }

  constructor(allocator: Allocator, address: Address) {
    this.allocator = allocator;
    this.heap = allocator.heap;
    this.address = address;
  }

  get limit(): number {
    return this.heap.f64(this.address + AccountField.Limit);
  }

  /** The bytes of its limit that are neither used nor guaranteed to a run. */
  get free(): number {
    return this.heap.kernels.freeInAccount(this.address);
  }

  get used(): number {
    return this.heap.f64(this.address + AccountField.Used);
  }

  get reserved(): number {
    return this.heap.f64(this.address + AccountField.Reserved);
  }

  get peak(): number {
    return this.heap.f64(this.address + AccountField.Peak);
  }

  /** The size of the last block that `allocate` failed for, or 0. */
  get refused(): number {
    return this.heap.f64(this.address + AccountField.Refused);
  }

  /** For an operator's account: its run's part of the budget, which changes as other runs come and go. Alone, its limit. */
  get fairShare(): number {
    const run = this.#parent;
    return run === 0 ? this.limit : this.heap.kernels.fairShareOfRun(run);
  }

  /** For an operator's account: how much it may hold, on all threads together, before it must spill. */
  get allowance(): number {
    return this.heap.f64(this.address + AccountField.Allowance) * this.fairShare;
  }

  set allowance(bytes: number) {
    this.heap.setF64(this.address + AccountField.Allowance, bytes / this.fairShare);
  }

  /** For an operator's account: whether memory is so short that whatever can be given back should be. */
  get underPressure(): boolean {
    return this.heap.f64(this.#parent + AccountField.Used) > PRESSURE * this.fairShare;
  }

  /** The same account, with `regionBytes` of its own. */
  fork(): Account {
    return new Account(this.allocator, this.address);
  }

  /** For what the holder can do without. Returns 0 if there is no room. */
  tryAllocate(bytes: number): Address {
    return this.allocator.tryAllocate(this.address, bytes);
  }

  /** For what it cannot do without. */
  allocate(bytes: number): Address {
    const address = this.tryAllocate(bytes);
    if (address !== 0) return address;
    if (this.address !== 0) this.heap.setF64(this.address + AccountField.Refused, bytes);
    throw outOfMemory(blockSize(bytes));
  }

  /** Counts memory that lives outside the heap, if there is room for it. */
  tryGrow(estimate: number): boolean {
    return this.heap.kernels.chargeAccount(this.address, whole(estimate)) !== 0;
  }

  shrink(bytes: number): void {
    this.heap.kernels.chargeAccount(this.address, -whole(bytes));
  }

  /** Reserves the least that the holder can work with, so that nothing else can take it, if there is room for it. */
  tryReserve(estimate: number): boolean {
    return this.heap.kernels.reserveForAccount(this.address, whole(estimate)) !== 0;
  }

  /** For a run's account: keeps `estimate` bytes from other runs, or as many as there is room for. Returns how many. */
  guarantee(estimate: number): number {
    return this.heap.kernels.guaranteeToRun(this.address, whole(estimate));
  }

  /** Ends the reservation. An account that still has blocks stays open for them, and keeps showing in its budget. */
  close(): void {
    this.tryReserve(0);
    if (this.used === 0) this.allocator.release(this.address);
  }

  get #parent(): Address {
    return this.heap.f64(this.address + AccountField.Parent);
  }
}
