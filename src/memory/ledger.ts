import type { Address, Heap } from './heap.js';

/**
 * Accounts form a tree (budget, run, operator) and live in the heap, so that any thread can charge them. Each is these
 * f64 fields. An account costs its parent the greater of what it uses and what it has reserved.
 */
export enum Entry {
  Used = 0,
  Reserved = 8,
  Limit = 16,
  Peak = 24,
  Parent = 32,
  /** Up to this use, what the account cannot do without may overdraw a shared budget. */
  Minimum = 40,
  /** For an operator that can spill: the part of its run's fair share that it may hold. */
  Allowance = 48,
  /** For a budget: how many runs share it. */
  Runs = 56,
  /** The last block that the account could not do without, and was denied. */
  Refused = 64,
}

export const ACCOUNT_SIZE = 72;

/** What the account's parent pays if its use changes by `delta`. */
function costOf(heap: Heap, account: Address, delta: number): number {
  const used = heap.f64(account + Entry.Used);
  const reserved = heap.f64(account + Entry.Reserved);
  return Math.max(used + delta, reserved) - Math.max(used, reserved);
}

/** Whether the account and those above it can take `delta` more. With `overdraw`, the topmost is not asked. */
export function canCharge(heap: Heap, account: Address, delta: number, overdraw: boolean): boolean {
  for (let at = account, cost = delta; at !== 0 && cost > 0; ) {
    const parent = heap.f64(at + Entry.Parent);
    if (heap.f64(at + Entry.Used) + cost > heap.f64(at + Entry.Limit) && !(overdraw && parent === 0)) return false;
    cost = costOf(heap, at, cost);
    at = parent;
  }
  return true;
}

/** Changes the account's use. Call it under the allocator's lock. */
export function charge(heap: Heap, account: Address, delta: number): void {
  for (let at = account, cost = delta; at !== 0 && cost !== 0; at = heap.f64(at + Entry.Parent)) {
    const used = heap.f64(at + Entry.Used) + cost;
    cost = costOf(heap, at, cost);
    heap.setF64(at + Entry.Used, used);
    if (used > heap.f64(at + Entry.Peak)) heap.setF64(at + Entry.Peak, used);
  }
}
