import type { Account } from '../memory/account.js';
import type { Counters } from '../memory/counters.js';
import type { SpillFile } from '../memory/spill-file.js';
import type { BatchLimits } from './column/batch-limits.js';

/** Choices that are the same for a whole run, on every thread. */
export interface Settings {
  readonly limits: BatchLimits;
  /** Makes all keys collide, for tests. */
  readonly constantHash: boolean;
}

/** What one step of a run works with, on whichever thread it runs. */
export interface Context extends Settings {
  readonly account: Account;
  readonly counters: Counters;
  readonly spill: SpillFile;
  /** Await this between pieces of work. It throws once the work is not wanted, and lets timers and I/O run. */
  pause(): Promise<void> | undefined;
  /** The split that the current batch is from. Splits ascend in the order of the step's input. */
  split(): number;
  /** How many threads run the step. */
  drivers(): number;
}

/** The bytes that the step may hold on this thread before it must spill. */
export function roomOf({ account, drivers }: Context): number {
  return account.allowance / drivers();
}

/** Whether state that takes `bytes` on this thread must be given up. Under pressure, that is beyond a few batches. */
export function mustSpill(context: Context, bytes: number): boolean {
  return bytes > roomOf(context) || (bytes > 4 * context.limits.bytes && context.account.underPressure);
}

/** Whether the step can keep more rows in the heap, and still have room to work and `spare` bytes more. */
export function canKeep({ account }: Context, spare = 0): boolean {
  return account.used + spare < account.allowance / 2 && !account.underPressure;
}
