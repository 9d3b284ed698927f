import type { Account } from '../../memory/account.js';
import type { Counters } from '../../memory/counters.js';
import type { Address } from '../../memory/heap.js';
import { formatSize } from '../../memory/sizes.js';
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

/** The addresses of an operator's account and counters, which all threads share. */
export interface MetricsHandle {
  readonly account: Address;
  readonly counters: Address;
  /** Whether the operator's memory grows with its input, up to an allowance beyond which it spills. */
  readonly blocking: boolean;
}

/** One operator of a run, as the calling thread sees it. */
export interface OperatorMetrics {
  readonly name: string;
  readonly handle: MetricsHandle;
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

/** Lines that say what some operators did, for `explain`. Those of a scan begin with what it fetched and skipped. */
export function formatMetrics(operators: readonly OperatorMetrics[]): string[] {
  const reads = readsOf(operators);
  const counted = (count: number, noun: string): string =>
    `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
  const parts = (files: number, groups: number): string => `${counted(files, 'file')}, ${counted(groups, 'row group')}`;
  const lines = operators.map(statsOf).map(({ name, rows, elapsedMs, peakMemory, spilledBytes }) => {
    const memory = `peak ${formatSize(peakMemory)}, spilled ${formatSize(spilledBytes)}`;
    return `${name}: ${counted(rows, 'row')}, ${elapsedMs.toFixed(1)} ms, ${memory}`;
  });
  if (Object.values(reads).every((count) => count === 0)) return lines;
  const requests = counted(reads.requests, 'request');
  return [
    `fetched: ${formatSize(reads.bytesRead)}, ${parts(reads.filesRead, reads.rowGroupsRead)}, ${requests}`,
    `skipped: ${parts(reads.filesSkipped, reads.rowGroupsSkipped)}, ${counted(reads.pagesSkipped, 'page')}`,
    ...lines,
  ];
}
