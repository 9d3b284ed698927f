import { scanParquet } from 'spillway';
import { sqlList } from '../../sql.js';
import type { Locations, TableRecipe } from '../query-set.js';

const OFFSETS = ['+0000', '+0100', '-0500', '+0530'];
const SECONDS_PER_YEAR = 31_536_000;

/** A year of requests in rough order of time, as logs hold them, each with a birthday that is in no order. */
function requests(scale: number): string {
  const count = Math.max(1, Math.round(5_000_000 * scale));
  return `
    SELECT
      TIMESTAMP '2025-01-01' + to_milliseconds(id * ${Math.floor((1000 * SECONDS_PER_YEAR) / count)} + uniform(id, 'delay', 0, 3600000)) AS clock,
      make_timestamptz(epoch_us(clock)) AS instant,
      epoch_ms(clock) AS millis,
      millis / 1000 AS seconds,
      strftime(clock, '%d/%b/%Y:%H:%M:%S ') || pick_skewed(id, 'offset', ${sqlList(OFFSETS)}, 2) AS logged,
      CASE WHEN uniform(id, 'missing', 1, 50) = 1 THEN 'n/a' ELSE strftime(clock, '%-m/%-d/%Y %-I:%M:%S %p') END AS typed,
      DATE '1940-01-01' + uniform(id, 'born', 0, 25000)::INTEGER AS born,
      strftime(born, '%d.%m.%Y') AS born_text,
      CASE WHEN uniform(id, 'unknown', 1, 50) = 1 THEN 'unknown' ELSE strftime(born, '%B %-d, %Y') END AS born_words
    FROM range(${count}) AS ids(id)`;
}

export const TABLES = { requests: { rows: requests } } as const satisfies Record<string, TableRecipe>;

const REQUEST = {
  clock: 'timestamp(us,local)',
  instant: 'timestamp',
  millis: 'int64',
  seconds: 'float64',
  logged: 'string',
  typed: 'string',
  born: 'date',
  born_text: 'string',
  born_words: 'string',
} as const;

export function scan(locations: Locations<keyof typeof TABLES>) {
  return { requests: scanParquet(locations.requests, { schema: REQUEST }) };
}
