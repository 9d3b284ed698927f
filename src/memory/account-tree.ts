import type { Address, Heap } from './heap.js';

/**
 * Accounts form a tree (heap, budget, run, operator) and live in the heap, so that any thread can charge them. Each is
 * these f64 fields. An account costs its parent the greater of what it uses and what it has reserved.
 */
export enum Word {
  Used = 0,
  Reserved = 8,
  Limit = 16,
  Peak = 24,
  Parent = 32,
  /** For a run: its minimum, which no other run can take from it. Unlike a reservation, it does not count as used. */
  Guaranteed = 40,
  /** For a budget or the heap: how much of what is guaranteed to its runs they are not using. */
  Unspent = 48,
  /** For an operator that can spill: the part of its run's fair share that it may hold. */
  Allowance = 56,
  /** For a budget: how many runs have been admitted to it. */
  Runs = 64,
  /** For the heap: the sum of the limits of the budgets that have such runs. */
  Budgeted = 72,
  /** The last block that the account could not do without, and was denied. */
  Refused = 80,
}

export const ACCOUNT_SIZE = 88;

export const parentOf = (heap: Heap, account: Address): Address => heap.f64(account + Word.Parent);

/** What the account's parent pays if its use changes by `delta`. */
function costOf(heap: Heap, account: Address, delta: number): number {
  const used = heap.f64(account + Word.Used);
  const reserved = heap.f64(account + Word.Reserved);
  return Math.max(used + delta, reserved) - Math.max(used, reserved);
}

/** How much of the account's guarantee it is not using. */
function unspentOf(heap: Heap, account: Address): number {
  return Math.max(0, heap.f64(account + Word.Guaranteed) - heap.f64(account + Word.Used));
}

/** The bytes of an account's limit that are neither used nor guaranteed to a run beneath it. */
export function freeIn(heap: Heap, account: Address): number {
  return heap.f64(account + Word.Limit) - heap.f64(account + Word.Used) - heap.f64(account + Word.Unspent);
}

/** The bytes that are a run's own: those that it uses, or if that is more, those that are guaranteed to it. */
export function heldBy(heap: Heap, run: Address): number {
  return heap.f64(run + Word.Used) + unspentOf(heap, run);
}

/** Whether the account and those above it can take `delta` more. */
export function canCharge(heap: Heap, account: Address, delta: number): boolean {
  for (let at = account, cost = delta; at !== 0 && cost > 0; at = parentOf(heap, at)) {
    if (cost > freeIn(heap, at)) return false;
    cost = costOf(heap, at, cost) - unspentOf(heap, at);
  }
  return true;
}

/** Changes the account's use. Call it under the allocator's lock. */
export function charge(heap: Heap, account: Address, delta: number): void {
  for (let at = account, cost = delta; at !== 0 && cost !== 0; at = parentOf(heap, at)) {
    const used = heap.f64(at + Word.Used) + cost;
    const unspent = unspentOf(heap, at);
    cost = costOf(heap, at, cost);
    heap.setF64(at + Word.Used, used);
    if (used > heap.f64(at + Word.Peak)) heap.setF64(at + Word.Peak, used);
    passOnUnspent(heap, at, unspent);
  }
}

/** Changes what is guaranteed to a run. Call it under the allocator's lock, having checked that there is room. */
export function guarantee(heap: Heap, run: Address, bytes: number): void {
  const unspent = unspentOf(heap, run);
  heap.setF64(run + Word.Guaranteed, bytes);
  passOnUnspent(heap, run, unspent);
}

function passOnUnspent(heap: Heap, run: Address, before: number): void {
  const change = unspentOf(heap, run) - before;
  if (change === 0) return;
  for (let at = parentOf(heap, run); at !== 0; at = parentOf(heap, at))
    heap.setF64(at + Word.Unspent, heap.f64(at + Word.Unspent) + change);
}

/**
 * The memory that a run should size itself for: an equal part of its budget, or less while other runs hold more than
 * theirs, and never less than its minimum. Runs count only on their own part of what is free, in the budget and in the
 * heap, so their shares always fit together.
 */
export function fairShareOf(heap: Heap, run: Address): number {
  const budget = parentOf(heap, run);
  const root = parentOf(heap, budget);
  const runs = Math.max(1, heap.f64(budget + Word.Runs));
  const equalPart = heap.f64(budget + Word.Limit) / runs;
  const partOfHeap = equalPart / Math.max(equalPart, heap.f64(root + Word.Budgeted));
  const free = Math.min(freeIn(heap, budget) / runs, freeIn(heap, root) * partOfHeap);
  return Math.max(heap.f64(run + Word.Guaranteed), Math.min(equalPart, heldBy(heap, run) + free));
}
