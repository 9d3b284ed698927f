import { type RunOptions, scanParquet } from 'spillway';
import type { Answer } from '../harness/answer.js';

/** Reads one Parquet file and writes it as a folder for each value of a key, in place of what the target holds. */
export async function partition({
  source,
  target,
  key,
  ...options
}: { source: string; target: string; key: string } & RunOptions): Promise<Answer> {
  const { rows } = await scanParquet(source).writeParquet(target, { ...options, partitionBy: key, mode: 'overwrite' });
  return [{ Count: rows }];
}

/** Reads one Parquet file and writes it as another. The answer has the form of DuckDB's to `COPY`. */
export async function copy({
  source,
  target,
  ...options
}: { source: string; target: string } & RunOptions): Promise<Answer> {
  const { rows } = await scanParquet(source).writeParquet(target, options);
  return [{ Count: rows }];
}
