import type { Account } from '../memory/account.js';
import type { Tally } from '../memory/counters.js';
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
  readonly tally: Tally;
  readonly spill: SpillFile;
  /** Await this between pieces of work. It throws once the work is not wanted, and lets timers and I/O run. */
  pause(): Promise<void> | undefined;
  /** The unit of work that the current batch is from. Units ascend in the order of the step's input. */
  unit(): number;
  /** How many threads run the step. */
  lanes(): number;
  /** Hands plain data to the calling thread, along with any memory that it names. */
  deliver(result: unknown): void;
}

/** The bytes that the step may hold on this thread before it must spill. */
export function roomOf({ account, lanes }: Context): number {
  return account.allowance / lanes();
}

/** Whether state that takes `bytes` on this thread must be given up. A crowded run keeps no more than a few batches' worth. */
export function mustShed(context: Context, bytes: number): boolean {
  return bytes > roomOf(context) || (bytes > 4 * context.limits.bytes && context.account.crowded);
}

/** Whether the step can set more aside in the heap, and still have room to work. */
export function canKeep({ account }: Context): boolean {
  return account.used < account.allowance / 2 && !account.crowded;
}
