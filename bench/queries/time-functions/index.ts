// One query for each function of dates and times that parses, formats or converts. Results are summed up, so that
// delivering rows takes no part of the time.

import { count, dateRange } from 'spillway';
import type { QuerySet } from '../query-set.js';
import { scan, TABLES } from './tables.js';

const APACHE = '%d/%b/%Y:%H:%M:%S %z';
const AMERICAN = '%m/%d/%Y %I:%M:%S %p';
const OSLO = 'Europe/Oslo';

export const timeFunctions: QuerySet<keyof typeof TABLES, ReturnType<typeof scan>> = {
  tables: TABLES,
  scan,
  queries: [
    {
      name: 'parseTimestamp',
      sql: `SELECT epoch_ms(max(strptime(logged, '${APACHE}'))) AS latest FROM requests`,
      pipeline: ({ requests }) => requests.agg((c) => ({ latest: c.logged.parseTimestamp(APACHE).max().epoch('ms') })),
    },
    {
      name: 'tryParseTimestamp',
      sql: `SELECT count(try_strptime(typed, '${AMERICAN}')) AS n FROM requests`,
      pipeline: ({ requests }) => requests.agg((c) => ({ n: c.typed.tryParseTimestamp(AMERICAN).count() })),
    },
    {
      name: 'parseDate',
      sql: `SELECT count(*) AS n FROM requests WHERE strptime(born_text, '%d.%m.%Y')::DATE < DATE '1970-01-01'`,
      pipeline: ({ requests }) =>
        requests.filter((c) => c.born_text.parseDate('%d.%m.%Y').lt('1970-01-01')).agg({ n: count() }),
    },
    {
      name: 'tryParseDate',
      sql: `SELECT count(try_strptime(born_words, '%B %d, %Y')::DATE) AS n FROM requests`,
      pipeline: ({ requests }) => requests.agg((c) => ({ n: c.born_words.tryParseDate('%B %d, %Y').count() })),
    },
    {
      name: 'format: timestamps',
      sql: `SELECT max(strftime(clock, '%d %b %Y %H:%M:%S')) AS last FROM requests`,
      pipeline: ({ requests }) => requests.agg((c) => ({ last: c.clock.format('%d %b %Y %H:%M:%S').max() })),
    },
    {
      name: 'format: months as keys',
      sql: `SELECT strftime(born, '%Y-%m') AS month, count(*) AS n FROM requests GROUP BY ALL ORDER BY month`,
      pipeline: ({ requests }) =>
        requests
          .derive((c) => ({ month: c.born.format('%Y-%m') }))
          .groupBy('month')
          .agg({ n: count() })
          .sort('month'),
    },
    {
      name: 'format: in a zone',
      sql: `SELECT max(strftime(timezone('${OSLO}', instant), '%Y-%m-%d %H:%M')) AS last FROM requests`,
      pipeline: ({ requests }) =>
        requests.agg((c) => ({ last: c.instant.format('%Y-%m-%d %H:%M', { timeZone: OSLO }).max() })),
    },
    {
      name: 'fromEpoch: integers',
      sql: 'SELECT max(epoch_ms(millis)) AS latest FROM requests',
      pipeline: ({ requests }) => requests.agg((c) => ({ latest: c.millis.fromEpoch('ms').max() })),
    },
    {
      name: 'fromEpoch: floats',
      sql: 'SELECT epoch_ms(max(to_timestamp(seconds))) AS latest FROM requests',
      pipeline: ({ requests }) => requests.agg((c) => ({ latest: c.seconds.fromEpoch('s').max().epoch('ms') })),
    },
    {
      name: 'epoch',
      sql: 'SELECT avg(epoch_ms(clock)) AS middle FROM requests',
      pipeline: ({ requests }) => requests.agg((c) => ({ middle: c.clock.epoch('ms').avg() })),
    },
    {
      name: 'assumeZone',
      sql: `SELECT epoch_ms(max(timezone('${OSLO}', clock))) AS latest FROM requests`,
      pipeline: ({ requests }) => requests.agg((c) => ({ latest: c.clock.assumeZone(OSLO).max().epoch('ms') })),
    },
    {
      name: 'toZone',
      sql: `SELECT max(timezone('${OSLO}', instant)) AS latest FROM requests`,
      pipeline: ({ requests }) => requests.agg((c) => ({ latest: c.instant.toZone(OSLO).max() })),
    },
    {
      name: 'truncate: every 15 minutes',
      sql: `SELECT max(n) AS busiest FROM (SELECT time_bucket(INTERVAL 15 MINUTE, clock) AS slot, count(*) AS n FROM requests GROUP BY ALL)`,
      pipeline: ({ requests }) =>
        requests
          .derive((c) => ({ slot: c.clock.truncate('minute', { every: 15 }) }))
          .groupBy('slot')
          .agg({ n: count() })
          .agg((c) => ({ busiest: c.n.max() })),
    },
    {
      name: 'isoWeek and isoYear',
      sql: 'SELECT sum(isoyear(born) * 100 + week(born)) AS total FROM requests',
      pipeline: ({ requests }) =>
        requests.agg((c) => ({ total: c.born.isoYear().mul(100).add(c.born.isoWeek()).sum() })),
    },
    {
      name: 'dayOfYear',
      sql: 'SELECT sum(dayofyear(clock)) AS total FROM requests',
      pipeline: ({ requests }) => requests.agg((c) => ({ total: c.clock.dayOfYear().sum() })),
    },
    {
      name: 'dateRange',
      sql: `SELECT count(*) AS n, max(range::DATE) AS last FROM range(DATE '0001-01-01', DATE '9999-01-01', INTERVAL 1 DAY)`,
      pipeline: () => dateRange('0001-01-01', '9999-01-01').agg((c) => ({ n: count(), last: c.date.max() })),
    },
  ],
};
