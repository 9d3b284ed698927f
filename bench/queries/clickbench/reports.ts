import { and, count, desc, when } from 'spillway';
import { BUSY_SITE, type HitsQuery, type scan } from './tables.js';

/** The busy site's hits in some days of July, without reloads, as a condition in SQL and as a pipeline. */
const period = (first: string, last: string) => ({
  sql: `site = ${BUSY_SITE} AND day BETWEEN '2025-07-${first}' AND '2025-07-${last}' AND isReload = 0`,
  of: ({ hits }: ReturnType<typeof scan>) =>
    hits.filter((c) =>
      and(c.site.eq(BUSY_SITE), c.day.between(`2025-07-${first}`, `2025-07-${last}`), c.isReload.eq(0)),
    ),
});

const MONTH = period('01', '31');
const TWO_DAYS = period('14', '15');

export const REPORTS: readonly HitsQuery[] = [
  {
    name: 'site: the most read titles',
    sql: `
      SELECT title, count(*) AS n FROM hits WHERE ${MONTH.sql} AND isIgnored = 0 AND title <> ''
      GROUP BY ALL ORDER BY n DESC, title LIMIT 10`,
    pipeline: (tables) =>
      MONTH.of(tables)
        .filter((c) => c.isIgnored.eq(0).and(c.title.neq('')))
        .groupBy('title')
        .agg({ n: count() })
        .sort(desc('n'), 'title')
        .limit(10),
  },
  {
    name: 'site: a later page of links',
    sql: `
      SELECT url, count(*) AS n FROM hits WHERE ${MONTH.sql} AND isLink <> 0 AND isDownload = 0
      GROUP BY ALL ORDER BY n DESC, url LIMIT 10 OFFSET 100`,
    pipeline: (tables) =>
      MONTH.of(tables)
        .filter((c) => c.isLink.neq(0).and(c.isDownload.eq(0)))
        .groupBy('url')
        .agg({ n: count() })
        .sort(desc('n'), 'url')
        .limit(10, { offset: 100 }),
  },
  {
    name: 'site: routes, with a conditional key',
    sql: `
      SELECT source, engine, CASE WHEN engine = 0 AND advert = 0 THEN referrer ELSE '' END AS origin, url, count(*) AS n
      FROM hits WHERE ${MONTH.sql} GROUP BY ALL ORDER BY n DESC, source, engine, origin, url LIMIT 10 OFFSET 1000`,
    pipeline: (tables) =>
      MONTH.of(tables)
        .derive((c) => ({ origin: when(c.engine.eq(0).and(c.advert.eq(0)), c.referrer).otherwise('') }))
        .groupBy('source', 'engine', 'origin', 'url')
        .agg({ n: count() })
        .sort(desc('n'), 'source', 'engine', 'origin', 'url')
        .limit(10, { offset: 1000 }),
  },
  {
    name: 'site: window sizes from some sources',
    sql: `
      SELECT windowWidth, windowHeight, count(*) AS n FROM hits WHERE ${MONTH.sql} AND source IN (-1, 4)
      GROUP BY ALL ORDER BY n DESC, windowWidth, windowHeight LIMIT 10 OFFSET 200`,
    pipeline: (tables) =>
      MONTH.of(tables)
        .filter((c) => c.source.isIn([-1, 4]))
        .groupBy('windowWidth', 'windowHeight')
        .agg({ n: count() })
        .sort(desc('n'), 'windowWidth', 'windowHeight')
        .limit(10, { offset: 200 }),
  },
  {
    name: 'site: two days by the minute',
    sql: `
      SELECT date_trunc('minute', moment) AS minute, count(*) AS n FROM hits WHERE ${TWO_DAYS.sql}
      GROUP BY ALL ORDER BY minute LIMIT 10 OFFSET 100`,
    pipeline: (tables) =>
      TWO_DAYS.of(tables)
        .derive((c) => ({ minute: c.moment.truncate('minute') }))
        .groupBy('minute')
        .agg({ n: count() })
        .sort('minute')
        .limit(10, { offset: 100 }),
  },
];
