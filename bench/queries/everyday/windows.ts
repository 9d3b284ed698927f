import { count, desc, rank, rowNumber } from 'spillway';
import type { EverydayQuery } from './tables.js';

const totalOf = (window: string): string => `SELECT sum(result) AS total FROM (SELECT ${window} AS result FROM events)`;

export const WINDOWS: readonly EverydayQuery[] = [
  {
    name: "window: a share of each group's total",
    sql: `
      SELECT max(share) AS most, sum(share) AS total
      FROM (SELECT amount / sum(amount) OVER (PARTITION BY country) AS share FROM events)`,
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ share: c.amount.div(c.amount.sum().over({ partitionBy: 'country' })) }))
        .agg((c) => ({ most: c.share.max(), total: c.share.sum() })),
  },
  {
    name: 'window: the latest row for each key',
    sql: `
      SELECT count(*) AS n, sum(amount) AS total, max(product) AS product
      FROM (FROM events QUALIFY row_number() OVER (PARTITION BY visitor ORDER BY moment DESC) = 1)`,
    pipeline: ({ events }) =>
      events
        .derive({ place: rowNumber().over({ partitionBy: 'visitor', orderBy: desc('moment') }) })
        .filter((c) => c.place.eq(1))
        .agg((c) => ({ n: count(), total: c.amount.sum(), product: c.product.max() })),
  },
  {
    name: 'window: lag by visitor',
    sql: totalOf('abs(amount - lag(amount) OVER (PARTITION BY visitor ORDER BY moment))'),
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ change: c.amount.sub(c.amount.lag().over({ partitionBy: 'visitor', orderBy: 'moment' })) }))
        .agg((c) => ({ total: c.change.abs().sum() })),
  },
  {
    name: 'window: a ranking in a few large groups',
    sql: totalOf('rank() OVER (PARTITION BY device ORDER BY amount DESC)'),
    pipeline: ({ events }) =>
      events
        .derive({ place: rank().over({ partitionBy: 'device', orderBy: desc('amount') }) })
        .agg((c) => ({ total: c.place.sum() })),
  },
  {
    name: 'window: a running sum by product',
    sql: totalOf('sum(quantity) OVER (PARTITION BY product ORDER BY id ROWS UNBOUNDED PRECEDING)'),
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ sold: c.quantity.sum().over({ partitionBy: 'product', orderBy: 'id', rows: [null, 0] }) }))
        .agg((c) => ({ total: c.sold.sum() })),
  },
  {
    name: 'window: a moving average of all rows',
    sql: totalOf('avg(amount) OVER (ORDER BY moment ROWS 99 PRECEDING)'),
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ mean: c.amount.avg().over({ orderBy: 'moment', rows: [-99, 0] }) }))
        .agg((c) => ({ total: c.mean.sum() })),
  },
];
