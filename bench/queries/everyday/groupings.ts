import { count, desc } from 'spillway';
import type { EverydayQuery } from './tables.js';

const DAYS = Array.from({ length: 365 }, (_, day) => day);

export const GROUPINGS: readonly EverydayQuery[] = [
  {
    name: 'group: two short text keys',
    sql: 'SELECT country, device, count(*) AS n, avg(amount) AS mean FROM events GROUP BY ALL ORDER BY country, device',
    pipeline: ({ events }) =>
      events
        .groupBy('country', 'device')
        .agg((c) => ({ n: count(), mean: c.amount.avg() }))
        .sort('country', 'device'),
    polars: ({ events }, { col }) =>
      events
        .groupBy(['country', 'device'])
        .agg(col('amount').count().alias('n'), col('amount').mean().alias('mean'))
        .sort(['country', 'device']),
  },
  {
    name: 'group: 50,000 text keys',
    sql: 'SELECT product, sum(quantity) AS sold FROM events GROUP BY ALL ORDER BY sold DESC, product LIMIT 10',
    pipeline: ({ events }) =>
      events
        .groupBy('product')
        .agg((c) => ({ sold: c.quantity.sum() }))
        .sort(desc('sold'), 'product')
        .limit(10),
    polars: ({ events }, { col }) =>
      events
        .groupBy('product')
        .agg(col('quantity').sum().alias('sold'))
        .sort([col('sold').mul(-1), col('product')])
        .limit(10),
  },
  {
    name: 'group: 200,000 number keys',
    sql: `
      SELECT visitor, count(*) AS n, max(amount) AS most, stddev(amount) AS spread
      FROM events GROUP BY ALL ORDER BY n DESC, visitor LIMIT 10`,
    pipeline: ({ events }) =>
      events
        .groupBy('visitor')
        .agg((c) => ({ n: count(), most: c.amount.max(), spread: c.amount.stddev() }))
        .sort(desc('n'), 'visitor')
        .limit(10),
  },
  {
    name: 'group: countDistinct beside a sum',
    sql: 'SELECT country, count(DISTINCT visitor) AS n, sum(amount) AS total FROM events GROUP BY ALL ORDER BY country',
    pipeline: ({ events }) =>
      events
        .groupBy('country')
        .agg((c) => ({ n: c.visitor.countDistinct(), total: c.amount.sum() }))
        .sort('country'),
    polars: ({ events }, { col }) =>
      events
        .groupBy('country')
        .agg(col('visitor').nUnique().alias('n'), col('amount').sum().alias('total'))
        .sort('country'),
  },
  {
    // The engines' estimates differ, so the answer is whether each lies in a range that the true count is well inside.
    name: 'group: approxCountDistinct',
    sql: `
      SELECT device, approx_count_distinct(id) / count(*) BETWEEN 0.5 AND 1.5 AS near FROM events GROUP BY device ORDER BY device`,
    pipeline: ({ events }) =>
      events
        .groupBy('device')
        .agg((c) => ({ near: c.id.approxCountDistinct().div(count()).between(0.98, 1.02) }))
        .sort('device'),
  },
  {
    name: 'group: median',
    sql: 'SELECT country, median(amount) AS middle FROM events GROUP BY ALL ORDER BY country',
    pipeline: ({ events }) =>
      events
        .groupBy('country')
        .agg((c) => ({ middle: c.amount.median() }))
        .sort('country'),
    polars: ({ events }, { col }) =>
      events.groupBy('country').agg(col('amount').median().alias('middle')).sort('country'),
  },
  {
    name: 'group: quantiles of all rows',
    sql: 'SELECT median(amount) AS middle, quantile_cont(amount, 0.99) AS high FROM events',
    pipeline: ({ events }) => events.agg((c) => ({ middle: c.amount.median(), high: c.amount.quantile(0.99) })),
  },
  {
    name: 'group: list',
    sql: `
      SELECT max(len(amounts)) AS longest, count(amounts[20]) AS long
      FROM (SELECT list(amount) AS amounts FROM events GROUP BY visitor)`,
    pipeline: ({ events }) =>
      events
        .groupBy('visitor')
        .agg((c) => ({ amounts: c.amount.list() }))
        .agg((c) => ({ longest: c.amounts.size().max(), long: c.amounts.get(19).count() })),
  },
  {
    name: 'group: maxBy',
    sql: 'SELECT max(latest) AS latest, count(*) AS n FROM (SELECT arg_max(product, moment) AS latest FROM events GROUP BY visitor)',
    pipeline: ({ events }) =>
      events
        .groupBy('visitor')
        .agg((c) => ({ latest: c.product.maxBy('moment') }))
        .agg((c) => ({ latest: c.latest.max(), n: count() })),
  },
  {
    name: 'group: distinct',
    sql: 'SELECT count(*) AS n FROM (SELECT DISTINCT visitor, country, device FROM events)',
    pipeline: ({ events }) => events.select('visitor', 'country', 'device').distinct().agg({ n: count() }),
    polars: ({ events }, { col }) =>
      events.select('visitor', 'country', 'device').unique().select(col('visitor').count().alias('n')),
  },
  {
    name: 'group: rollup',
    sql: `
      SELECT country, device, product, sum(quantity) AS sold FROM events GROUP BY ROLLUP (country, device, product)
      ORDER BY sold DESC, country, device, product LIMIT 200`,
    pipeline: ({ events }) =>
      events
        .rollup('country', 'device', 'product')
        .agg((c) => ({ sold: c.quantity.sum() }))
        .sort(desc('sold'), 'country', 'device', 'product')
        .limit(200),
  },
  {
    name: 'group: a pivot of 365 values',
    sql: `
      PIVOT (SELECT country, date_diff('day', DATE '2025-01-01', moment::DATE) AS day, amount FROM events)
      ON day IN (${DAYS}) USING sum(amount) GROUP BY country ORDER BY country`,
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ day: c.moment.date().diff('2025-01-01', 'day') }))
        .groupBy('country')
        .pivot('day', DAYS, (c) => c.amount.sum())
        .sort('country'),
  },
];
