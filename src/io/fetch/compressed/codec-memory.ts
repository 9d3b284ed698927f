import { Account, outOfMemory } from '../../../memory/account.js';
import type { BudgetShare } from '../../../memory/budget.js';

/** A decoder may take this part of a budget, so that the run's steps have the rest. */
const MOST_SHARE = 1 / 2;

/**
 * Charges a run for what a decoder holds outside the heap. The charge only grows, so that a run's steps do not take the
 * room between two files. A stream outlives a run that only wants its schema, and so the charge can move to the next.
 */
export class CodecMemory {
  /** For a few KiB that are given back before the next `await`. It is charged to no run. */
  readonly scratch: Account;
  /** The fair share of the latest run, when it began to read. */
  share = 0;
  #most = 0;
  #bytes = 0;
  #account: Account | undefined;

  constructor(account: Account, budget: BudgetShare) {
    this.scratch = new Account(account.allocator, 0);
    this.attach(account, budget);
  }

  get bytes(): number {
    return this.#bytes;
  }

  attach(account: Account, budget: BudgetShare): void {
    this.detach();
    if (this.#bytes > 0 && !account.tryGrow(this.#bytes)) throw outOfMemory(this.#bytes);
    this.#account = account;
    this.share = budget.fairShare();
    this.#most = MOST_SHARE * budget.account.limit;
  }

  /** Raises the charge to `bytes`, if there is room. */
  tryHold(bytes: number): boolean {
    if (bytes <= this.#bytes) return true;
    if (bytes > this.#most || this.#account?.tryGrow(bytes - this.#bytes) === false) return false;
    this.#bytes = bytes;
    return true;
  }

  detach(): void {
    if (this.#bytes > 0) this.#account?.shrink(this.#bytes);
    this.#account = undefined;
  }
}
