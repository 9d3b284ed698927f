import { count, desc } from 'spillway';
import type { EverydayQuery } from './tables.js';

export const JOINS: readonly EverydayQuery[] = [
  {
    name: 'join: look up and group',
    sql: 'SELECT tier, sum(amount) AS total FROM events LEFT JOIN visitors USING (visitor) GROUP BY ALL ORDER BY tier',
    pipeline: ({ events, visitors }) =>
      events
        .join(visitors, { on: 'visitor', type: 'left' })
        .groupBy('tier')
        .agg((c) => ({ total: c.amount.sum() }))
        .sort('tier'),
  },
  {
    name: 'join: group by a name',
    sql: `
      SELECT full_name, sum(quantity) AS sold FROM events JOIN visitors USING (visitor)
      GROUP BY ALL ORDER BY sold DESC, full_name LIMIT 10`,
    pipeline: ({ events, visitors }) =>
      events
        .join(visitors, { on: 'visitor' })
        .groupBy('full_name')
        .agg((c) => ({ sold: c.quantity.sum() }))
        .sort(desc('sold'), 'full_name')
        .limit(10),
    polars: ({ events, visitors }, { col }) =>
      events
        .join(visitors, { on: 'visitor' })
        .groupBy('full_name')
        .agg(col('quantity').sum().alias('sold'))
        .sort([col('sold').mul(-1), col('full_name')])
        .limit(10),
  },
  {
    name: 'join: rows without a match',
    sql: 'SELECT count(*) AS n, sum(amount) AS total FROM events ANTI JOIN visitors USING (visitor)',
    pipeline: ({ events, visitors }) =>
      events.join(visitors, { on: 'visitor', type: 'anti' }).agg((c) => ({ n: count(), total: c.amount.sum() })),
  },
  {
    name: 'join: two large tables',
    sql: 'SELECT sum(amount * measure1) AS total, max(kind1) AS kind FROM events JOIN wide USING (id)',
    pipeline: ({ events, wide }) =>
      events.join(wide, { on: 'id' }).agg((c) => ({ total: c.amount.mul(c.measure1!).sum(), kind: c.kind1!.max() })),
  },
  {
    name: 'join: a range of values',
    sql: 'SELECT band, count(*) AS n FROM events JOIN bands ON amount >= low AND amount < high GROUP BY ALL ORDER BY band',
    pipeline: ({ events, bands }) =>
      events
        .join(bands, { where: (event, band) => event.amount.gte(band.low).and(event.amount.lt(band.high)) })
        .groupBy('band')
        .agg({ n: count() })
        .sort('band'),
  },
  {
    name: 'join: as of',
    sql: `
      SELECT sum(amount * rate) AS total
      FROM events ASOF LEFT JOIN rates ON events.country = rates.country AND moment >= since`,
    pipeline: ({ events, rates }) =>
      events
        .joinAsOf(rates, { on: { moment: 'since' }, by: 'country' })
        .agg((c) => ({ total: c.amount.mul(c.rate).sum() })),
  },
];
