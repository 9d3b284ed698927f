// `memory/account.ts` says what these are for.
import { AccountField, Control } from '../../heap-layout';
import { canCharge, charge, freeIn, get, guarantee, parentOf, set, unspentOf } from '../shared/memory/account-tree';
import { lock, unlock } from './lock';

export function freeInAccount(account: usize): f64 {
  return freeIn(account);
}

/** The bytes that are a run's own: those that it uses, or if that is more, those that are guaranteed to it. */
export function heldByRun(run: usize): f64 {
  return get(run, AccountField.Used) + unspentOf(run);
}

/**
 * The memory that a run should size itself for: an equal part of its budget, or less while other runs hold more than
 * theirs, and never less than its minimum. Runs count only on their own part of what is free, in the budget and in the
 * heap, so their shares always fit together.
 */
export function fairShareOfRun(run: usize): f64 {
  const budget = parentOf(run);
  const root = parentOf(budget);
  lock(Control.Lock);
  const runs = max(1, get(budget, AccountField.Runs));
  const equalPart = get(budget, AccountField.Limit) / runs;
  const partOfHeap = equalPart / max(equalPart, get(root, AccountField.Budgeted));
  const free = min(freeIn(budget) / runs, freeIn(root) * partOfHeap);
  const share = max(get(run, AccountField.Guaranteed), min(equalPart, heldByRun(run) + free));
  unlock(Control.Lock);
  return share;
}

/** Changes an account's use, unless there is no room for that. */
export function chargeAccount(account: usize, delta: f64): bool {
  lock(Control.Lock);
  const granted = canCharge(account, delta);
  if (granted) charge(account, delta);
  unlock(Control.Lock);
  return granted;
}

export function reserveForAccount(account: usize, bytes: f64): bool {
  lock(Control.Lock);
  const used = get(account, AccountField.Used);
  const cost = max(used, bytes) - max(used, get(account, AccountField.Reserved));
  const granted = canCharge(parentOf(account), cost);
  if (granted) {
    set(account, AccountField.Reserved, bytes);
    charge(parentOf(account), cost);
  }
  unlock(Control.Lock);
  return granted;
}

export function guaranteeToRun(run: usize, wanted: f64): f64 {
  lock(Control.Lock);
  guarantee(run, 0);
  const budget = parentOf(run);
  const bytes = min(wanted, get(run, AccountField.Used) + min(freeIn(budget), freeIn(parentOf(budget))));
  guarantee(run, bytes);
  unlock(Control.Lock);
  return bytes;
}

/** Adds to an i64 that other threads add to. */
export function addToCounter(counter: usize, amount: f64): void {
  atomic.add<i64>(counter, i64(amount));
}

export function readCounter(counter: usize): f64 {
  return f64(atomic.load<i64>(counter));
}
