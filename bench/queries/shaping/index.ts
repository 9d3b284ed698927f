// One query for each step that reshapes rows or compares whole pipelines. A result of many rows is summed up, so that
// delivering rows takes no part of the time.

import { count } from 'spillway';
import type { QuerySet } from '../query-set.js';
import { MONTHS, type ShapingQuery, type ShapingTable, scan, TABLES } from './tables.js';

const BUYER = ['last_name', 'first_name', 'day'] as const;

const QUERIES: readonly ShapingQuery[] = [
  {
    name: 'computed keys',
    sql: `
      SELECT country, month(moment)::INTEGER AS month, sum(amount) AS total FROM events
      GROUP BY ALL ORDER BY country, month`,
    pipeline: ({ events }) =>
      events
        .groupBy('country', (c) => ({ month: c.moment.month() }))
        .agg((c) => ({ total: c.amount.sum() }))
        .sort('country', 'month'),
  },
  ...(['intersect', 'except'] as const).flatMap((step): ShapingQuery[] => [
    {
      name: `${step}: names and days`,
      sql: `SELECT count(*) AS n FROM (SELECT ${BUYER} FROM store ${step} SELECT ${BUYER} FROM web)`,
      pipeline: ({ store, web }) =>
        store
          .select(...BUYER)
          [step](web.select(...BUYER))
          .agg({ n: count() }),
    },
    {
      name: `${step}: ids`,
      sql: `SELECT count(*) AS n FROM (SELECT customer FROM store ${step} SELECT customer FROM web)`,
      pipeline: ({ store, web }) => store.select('customer')[step](web.select('customer')).agg({ n: count() }),
    },
  ]),
  {
    name: 'nullsEqual: an integer key',
    sql: `
      SELECT segment, sum(price) AS total FROM store JOIN segments ON store.customer IS NOT DISTINCT FROM segments.customer
      GROUP BY ALL ORDER BY segment`,
    pipeline: ({ store, segments }) =>
      store
        .join(segments, { on: 'customer', nullsEqual: true })
        .groupBy('segment')
        .agg((c) => ({ total: c.price.sum() }))
        .sort('segment'),
  },
  {
    name: 'nullsEqual: a text key',
    sql: `
      SELECT count(*) AS n FROM store
      JOIN (SELECT last_name, max(price) AS top FROM web GROUP BY ALL) AS tops
      ON store.last_name IS NOT DISTINCT FROM tops.last_name WHERE price > top`,
    pipeline: ({ store, web }) =>
      store
        .join(
          web.groupBy('last_name').agg((c) => ({ top: c.price.max() })),
          { on: 'last_name', nullsEqual: true },
        )
        .filter((c) => c.price.gt(c.top))
        .agg({ n: count() }),
  },
  {
    name: 'scalar: above the average',
    sql: 'SELECT count(*) AS n, sum(price) AS total FROM store WHERE price > (SELECT avg(price) FROM store)',
    pipeline: ({ store }) =>
      store
        .filter((c) => c.price.gt(store.agg((all) => ({ average: all.price.avg() })).scalar()))
        .agg((c) => ({ n: count(), total: c.price.sum() })),
  },
  {
    name: 'scalar: the last week',
    sql: `
      SELECT count(*) AS n, sum(amount) AS total FROM events
      WHERE moment > (SELECT max(moment) FROM events) - INTERVAL 7 DAY`,
    pipeline({ events }) {
      const last = events.agg((c) => ({ last: c.moment.max() })).scalar();
      return events
        .filter((c) => c.moment.gt(last.plus({ days: -7 })))
        .agg((c) => ({ n: count(), total: c.amount.sum() }));
    },
  },
  {
    name: 'pivot: finds 24 values',
    sql: 'PIVOT events ON country USING sum(amount) AS total, count(*) AS n GROUP BY device ORDER BY device',
    pipeline: ({ events }) =>
      events
        .groupBy('device')
        .pivot('country', (c) => ({ total: c.amount.sum(), n: count() }))
        .sort('device'),
  },
  {
    name: 'pivot: finds 365 values',
    sql: `
      PIVOT (SELECT first_name, day, price FROM store WHERE day IS NOT NULL)
      ON day USING sum(price) GROUP BY first_name ORDER BY first_name`,
    pipeline: ({ store }) =>
      store
        .filter((c) => c.day.isNotNull())
        .groupBy('first_name')
        .pivot('day', (c) => c.price.sum())
        .sort('first_name'),
  },
  {
    name: 'unpivot: 12 columns',
    sql: `
      SELECT team, month, sum(planned) AS total FROM budgets UNPIVOT INCLUDE NULLS (planned FOR month IN (${MONTHS}))
      GROUP BY ALL ORDER BY team, month`,
    pipeline: ({ budgets }) =>
      budgets
        .unpivot(MONTHS, { name: 'month', value: 'planned' })
        .groupBy('team', 'month')
        .agg((c) => ({ total: c.planned.sum() }))
        .sort('team', 'month'),
  },
];

export const shaping: QuerySet<ShapingTable, ReturnType<typeof scan>> = { tables: TABLES, scan, queries: QUERIES };
