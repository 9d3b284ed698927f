import type { Account } from '../../memory/account.js';
import type { Tally } from '../../memory/counters.js';
import type { Address } from '../../memory/heap.js';
import type { OperatorStats } from './stats.js';
import { NANOSECONDS_PER_MILLISECOND } from './timing.js';

const NOTHING_READ = {
  bytesRead: 0,
  requests: 0,
  retries: 0,
  filesRead: 0,
  filesSkipped: 0,
  rowGroupsRead: 0,
  rowGroupsSkipped: 0,
};

/** What the calling thread counts of a source. */
export type ReadCounters = typeof NOTHING_READ;

/** One operator of a run, as the calling thread sees it. */
export interface Operator {
  readonly name: string;
  readonly meter: Meter;
  readonly account: Account;
  readonly tally: Tally;
  readonly counters: ReadCounters;
}

export function newCounters(): ReadCounters {
  return { ...NOTHING_READ };
}

export function statsOf({ name, account, tally }: Operator): OperatorStats {
  return {
    name,
    rows: tally.get('rows'),
    // A wait is taken off before the work around it is added.
    elapsedMs: Math.max(0, tally.get('nanoseconds') / NANOSECONDS_PER_MILLISECOND),
    peakMemory: account.peak,
    spilledBytes: tally.get('spilledBytes'),
    extraPasses: tally.get('extraPasses'),
  };
}

/** What these operators have fetched and skipped together, on all threads, added to `others`. */
export function readsOf(
  operators: readonly Operator[],
  others = NOTHING_READ,
): ReadCounters & { pagesSkipped: number } {
  const reads = { ...others, pagesSkipped: 0 };
  for (const { counters, tally } of operators) {
    for (const name of Object.keys(NOTHING_READ) as (keyof ReadCounters)[]) reads[name] += counters[name];
    reads.bytesRead += tally.get('bytesRead');
    reads.pagesSkipped += tally.get('pagesSkipped');
  }
  return reads;
}

/** The addresses of a step's account and tally, which all threads share. */
export interface Meter {
  readonly account: Address;
  readonly tally: Address;
  /** Whether its memory grows with its input, up to an allowance beyond which it spills. */
  readonly gathers: boolean;
}
