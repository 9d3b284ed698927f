import { scanParquet } from 'spillway';
import { sqlList } from '../../sql.js';
import { TABLES as EVERYDAY } from '../everyday/tables.js';
import type { Locations, QueryForms, TableRecipe } from '../query-set.js';

export const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'] as const;

const FIRST_NAMES = 'Ana Ben Chloé Dev Eva Femi Gus Hana Iñigo Jo Kai Lena Mo Nils Olga Priya Quinn Rui Søren Tess';
const FAMILIES = 'Ahmed Brown Costa Dubois Eriksen Fischer García Huang Ito Jones Kowalski Lee Müller Novak Okafor';

const rowsAt = (scale: number, count: number): number => Math.max(1, Math.round(count * scale));

/** The purchases in one channel. A few lack a name or a day, and those of guests have no customer. */
const purchases = (channel: string, count: number) => (scale: number) =>
  `
  SELECT
    CASE WHEN uniform(id, 'guest ${channel}', 1, 25) > 1 THEN who::INTEGER END AS customer,
    CASE WHEN who % 31 > 0 THEN pick(who, 'first', ${sqlList(FIRST_NAMES.split(' '))}) END AS first_name,
    CASE WHEN who % 29 > 0
      THEN pick(who, 'family', ${sqlList(FAMILIES.split(' '))}) || '-' || uniform(who, 'branch', 1, 40) END AS last_name,
    CASE WHEN uniform(id, 'undated ${channel}', 1, 50) > 1
      THEN DATE '2025-01-01' + uniform(id, 'day ${channel}', 0, 364)::INTEGER END AS day,
    (uniform(id, 'price ${channel}', 100, 49999) / 100)::DECIMAL(12, 2) AS price
  FROM (SELECT id, uniform(id, 'who ${channel}', 1, ${rowsAt(scale, 200_000)}) AS who FROM range(${rowsAt(scale, count)}) AS ids(id))`;

const plan = (month: string): string =>
  `CASE WHEN uniform(id, 'open ${month}', 1, 10) > 1 THEN uniform(id, '${month}', 0, 999999) / 100 END AS ${month}`;

export const TABLES = {
  events: EVERYDAY.events,
  store: { rows: purchases('store', 4_000_000) },
  web: { rows: purchases('web', 1_000_000) },
  /** One row is for the guests. */
  segments: {
    rows: (scale) => `
      SELECT nullif(id, 0)::INTEGER AS customer, pick(id, 'segment', ['new', 'loyal', 'lapsed', 'trade']) AS segment
      FROM range(${rowsAt(scale, 200_000) + 1}) AS ids(id)`,
  },
  budgets: {
    rows: (scale) => `
      SELECT id, pick(id, 'team', ['sales', 'support', 'research', 'operations']) AS team, ${MONTHS.map(plan).join()}
      FROM range(${rowsAt(scale, 1_000_000)}) AS ids(id)`,
  },
} as const satisfies Record<string, TableRecipe>;

export type ShapingTable = keyof typeof TABLES;

const EVENT = {
  moment: 'timestamp(us)',
  country: 'string',
  device: 'string',
  quantity: 'int32',
  amount: 'float64',
} as const;

const PURCHASE = {
  customer: 'int32',
  first_name: 'string',
  last_name: 'string',
  day: 'date',
  price: 'decimal(12,2)',
} as const;

const BUDGET = {
  team: 'string',
  ...(Object.fromEntries(MONTHS.map((month) => [month, 'float64'])) as Record<(typeof MONTHS)[number], 'float64'>),
} as const;

export function scan(locations: Locations<ShapingTable>) {
  return {
    events: scanParquet(locations.events, { schema: EVENT }),
    store: scanParquet(locations.store, { schema: PURCHASE }),
    web: scanParquet(locations.web, { schema: PURCHASE }),
    segments: scanParquet(locations.segments, { schema: { customer: 'int32', segment: 'string' } }),
    budgets: scanParquet(locations.budgets, { schema: BUDGET }),
  };
}

export type ShapingQuery = QueryForms<ReturnType<typeof scan>, ShapingTable>;
