import { coalesce, concat, count, when } from 'spillway';
import type { EverydayQuery } from './tables.js';

export const EXPRESSIONS: readonly EverydayQuery[] = [
  {
    name: 'text: a regular expression',
    sql: String.raw`SELECT count(*) AS n FROM events WHERE regexp_matches(url, 'campaign=c\d{3}$')`,
    pipeline: ({ events }) => events.filter((c) => c.url.matches(/campaign=c\d{3}$/)).agg({ n: count() }),
    polars: ({ events }, { col }) =>
      events.filter(col('url').str.contains(/campaign=c\d{3}$/)).select(col('url').count().alias('n')),
  },
  {
    name: 'text: a regular expression without a long literal',
    sql: String.raw`SELECT count(*) AS n FROM events WHERE regexp_matches(url, '(toys|books)/\w+/\d*[05]$')`,
    pipeline: ({ events }) => events.filter((c) => c.url.matches(/(toys|books)\/\w+\/\d*[05]$/)).agg({ n: count() }),
  },
  {
    name: 'text: like',
    sql: `SELECT count(*) AS n FROM events WHERE remark LIKE '%late%refund%'`,
    pipeline: ({ events }) => events.filter((c) => c.remark.like('%late%refund%')).agg({ n: count() }),
  },
  {
    name: 'text: lower and contains',
    sql: `SELECT count(*) AS n FROM events WHERE contains(lower(remark), 'broken')`,
    pipeline: ({ events }) => events.filter((c) => c.remark.lower().contains('broken')).agg({ n: count() }),
  },
  {
    name: 'text: slice, replace and length',
    sql: `SELECT url[22:24] AS section, sum(length(replace(remark, ' ', ''))) AS letters FROM events GROUP BY ALL ORDER BY section`,
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ section: c.url.slice(21, 24) }))
        .groupBy('section')
        .agg((c) => ({ letters: c.remark.replace(' ', '').length().sum() }))
        .sort('section'),
  },
  {
    name: 'text: split',
    sql: `SELECT string_split(url, '/')[4] AS section, count(*) AS n FROM events GROUP BY ALL ORDER BY section`,
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ section: c.url.split('/').get(3) }))
        .groupBy('section')
        .agg({ n: count() })
        .sort('section'),
  },
  {
    name: 'text: concat and casts',
    sql: `SELECT max(concat(country, '-', visitor, '-', upper(device))) AS label, sum(product[5:]::INTEGER) AS codes FROM events`,
    pipeline: ({ events }) =>
      events.agg((c) => ({
        label: concat(c.country, '-', c.visitor, '-', c.device.upper()).max(),
        codes: c.product.slice(4).cast('int32').sum(),
      })),
  },
  {
    name: 'when: labels',
    sql: `
      SELECT CASE WHEN amount < 50 THEN 'small' WHEN amount < 300 THEN 'medium' WHEN quantity > 9 THEN 'bulk' ELSE 'large' END AS size,
        count(*) AS n
      FROM events GROUP BY ALL ORDER BY size`,
    pipeline: ({ events }) =>
      events
        .derive((c) => ({
          size: when(c.amount.lt(50), 'small')
            .when(c.amount.lt(300), 'medium')
            .when(c.quantity.gt(9), 'bulk')
            .otherwise('large'),
        }))
        .groupBy('size')
        .agg({ n: count() })
        .sort('size'),
  },
  {
    name: 'when: arithmetic with nulls',
    sql: `
      SELECT sum(CASE WHEN country IN ('DE', 'FR', 'IT') THEN amount * 1.2 ELSE amount END * (1 - coalesce(discount, 0))) AS total
      FROM events`,
    pipeline: ({ events }) =>
      events.agg((c) => ({
        total: when(c.country.isIn(['DE', 'FR', 'IT']), c.amount.mul(1.2))
          .otherwise(c.amount)
          .mul(coalesce(c.discount, 0).neg().add(1))
          .sum(),
      })),
  },
  {
    name: 'time: totals by month',
    sql: `SELECT date_trunc('month', moment) AS month, sum(amount) AS total FROM events GROUP BY ALL ORDER BY month`,
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ month: c.moment.truncate('month') }))
        .groupBy('month')
        .agg((c) => ({ total: c.amount.sum() }))
        .sort('month'),
  },
  {
    name: 'time: weekday and hour',
    sql: 'SELECT isodow(moment) AS weekday, hour(moment) AS hour, count(*) AS n FROM events GROUP BY ALL ORDER BY weekday, hour',
    pipeline: ({ events }) =>
      events
        .derive((c) => ({ weekday: c.moment.weekday(), hour: c.moment.hour() }))
        .groupBy('weekday', 'hour')
        .agg({ n: count() })
        .sort('weekday', 'hour'),
  },
];
