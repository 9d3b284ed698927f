import { col, count, fromRows, type RunOptions, scanParquet, scanXlsx } from 'spillway';
import type { Answer } from '../harness/answer.js';

type Formats = Readonly<Record<string, string>>;

/** Objects to write as one sheet. */
export interface WorkbookInput {
  readonly rows: readonly Record<string, unknown>[];
  readonly formats: Formats;
  readonly target: string;
  readonly threads: number;
}

export async function writeRows({ rows, target, ...options }: WorkbookInput): Promise<void> {
  await fromRows(rows).writeXlsx(target, options);
}

/** Writes a Parquet file as a workbook. */
export async function convert({
  source,
  target,
  ...options
}: { source: string; target: string; formats: Formats } & RunOptions): Promise<{ rows: number; peakMemory: number }> {
  const { rows, peakMemory } = await scanParquet(source).writeXlsx(target, options);
  return { rows, peakMemory };
}

/** A digest of a workbook of orders. */
export function digest({ path }: { path: string }): Promise<Answer> {
  return scanXlsx(path, { schema: { o_totalprice: 'float64', o_comment: 'string' } })
    .agg({ orders: count(), total: col('o_totalprice').sum(), comment: col('o_comment').max() })
    .toArray();
}
