// The aggregates beyond counts, sums and extremes, each over few groups and over many. A result of many rows is summed
// up, so that delivering rows takes no part of the time.

import { count, scanParquet } from 'spillway';
import { SALE, TABLES } from '../everyday/tables.js';
import type { Locations, QuerySet } from '../query-set.js';

const scan = ({ events }: Locations<'events'>) => ({ events: scanParquet(events, { schema: SALE }) });

export const aggregates: QuerySet<'events', ReturnType<typeof scan>> = {
  tables: { events: TABLES.events },
  scan,
  queries: [
    {
      name: 'corr: of all rows',
      sql: 'SELECT corr(amount, quantity) AS link FROM events',
      pipeline: ({ events }) => events.agg((c) => ({ link: c.amount.corr(c.quantity) })),
    },
    {
      name: 'corr: 24 groups, with nulls',
      sql: 'SELECT country, corr(amount, discount) AS link FROM events GROUP BY ALL ORDER BY country',
      pipeline: ({ events }) =>
        events
          .groupBy('country')
          .agg((c) => ({ link: c.amount.corr(c.discount) }))
          .sort('country'),
    },
    {
      name: 'corr: over a sliding frame',
      sql: `
        SELECT max(link) AS most FROM (
          SELECT corr(amount, quantity) OVER (PARTITION BY country ORDER BY moment ROWS BETWEEN 49 PRECEDING AND CURRENT ROW) AS link
          FROM events
        ) WHERE link < 0.5`,
      pipeline: ({ events }) =>
        events
          .select((c) => ({
            link: c.amount.corr(c.quantity).over({ partitionBy: 'country', orderBy: 'moment', rows: [-49, 0] }),
          }))
          .filter((c) => c.link.lt(0.5))
          .agg((c) => ({ most: c.link.max() })),
    },
    {
      name: 'covariance: 200,000 groups',
      sql: 'SELECT max(joint) AS most FROM (SELECT covar_samp(amount, quantity) AS joint FROM events GROUP BY visitor)',
      pipeline: ({ events }) =>
        events
          .groupBy('visitor')
          .agg((c) => ({ joint: c.amount.covariance(c.quantity) }))
          .agg((c) => ({ most: c.joint.max() })),
    },
    {
      name: 'any: 200,000 groups',
      sql: 'SELECT count(*) FILTER (large) AS n FROM (SELECT bool_or(amount > 990) AS large FROM events GROUP BY visitor)',
      pipeline: ({ events }) =>
        events
          .groupBy('visitor')
          .agg((c) => ({ large: c.amount.gt(990).any() }))
          .agg((c) => ({ n: count().where(c.large) })),
    },
    {
      name: 'every: 24 groups',
      sql: 'SELECT country, bool_and(amount > 0.001) AS paid FROM events GROUP BY ALL ORDER BY country',
      pipeline: ({ events }) =>
        events
          .groupBy('country')
          .agg((c) => ({ paid: c.amount.gt(0.001).every() }))
          .sort('country'),
    },
    {
      name: 'mode: of few texts, in 24 groups',
      sql: 'SELECT country, mode(device) AS usual FROM events GROUP BY ALL ORDER BY country',
      pipeline: ({ events }) =>
        events
          .groupBy('country')
          .agg((c) => ({ usual: c.device.mode() }))
          .sort('country'),
    },
    {
      // The engines break ties differently, so the answer is only how many groups have a mode.
      name: 'mode: 200,000 groups',
      sql: 'SELECT count(usual) AS n FROM (SELECT mode(quantity) AS usual FROM events GROUP BY visitor)',
      pipeline: ({ events }) =>
        events
          .groupBy('visitor')
          .agg((c) => ({ usual: c.quantity.mode() }))
          .agg((c) => ({ n: c.usual.count() })),
    },
    {
      name: 'mode: of 50,000 texts',
      sql: 'SELECT length(mode(product)) AS letters FROM events',
      pipeline: ({ events }) => events.agg((c) => ({ letters: c.product.mode().length() })),
    },
    {
      name: 'stringAgg: 200,000 groups',
      sql: `
        SELECT max(products) AS last, sum(length(products)) AS letters
        FROM (SELECT string_agg(product, ', ' ORDER BY id) AS products FROM events GROUP BY visitor)`,
      pipeline: ({ events }) =>
        events
          .groupBy('visitor')
          .agg((c) => ({ products: c.product.stringAgg(', ') }))
          .agg((c) => ({ last: c.products.max(), letters: c.products.length().sum() })),
    },
    {
      // DuckDB is quicker when it may join the texts in any order. Spillway always keeps that of the rows.
      name: 'stringAgg: against any order',
      sql: "SELECT max(length(devices)) AS longest FROM (SELECT string_agg(device, ', ') AS devices FROM events GROUP BY visitor)",
      pipeline: ({ events }) =>
        events
          .groupBy('visitor')
          .agg((c) => ({ devices: c.device.stringAgg(', ') }))
          .agg((c) => ({ longest: c.devices.length().max() })),
    },
    {
      // The engines' estimates differ, so the answer is whether each lies near the true quantile, which a
      // small group does not show.
      name: 'approxQuantile: 24 groups',
      sql: `
        SELECT country, approx_quantile(amount, 0.9) BETWEEN 890 AND 910 OR count(*) < 20000 AS near FROM events GROUP BY country ORDER BY country`,
      pipeline: ({ events }) =>
        events
          .groupBy('country')
          .agg((c) => ({ near: c.amount.approxQuantile(0.9).between(890, 910).or(count().lt(20_000)) }))
          .sort('country'),
    },
    {
      name: 'approxQuantile: 50,000 groups',
      sql: 'SELECT avg(middle) BETWEEN 490 AND 510 AS near FROM (SELECT approx_quantile(amount, 0.5) AS middle FROM events GROUP BY product)',
      pipeline: ({ events }) =>
        events
          .groupBy('product')
          .agg((c) => ({ middle: c.amount.approxQuantile(0.5) }))
          .agg((c) => ({ near: c.middle.avg().between(490, 510) })),
    },
  ],
};
