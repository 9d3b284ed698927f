import { col, type RunOptions, type RunStats, scanDelta, scanIceberg, scanParquet } from 'spillway';
import type { Answer } from '../harness/answer.js';

interface OneDay extends RunOptions {
  readonly location: string;
  readonly format: 'delta' | 'iceberg';
  readonly day: number;
}

/** Sums one partition, and also gives the run's stats. */
export async function oneDay({ location, format, day, ...options }: OneDay) {
  let [peakMemory, filesRead] = [Number.NaN, Number.NaN];
  const answer: Answer = await (format === 'delta' ? scanDelta(location) : scanIceberg(location))
    .filter(col('day').eq(day))
    .agg({ total: col('a').sum() })
    .toArray({ ...options, onProgress: (stats: RunStats) => ({ peakMemory, filesRead } = stats) });
  return { answer, peakMemory, filesRead };
}

/** Reads one Parquet file and writes it over a Delta table. */
export async function copy({
  source,
  location,
  key,
  ...options
}: { source: string; location: string; key: string } & RunOptions): Promise<Answer> {
  const { rows } = await scanParquet(source).writeDelta(location, { ...options, partitionBy: key, mode: 'overwrite' });
  return [{ Count: rows }];
}
