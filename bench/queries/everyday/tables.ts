import { scanParquet } from 'spillway';
import { sqlList } from '../../sql.js';
import type { Locations, QueryForms, TableRecipe } from '../query-set.js';

const COUNTRIES = 'US DE GB FR IN BR JP CA ES IT NL SE PL MX AU CH AT BE DK NO FI PT IE NZ'.split(' ');
const DEVICES = ['phone', 'laptop', 'tablet', 'desktop', 'tv'];
const SECTIONS = ['home', 'garden', 'books', 'toys', 'sport', 'music', 'tools', 'food'];
const WORDS =
  'the parcel came late early broken fine again never good poor price size colour fits well would buy refund'.split(
    ' ',
  );

const SMALL_FILES = 2000;
const WIDE_GROUPS = 6;

const rowsAt = (scale: number, count: number): number => Math.max(1, Math.round(count * scale));
const word = (stream: string): string => `pick(id, '${stream}', ${sqlList(WORDS)})`;

/** A year of a web shop's events, in rough order of time. No two are at the same moment. */
const events = (scale: number, count = 5_000_000): string => `
  SELECT
    id,
    TIMESTAMP '2025-01-01' + to_microseconds(
      (id * ${Math.floor(31_536_000 / rowsAt(scale, count))} + uniform(id, 'delay', 0, 3600)) * 1000000 + id % 1000 * 1000
    ) AS moment,
    uniform(id, 'visitor', 1, ${rowsAt(scale, 200_000)})::INTEGER AS visitor,
    pick_skewed(id, 'country', ${sqlList(COUNTRIES)}, 2) AS country,
    pick_skewed(id, 'device', ${sqlList(DEVICES)}, 2) AS device,
    'SKU-' || (100000 + uniform(id, 'product', 1, ${rowsAt(scale, 50_000)})) AS product,
    uniform(id, 'quantity', 1, 12)::INTEGER AS quantity,
    uniform(id, 'amount', 1, 9999999) / 10000 AS amount,
    CASE WHEN uniform(id, 'coupon', 1, 5) = 1 THEN uniform(id, 'discount', 1, 40) / 100 END AS discount,
    'https://shop.example/' || pick(id, 'section', ${sqlList(SECTIONS)}) || '/item/' || uniform(id, 'item', 1, 999999)
      || CASE WHEN uniform(id, 'campaign', 1, 20) = 1 THEN '?campaign=c' || uniform(id, 'code', 1, 999) ELSE '' END AS url,
    concat_ws(' ', upper(${word('a')}), ${word('b')}, ${word('c')}, ${word('d')}, ${word('e')}) AS remark
  FROM range(${rowsAt(scale, count)}) AS ids(id)`;

const wideColumns = Array.from(
  { length: WIDE_GROUPS },
  (_, group) => `
    uniform(id, 'count ${group}', 0, 999999) AS count${group},
    uniform(id, 'measure ${group}', 0, 999999999) / 1000 AS measure${group},
    ${word(`kind ${group}`)} AS kind${group},
    ${word(`note ${group}`)} || ' ' || uniform(id, 'number ${group}', 0, 99999999) AS note${group}`,
);

export const TABLES = {
  events: { rows: events },
  one_row_group: { rows: (scale) => events(scale, 3_000_000), options: 'ROW_GROUP_SIZE 1000000000' },
  small_files: {
    rows: (scale) => `
      SELECT id % ${rowsAt(scale, SMALL_FILES)} AS piece, * EXCLUDE (url, remark) FROM (${events(scale, 4_000_000)})
      ORDER BY piece`,
    options: 'PARTITION_BY piece',
    isFolder: true,
  },
  wide: {
    rows: (scale) => `SELECT id, ${wideColumns.join()} FROM range(${rowsAt(scale, 2_000_000)}) AS ids(id)`,
  },
  visitors: {
    rows: (scale) => `
      SELECT
        id::INTEGER AS visitor, 'Visitor number ' || id AS full_name,
        pick(id, 'tier', ['free', 'basic', 'plus', 'gold']) AS tier
      FROM range(1, ${rowsAt(scale, 200_000) + 1}) AS ids(id) WHERE id % 10 <> 0`,
  },
  bands: {
    rows: () =>
      'SELECT id::INTEGER AS band, id * 5.0::DOUBLE AS low, (id + 1) * 5.0::DOUBLE AS high FROM range(200) AS ids(id)',
  },
  rates: {
    rows: () => `
      SELECT country, TIMESTAMP '2025-01-01' + to_hours(id) AS since, uniform(id + hash(country) % 9973, 'rate', 500, 1500) / 1000 AS rate
      FROM range(8760) AS ids(id), unnest(${sqlList(COUNTRIES)}) AS countries(country) ORDER BY since, country`,
  },
} as const satisfies Record<string, TableRecipe>;

export const SALE = {
  id: 'int64',
  moment: 'timestamp(us)',
  visitor: 'int32',
  country: 'string',
  device: 'string',
  product: 'string',
  quantity: 'int32',
  amount: 'float64',
  discount: 'float64',
} as const;

const EVENT = { ...SALE, url: 'string', remark: 'string' } as const;

export type EverydayTable = keyof typeof TABLES;

export function scan(locations: Locations<EverydayTable>) {
  return {
    events: scanParquet(locations.events, { schema: EVENT }),
    oneRowGroup: scanParquet(locations.one_row_group, { schema: EVENT }),
    smallFiles: scanParquet(locations.small_files, { schema: SALE }),
    wide: scanParquet(locations.wide),
    visitors: scanParquet(locations.visitors, { schema: { visitor: 'int32', full_name: 'string', tier: 'string' } }),
    bands: scanParquet(locations.bands, { schema: { band: 'int32', low: 'float64', high: 'float64' } }),
    rates: scanParquet(locations.rates, { schema: { country: 'string', since: 'timestamp(us)', rate: 'float64' } }),
  };
}

export type EverydayQuery = QueryForms<ReturnType<typeof scan>, EverydayTable>;
