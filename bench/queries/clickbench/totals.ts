import { col, count, desc } from 'spillway';
import type { HitsQuery } from './tables.js';

const MARGINS = Array.from({ length: 60 }, (_, margin) => margin);

export const TOTALS: readonly HitsQuery[] = [
  {
    name: 'total: hits from adverts',
    sql: 'SELECT count(*) AS n FROM hits WHERE advert <> 0',
    pipeline: ({ hits }) => hits.filter((c) => c.advert.neq(0)).agg({ n: count() }),
    polars: ({ hits }, { col }) => hits.filter(col('advert').neq(0)).select(col('advert').count().alias('n')),
  },
  {
    name: 'total: a sum, means and bounds',
    sql: `
      SELECT sum(isReload) AS reloads, avg(screenWidth) AS width, avg(visitor) AS middle, min(day) AS since, max(day) AS until
      FROM hits`,
    pipeline: ({ hits }) =>
      hits.agg((c) => ({
        reloads: c.isReload.sum(),
        width: c.screenWidth.avg(),
        middle: c.visitor.avg(),
        since: c.day.min(),
        until: c.day.max(),
      })),
  },
  {
    name: 'total: 60 sums at once',
    sql: `SELECT ${MARGINS.map((margin) => `sum(windowWidth + ${margin}) AS with${margin}`).join()} FROM hits`,
    pipeline: ({ hits }) =>
      hits.agg(Object.fromEntries(MARGINS.map((margin) => [`with${margin}`, col('windowWidth').add(margin).sum()]))),
  },
  {
    name: 'distinct: visitors',
    sql: 'SELECT count(DISTINCT visitor) AS n FROM hits',
    pipeline: ({ hits }) => hits.agg((c) => ({ n: c.visitor.countDistinct() })),
    polars: ({ hits }, { col }) => hits.select(col('visitor').nUnique().alias('n')),
  },
  {
    name: 'distinct: phrases',
    sql: 'SELECT count(DISTINCT phrase) AS n FROM hits',
    pipeline: ({ hits }) => hits.agg((c) => ({ n: c.phrase.countDistinct() })),
    polars: ({ hits }, { col }) => hits.select(col('phrase').nUnique().alias('n')),
  },
  {
    name: 'distinct: visitors by region, beside other totals',
    sql: `
      SELECT region, count(*) AS n, sum(isLink) AS links, avg(responseTime) AS wait, count(DISTINCT visitor) AS visitors
      FROM hits GROUP BY ALL ORDER BY n DESC, region LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .groupBy('region')
        .agg((c) => ({
          n: count(),
          links: c.isLink.sum(),
          wait: c.responseTime.avg(),
          visitors: c.visitor.countDistinct(),
        }))
        .sort(desc('n'), 'region')
        .limit(10),
  },
  {
    name: 'distinct: visitors by phone',
    sql: `
      SELECT system, phone, count(DISTINCT visitor) AS n FROM hits WHERE phone <> ''
      GROUP BY ALL ORDER BY n DESC, system, phone LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => c.phone.neq(''))
        .groupBy('system', 'phone')
        .agg((c) => ({ n: c.visitor.countDistinct() }))
        .sort(desc('n'), 'system', 'phone')
        .limit(10),
    polars: ({ hits }, { col, lit, Int64 }) =>
      hits
        .filter(col('phone').neq(lit('')))
        .groupBy(['system', 'phone'])
        .agg(col('visitor').nUnique().alias('n'))
        .sort([col('n').cast(Int64).mul(-1), col('system'), col('phone')])
        .limit(10),
  },
  {
    name: 'top: phrases by engine',
    sql: `SELECT engine, phrase, count(*) AS n FROM hits WHERE phrase <> '' GROUP BY ALL ORDER BY n DESC, engine, phrase LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => c.phrase.neq(''))
        .groupBy('engine', 'phrase')
        .agg({ n: count() })
        .sort(desc('n'), 'engine', 'phrase')
        .limit(10),
    polars: ({ hits }, { col, lit, Int64 }) =>
      hits
        .filter(col('phrase').neq(lit('')))
        .groupBy(['engine', 'phrase'])
        .agg(col('site').count().alias('n'))
        .sort([col('n').cast(Int64).mul(-1), col('engine'), col('phrase')])
        .limit(10),
  },
  {
    name: 'top: visitors',
    sql: 'SELECT visitor, count(*) AS n FROM hits GROUP BY ALL ORDER BY n DESC, visitor LIMIT 10',
    pipeline: ({ hits }) => hits.groupBy('visitor').agg({ n: count() }).sort(desc('n'), 'visitor').limit(10),
  },
  {
    name: 'top: visitor, minute and phrase',
    sql: `
      SELECT visitor, minute(moment) AS minute, phrase, count(*) AS n
      FROM hits GROUP BY ALL ORDER BY n DESC, visitor, minute, phrase LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .derive((c) => ({ minute: c.moment.minute() }))
        .groupBy('visitor', 'minute', 'phrase')
        .agg({ n: count() })
        .sort(desc('n'), 'visitor', 'minute', 'phrase')
        .limit(10),
  },
  {
    name: 'top: a group for every row',
    sql: `
      SELECT hit, ip, count(*) AS n, sum(isReload) AS reloads, avg(screenWidth) AS width
      FROM hits GROUP BY ALL ORDER BY n DESC, hit LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .groupBy('hit', 'ip')
        .agg((c) => ({ n: count(), reloads: c.isReload.sum(), width: c.screenWidth.avg() }))
        .sort(desc('n'), 'hit')
        .limit(10),
  },
  {
    name: 'top: pages',
    sql: 'SELECT url, count(*) AS n FROM hits GROUP BY ALL ORDER BY n DESC, url LIMIT 10',
    pipeline: ({ hits }) => hits.groupBy('url').agg({ n: count() }).sort(desc('n'), 'url').limit(10),
    polars: ({ hits }, { col, Int64 }) =>
      hits
        .groupBy('url')
        .agg(col('site').count().alias('n'))
        .sort([col('n').cast(Int64).mul(-1), col('url')])
        .limit(10),
  },
  {
    name: 'top: keys derived from one column',
    sql: `
      SELECT ip, ip + 1 AS next, ip - 1 AS previous, ip % 256 AS host, count(*) AS n
      FROM hits GROUP BY ALL ORDER BY n DESC, ip LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .derive((c) => ({ next: c.ip.add(1), previous: c.ip.sub(1), host: c.ip.mod(256) }))
        .groupBy('ip', 'next', 'previous', 'host')
        .agg({ n: count() })
        .sort(desc('n'), 'ip')
        .limit(10),
  },
];
