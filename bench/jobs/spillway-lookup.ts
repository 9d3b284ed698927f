import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { col, type RunStats, scanParquet } from 'spillway';
import type { Answer } from '../harness/answer.js';

/** One order to find in an `orders` table. */
export interface Lookup {
  readonly location: string;
  readonly s3?: S3ClientConfig;
  readonly key: bigint;
  readonly threads: number;
}

/** Copies the first orders of a table, in key order, with the writer's default layout and so with a page index. */
export async function rewrite({ from, to, rows }: { from: string; to: string; rows: number }): Promise<void> {
  await scanParquet(from).limit(rows).writeParquet(to);
}

/** Every column of one order. */
export function lookUp(
  { location, s3, key, threads }: Lookup,
  onProgress?: (stats: RunStats) => void,
): Promise<Answer> {
  return scanParquet(location, { s3 }).filter(col('o_orderkey').eq(key)).toArray({ threads, onProgress });
}

/** What a lookup reads. */
export async function measure(lookup: Lookup): Promise<RunStats> {
  let stats!: RunStats;
  await lookUp(lookup, (latest) => {
    stats = latest;
  });
  return stats;
}
