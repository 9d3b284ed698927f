import { join } from 'node:path';
import { count, lit, type RunStats, scanLines, when, writeAll } from 'spillway';

/** `at` is in milliseconds since 1970. */
const EVENT = { at: 'int64', user: 'string', url: 'string', agent: 'string' } as const;

/** A session ends after this long without a click. */
const PAUSE_MS = 30 * 60_000;

/**
 * Turns a day's clicks, in `raw/<day>/*.json.gz`, into `sessions/day=<day>/` and `rejects-<day>.ndjson`. Running it again
 * replaces both, and a run that fails changes neither.
 */
export function buildSessions(folder: string, day: string): Promise<RunStats> {
  const lines = scanLines(join(folder, 'raw', day), { fileColumn: 'file' })
    .filter((c) => c.line.trim().neq(''))
    .derive((c) => ({ event: c.line.tryParseJson(EVENT) }))
    .derive((c) => ({ user: c.event.field('user'), at: c.event.field('at'), url: c.event.field('url') }))
    .derive((c) => ({
      fault: when(c.event.isNull(), 'not an event')
        .when(c.user.isNull().or(c.at.isNull()), 'no user or time')
        .when(c.at.between(Date.parse(day), Date.parse(day) + 86_399_999).not(), 'another day')
        .when(c.url.urlPart('host').isNull(), 'no URL'),
    }));

  const inOrder = { partitionBy: 'user', orderBy: 'at' } as const;
  const sessions = lines
    .filter((c) => c.fault.isNull())
    .derive((c) => ({ isFirst: when(c.at.sub(c.at.lag().over(inOrder)).lte(PAUSE_MS), 0).otherwise(1) }))
    .derive((c) => ({ number: c.isFirst.sum().over(inOrder) }))
    .groupBy((c) => ({ visitor: c.user.sha256() }), 'number')
    .agg((c) => ({
      start: c.at.min().fromEpoch('ms'),
      end: c.at.max().fromEpoch('ms'),
      clicks: count(),
      landing: c.url.urlPart('path').minBy('at'),
      campaign: c.url.urlParam('utm_campaign').minBy('at'),
      browser: c.event
        .field('agent')
        .extract(/(Firefox|Chrome|Safari)\//, 1)
        .mode(),
      bought: c.url.urlPart('path').eq('/checkout/done').any(),
    }))
    .derive({ day: lit(day).cast('date') });

  const rejects = lines.filter((c) => c.fault.isNotNull()).select('file', 'fault', 'line');

  return writeAll([
    sessions.output('parquet', join(folder, 'sessions'), { partitionBy: 'day', mode: 'overwritePartitions' }),
    rejects.output('ndjson', join(folder, `rejects-${day}.ndjson`)),
  ]);
}
