import { col, count, type RunOptions, scanCsv, scanNdjson } from 'spillway';
import type { Answer } from '../harness/answer.js';

interface TextJob extends RunOptions {
  readonly format: 'csv' | 'flat' | 'nested';
  readonly path: string;
}

interface Event {
  country: string;
  amount: number;
  user: { country: string };
  cart: { amount: number };
}

const scan = (format: TextJob['format'], path: string) =>
  format === 'csv' ? scanCsv<Event>(path) : scanNdjson<Event>(path);

export function group({ format, path, ...options }: TextJob): Promise<Answer> {
  const events = scan(format, path);
  const [country, amount] =
    format === 'nested' ? [col('user').field('country'), col('cart').field('amount')] : [col('country'), col('amount')];
  return events
    .derive({ country, amount })
    .groupBy('country')
    .agg({ events: count(), amount: col('amount').sum() })
    .sort('country')
    .toArray(options);
}

/** The answer has the form of DuckDB's to `COPY`. */
export async function convert({ format, path, target, ...options }: TextJob & { target: string }): Promise<Answer> {
  const { rows } = await scan(format, path).writeParquet(target, options);
  return [{ Count: rows }];
}
