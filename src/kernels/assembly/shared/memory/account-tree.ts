// The arithmetic of accounts. Whatever changes one, or needs several to agree, runs under the allocator's lock.
import { AccountField } from '../../../heap-layout';

// @inline
export function get(account: usize, field: AccountField): f64 {
  return load<f64>(account + field);
}

// @inline
export function set(account: usize, field: AccountField, value: f64): void {
  store<f64>(account + field, value);
}

export function parentOf(account: usize): usize {
  return usize(get(account, AccountField.Parent));
}

/** What the account's parent pays if its use changes by `delta`. */
function costOf(account: usize, delta: f64): f64 {
  const used = get(account, AccountField.Used);
  const reserved = get(account, AccountField.Reserved);
  return max(used + delta, reserved) - max(used, reserved);
}

/** How much of the account's guarantee it is not using. */
export function unspentOf(account: usize): f64 {
  return max(0, get(account, AccountField.Guaranteed) - get(account, AccountField.Used));
}

/** The bytes of an account's limit that are neither used nor guaranteed to a run beneath it. */
export function freeIn(account: usize): f64 {
  return get(account, AccountField.Limit) - get(account, AccountField.Used) - get(account, AccountField.Unspent);
}

/** Whether the account and those above it can take `delta` more. */
export function canCharge(account: usize, delta: f64): bool {
  for (let at = account, cost = delta; at !== 0 && cost > 0; at = parentOf(at)) {
    if (cost > freeIn(at)) return false;
    cost = costOf(at, cost) - unspentOf(at);
  }
  return true;
}

/** Changes the account's use. */
export function charge(account: usize, delta: f64): void {
  for (let at = account, cost = delta; at !== 0 && cost !== 0; at = parentOf(at)) {
    const used = get(at, AccountField.Used) + cost;
    const unspent = unspentOf(at);
    cost = costOf(at, cost);
    set(at, AccountField.Used, used);
    if (used > get(at, AccountField.Peak)) set(at, AccountField.Peak, used);
    passOnUnspent(at, unspent);
  }
}

/** Changes what is guaranteed to a run. The caller has checked that there is room. */
export function guarantee(run: usize, bytes: f64): void {
  const unspent = unspentOf(run);
  set(run, AccountField.Guaranteed, bytes);
  passOnUnspent(run, unspent);
}

function passOnUnspent(run: usize, before: f64): void {
  const change = unspentOf(run) - before;
  if (change === 0) return;
  for (let at = parentOf(run); at !== 0; at = parentOf(at))
    set(at, AccountField.Unspent, get(at, AccountField.Unspent) + change);
}
