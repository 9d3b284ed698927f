import type { Account } from '../memory/account.js';
import type { BatchLimits } from './split.js';

/** Choices that are the same for a whole run, on every thread. */
export interface Settings {
  readonly limits: BatchLimits;
  /** Makes all keys collide, for tests. */
  readonly constantHash: boolean;
}

/** What one step of a run works with, on whichever thread it runs. */
export interface Context extends Settings {
  readonly account: Account;
  /** Await this between pieces of work. It throws once the work is not wanted, and lets timers and I/O run. */
  pause(): Promise<void> | undefined;
}
