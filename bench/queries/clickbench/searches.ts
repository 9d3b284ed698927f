import { and, count, desc } from 'spillway';
import { type HitsQuery, KNOWN_USER } from './tables.js';

export const SEARCHES: readonly HitsQuery[] = [
  {
    name: 'find: one visitor',
    sql: `SELECT hit, moment FROM hits WHERE visitor = ${KNOWN_USER} ORDER BY hit`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => c.visitor.eq(KNOWN_USER))
        .select('hit', 'moment')
        .sort('hit'),
  },
  {
    name: 'find: a word in addresses',
    sql: `SELECT count(*) AS n FROM hits WHERE url LIKE '%lyrics%'`,
    pipeline: ({ hits }) => hits.filter((c) => c.url.like('%lyrics%')).agg({ n: count() }),
    polars: ({ hits }, { col }) => hits.filter(col('url').str.contains('lyrics')).select(col('url').count().alias('n')),
  },
  {
    name: 'find: phrases that led to some titles',
    sql: `
      SELECT phrase, min(url) AS url, min(title) AS title, count(*) AS n, count(DISTINCT visitor) AS visitors
      FROM hits WHERE title LIKE '%погода%' AND url NOT LIKE '%.shop.%' AND phrase <> ''
      GROUP BY phrase ORDER BY n DESC, phrase LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => and(c.title.like('%погода%'), c.url.like('%.shop.%').not(), c.phrase.neq('')))
        .groupBy('phrase')
        .agg((c) => ({ url: c.url.min(), title: c.title.min(), n: count(), visitors: c.visitor.countDistinct() }))
        .sort(desc('n'), 'phrase')
        .limit(10),
  },
  {
    name: 'first: whole rows that match, by time',
    sql: `FROM hits WHERE url LIKE '%lyrics%' ORDER BY moment, hit LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => c.url.like('%lyrics%'))
        .sort('moment', 'hit')
        .limit(10),
  },
  {
    name: 'first: phrases by time',
    sql: `SELECT phrase FROM hits WHERE phrase <> '' ORDER BY moment, phrase LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => c.phrase.neq(''))
        .sort('moment', 'phrase')
        .limit(10)
        .select('phrase'),
    polars: ({ hits }, { col, lit }) =>
      hits
        .filter(col('phrase').neq(lit('')))
        .sort(['moment', 'phrase'])
        .limit(10)
        .select('phrase'),
  },
  {
    name: 'first: phrases by their text',
    sql: `SELECT phrase FROM hits WHERE phrase <> '' ORDER BY phrase LIMIT 10`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => c.phrase.neq(''))
        .select('phrase')
        .sort('phrase')
        .limit(10),
    polars: ({ hits }, { col, lit }) =>
      hits
        .filter(col('phrase').neq(lit('')))
        .select('phrase')
        .sort('phrase')
        .limit(10),
  },
  {
    name: 'length: addresses of the larger sites',
    sql: `
      SELECT site, avg(length(url)) AS letters, count(*) AS n FROM hits WHERE url <> ''
      GROUP BY site HAVING n > 200 ORDER BY letters DESC, site LIMIT 25`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => c.url.neq(''))
        .groupBy('site')
        .agg((c) => ({ letters: c.url.length().avg(), n: count() }))
        .filter((c) => c.n.gt(200))
        .sort(desc('letters'), 'site')
        .limit(25),
  },
  {
    name: 'length: referrers by their host',
    sql: `
      SELECT replace(split_part(referrer, '/', 3), 'www.', '') AS host, avg(length(referrer)) AS letters, count(*) AS n,
        min(referrer) AS sample
      FROM hits WHERE referrer <> '' GROUP BY host HAVING n > 50 ORDER BY letters DESC, host LIMIT 25`,
    pipeline: ({ hits }) =>
      hits
        .filter((c) => c.referrer.neq(''))
        .derive((c) => ({ host: c.referrer.split('/').get(2).replace('www.', '') }))
        .groupBy('host')
        .agg((c) => ({ letters: c.referrer.length().avg(), n: count(), sample: c.referrer.min() }))
        .filter((c) => c.n.gt(50))
        .sort(desc('letters'), 'host')
        .limit(25),
  },
];
