import { count, desc } from 'spillway';
import type { EverydayQuery } from './tables.js';

export const SCANS: readonly EverydayQuery[] = [
  {
    name: 'scan: filter and sum',
    sql: `SELECT sum(amount * quantity) AS total FROM events WHERE device = 'tablet' AND quantity > 6`,
    pipeline: ({ events }) =>
      events
        .filter((c) => c.device.eq('tablet').and(c.quantity.gt(6)))
        .agg((c) => ({ total: c.amount.mul(c.quantity).sum() })),
    polars: ({ events }, { col, lit }) =>
      events
        .filter(col('device').eq(lit('tablet')).and(col('quantity').gt(6)))
        .select(col('amount').mul(col('quantity')).sum().alias('total')),
  },
  {
    name: 'scan: count and bounds',
    sql: 'SELECT count(*) AS n, min(visitor) AS least, max(visitor) AS most, count(discount) AS discounts FROM events',
    pipeline: ({ events }) =>
      events.agg((c) => ({ n: count(), least: c.visitor.min(), most: c.visitor.max(), discounts: c.discount.count() })),
  },
  {
    name: 'scan: one key',
    sql: `SELECT id, amount, url FROM events WHERE product = 'SKU-100123' ORDER BY id`,
    pipeline: ({ events }) =>
      events
        .filter((c) => c.product.eq('SKU-100123'))
        .select('id', 'amount', 'url')
        .sort('id'),
    polars: ({ events }, { col, lit }) =>
      events
        .filter(col('product').eq(lit('SKU-100123')))
        .select('id', 'amount', 'url')
        .sort('id'),
  },
  {
    name: 'scan: many small files',
    sql: 'SELECT device, sum(amount) AS total FROM small_files GROUP BY ALL ORDER BY device',
    pipeline: ({ smallFiles }) =>
      smallFiles
        .groupBy('device')
        .agg((c) => ({ total: c.amount.sum() }))
        .sort('device'),
    polars: ({ small_files }, { col }) =>
      small_files.groupBy('device').agg(col('amount').sum().alias('total')).sort('device'),
  },
  {
    name: 'scan: a file of one row group',
    sql: 'SELECT country, sum(amount) AS total, max(url) AS url FROM one_row_group GROUP BY ALL ORDER BY country',
    pipeline: ({ oneRowGroup }) =>
      oneRowGroup
        .groupBy('country')
        .agg((c) => ({ total: c.amount.sum(), url: c.url.max() }))
        .sort('country'),
    polars: ({ one_row_group }, { col }) =>
      one_row_group.groupBy('country').agg(col('amount').sum().alias('total'), col('url').max()).sort('country'),
  },
  {
    name: 'sort: the top 10 rows of a wide table',
    sql: 'FROM wide ORDER BY measure0 DESC, id LIMIT 10',
    pipeline: ({ wide }) => wide.sort(desc('measure0'), 'id').limit(10),
    polars: ({ wide }, { col }) => wide.sort([col('measure0').mul(-1), col('id')]).limit(10),
  },
  {
    name: 'sort: a late page of all rows',
    sql: 'SELECT id, product, amount FROM events ORDER BY product, amount, id LIMIT 20 OFFSET 40000',
    pipeline: ({ events }) =>
      events.select('id', 'product', 'amount').sort('product', 'amount', 'id').limit(20, { offset: 40_000 }),
  },
];
