import { scanParquet } from 'spillway';
import type { Answer } from '../harness/answer.js';

/** A table of orders that hold their lines, and how to run over it. */
interface Scan {
  readonly path: string;
  readonly threads: number;
}

interface Order {
  summary: { lines: number; price: number; comment: string };
  parts: bigint[];
  lines: { quantity: number; price: number; mode: string }[];
  prices: Map<string, number>;
}

export function structField({ path, threads }: Scan): Promise<Answer> {
  return scanParquet<Order>(path)
    .agg((c) => ({ total: c.summary.field('price').sum() }))
    .toArray({ threads });
}

export function listOfNumbers({ path, threads }: Scan): Promise<Answer> {
  return scanParquet<Order>(path)
    .agg((c) => ({ items: c.parts.size().sum(), total: c.parts.get(1).sum() }))
    .toArray({ threads });
}

export function listOfStructs({ path, threads }: Scan): Promise<Answer> {
  return scanParquet<Order>(path)
    .agg((c) => ({
      quantity: c.lines.get(1).field('quantity').sum(),
      price: c.lines.get(1).field('price').sum(),
      mode: c.lines.get(1).field('mode').max(),
    }))
    .toArray({ threads });
}

export function map({ path, threads }: Scan): Promise<Answer> {
  return scanParquet<Order>(path)
    .agg((c) => ({ total: c.prices.get('line 2').sum() }))
    .toArray({ threads });
}
