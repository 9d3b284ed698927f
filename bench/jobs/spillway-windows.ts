import { count, desc, type RunStats, rank, rowNumber } from 'spillway';
import type { Answer } from '../harness/answer.js';
import { lineitem, runOptions, type Scan } from './spillway-scan.js';

/** No two rows agree in these, so frames of rows are the same in every engine. */
const IN_TIME = ['l_shipdate', 'l_orderkey', 'l_linenumber'] as const;
const BY_PRICE = { partitionBy: 'l_suppkey', orderBy: desc('l_extendedprice') } as const;

export function ranking(scan: Scan): Promise<Answer> {
  return lineitem(scan)
    .derive({ result: rank().over(BY_PRICE) })
    .agg((c) => ({ total: c.result.sum() }))
    .toArray(runOptions(scan));
}

export function runningSum(scan: Scan): Promise<Answer> {
  return lineitem(scan)
    .derive((c) => ({
      result: c.l_quantity.sum().over({ partitionBy: 'l_suppkey', orderBy: IN_TIME, rows: [null, 0] }),
    }))
    .agg((c) => ({ total: c.result.sum() }))
    .toArray(runOptions(scan));
}

export function movingAverage(scan: Scan): Promise<Answer> {
  return lineitem(scan)
    .derive((c) => ({ result: c.l_extendedprice.avg().over({ orderBy: IN_TIME, rows: [-999, 0] }) }))
    .agg((c) => ({ total: c.result.sum() }))
    .toArray(runOptions(scan));
}

export function topThree(scan: Scan): Promise<Answer> {
  return lineitem(scan)
    .derive({ place: rowNumber().over(BY_PRICE) })
    .filter((c) => c.place.lte(3))
    .agg((c) => ({ kept: count(), total: c.l_extendedprice.sum() }))
    .toArray(runOptions(scan));
}

/** No result is known before the last row has come, so all rows must wait. Also gives what that took. */
export async function onePartition(scan: Scan) {
  let usage = { peakMemory: Number.NaN, spilledBytes: Number.NaN };
  const answer: Answer = await lineitem(scan)
    .derive((c) => ({
      remaining: c.l_extendedprice.sum().over({ orderBy: IN_TIME, rows: [0, null] }),
      highest: c.l_extendedprice.max().over({ orderBy: IN_TIME, rows: [-100_000, 100_000] }),
    }))
    .agg((c) => ({ remaining: c.remaining.sum(), highest: c.highest.sum() }))
    .toArray({ ...runOptions(scan), onProgress: (stats: RunStats) => (usage = stats) });
  return { answer, peakMemory: usage.peakMemory, spilledBytes: usage.spilledBytes };
}
