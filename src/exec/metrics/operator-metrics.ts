import type { Account } from '../../memory/account.js';
import type { Counters } from '../../memory/counters.js';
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
export interface OperatorMetrics {
  readonly name: string;
  readonly metrics: MetricsHandle;
  readonly account: Account;
  readonly counters: Counters;
  readonly reads: ReadCounters;
}

export function newCounters(): ReadCounters {
  return { ...NOTHING_READ };
}

export function statsOf({ name, account, counters }: OperatorMetrics): OperatorStats {
  return {
    name,
    rows: counters.get('rows'),
    // A wait is taken off before the work around it is added.
    elapsedMs: Math.max(0, counters.get('nanoseconds') / NANOSECONDS_PER_MILLISECOND),
    peakMemory: account.peak,
    spilledBytes: counters.get('spilledBytes'),
    extraPasses: counters.get('extraPasses'),
  };
}

/** What these operators have fetched and skipped together, on all threads, added to `others`. */
export function readsOf(
  operators: readonly OperatorMetrics[],
  others = NOTHING_READ,
): ReadCounters & { pagesSkipped: number } {
  const reads = { ...others, pagesSkipped: 0 };
  for (const { reads: own, counters } of operators) {
    for (const name of Object.keys(NOTHING_READ) as (keyof ReadCounters)[]) reads[name] += own[name];
    reads.bytesRead += counters.get('bytesRead');
    reads.pagesSkipped += counters.get('pagesSkipped');
  }
  return reads;
}

/** The addresses of a step's account and counters, which all threads share. */
export interface MetricsHandle {
  readonly account: Address;
  readonly counters: Address;
  /** Whether its memory grows with its input, up to an allowance beyond which it spills. */
  readonly blocking: boolean;
}
