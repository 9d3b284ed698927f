import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { count, lit, type RunOptions, scanDelta, scanIceberg, scanParquet } from 'spillway';
import type { Answer } from '../harness/answer.js';
import { lineitemSchema } from '../tpch/queries/tables.js';

/** A `lineitem` table, and how to run over it. */
export interface Scan extends RunOptions {
  readonly location: string;
  /** For a table, in place of plain Parquet. */
  readonly format?: 'delta' | 'iceberg' | undefined;
  readonly money: 'float64' | 'decimal(15,2)';
  readonly s3?: S3ClientConfig;
  /** The key of an encrypted file, as text. */
  readonly key?: string;
}

export function lineitem({ location, format, money, s3, key }: Scan) {
  const options = { schema: lineitemSchema(money), s3 };
  if (format) return format === 'delta' ? scanDelta(location, options) : scanIceberg(location, options);
  const decryption = key === undefined ? undefined : { footerKey: Buffer.from(key) };
  return scanParquet(location, { ...options, decryption });
}

export function runOptions({ location, format, money, s3, key, ...options }: Scan): RunOptions {
  return options;
}

/** TPC-H Q1, the pricing summary. */
export function q1(scan: Scan): Promise<Answer> {
  return lineitem(scan)
    .filter((c) => c.l_shipdate.lte('1998-09-02'))
    .groupBy('l_returnflag', 'l_linestatus')
    .agg((c) => {
      const discounted = c.l_extendedprice.mul(lit(1).sub(c.l_discount));
      return {
        sum_qty: c.l_quantity.sum(),
        sum_base_price: c.l_extendedprice.sum(),
        sum_disc_price: discounted.sum(),
        sum_charge: discounted.mul(c.l_tax.add(1)).sum(),
        avg_qty: c.l_quantity.avg(),
        avg_price: c.l_extendedprice.avg(),
        avg_disc: c.l_discount.avg(),
        count_order: count(),
      };
    })
    .sort('l_returnflag', 'l_linestatus')
    .toArray(runOptions(scan));
}

/** TPC-H Q6, the forecast of revenue change. */
export function q6(scan: Scan): Promise<Answer> {
  return lineitem(scan)
    .filter((c) => c.l_shipdate.gte('1994-01-01').and(c.l_shipdate.lt('1995-01-01')))
    .filter((c) => c.l_discount.between(0.05, 0.07).and(c.l_quantity.lt(24)))
    .agg((c) => ({ revenue: c.l_extendedprice.mul(c.l_discount).sum() }))
    .toArray(runOptions(scan));
}

/** An aggregate of every column. */
export function summarize(scan: Scan): Promise<Answer> {
  return lineitem(scan)
    .groupBy('l_linenumber')
    .agg((c) => ({
      l_orderkey: c.l_orderkey.sum(),
      l_partkey: c.l_partkey.sum(),
      l_suppkey: c.l_suppkey.sum(),
      l_quantity: c.l_quantity.sum(),
      l_extendedprice: c.l_extendedprice.sum(),
      l_discount: c.l_discount.sum(),
      l_tax: c.l_tax.sum(),
      l_returnflag: c.l_returnflag.max(),
      l_linestatus: c.l_linestatus.max(),
      l_shipdate: c.l_shipdate.max(),
      l_commitdate: c.l_commitdate.max(),
      l_receiptdate: c.l_receiptdate.max(),
      l_shipinstruct: c.l_shipinstruct.max(),
      l_shipmode: c.l_shipmode.max(),
      l_comment: c.l_comment.max(),
    }))
    .sort('l_linenumber')
    .toArray(runOptions(scan));
}

/** Takes every batch and counts what came. `afterFirstBatch` lets the consumer stall. */
export async function deliver(scan: Scan, afterFirstBatch?: () => Promise<void>): Promise<Answer> {
  let rows = 0;
  let values = 0;
  for await (const batch of lineitem(scan).batches(runOptions(scan))) {
    if (rows === 0) await afterFirstBatch?.();
    rows += batch.numRows;
    values += batch.numRows * batch.numCols;
  }
  return [{ rows, values }];
}
