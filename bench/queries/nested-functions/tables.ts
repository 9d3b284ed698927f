import { scanParquet } from 'spillway';
import { sqlList } from '../../sql.js';
import type { Locations, QueryForms, TableRecipe } from '../query-set.js';

const KINDS = ['view', 'search', 'cart', 'purchase', 'review', 'return'];
const CITIES = ['London', 'München', 'São Paulo', 'New York', '東京', 'Kraków', 'Oslo', 'Madrid'];
const TAGS = 'sale new gift fragile bulky express eco used limited bundle imported handmade'.split(' ');
const ATTRIBUTES = ['colour', 'size', 'brand', 'material', 'origin'];

const rowsAt = (scale: number, count: number): number => Math.max(1, Math.round(count * scale));
const tags = `list_transform(range(uniform(id, 'tags', 0, 5)), lambda n: pick_skewed(id * 8 + n, 'tag', ${sqlList(TAGS)}, 2))`;

const payload = `json_object(
  'id', id,
  'kind', pick_skewed(id, 'kind', ${sqlList(KINDS)}, 2),
  'user', {id: uniform(id, 'user', 1, 200000), city: pick(id, 'city', ${sqlList(CITIES)}), member: uniform(id, 'member', 1, 3) = 1},
  'page', 'https://shop.example/item/' || uniform(id, 'item', 1, 999999),
  'amount', CASE WHEN uniform(id, 'paid', 1, 4) > 1 THEN uniform(id, 'amount', 1, 99999) / 100 END,
  'tags', ${tags},
  'session', md5(uniform(id, 'session', 1, 500000)::VARCHAR)
)::VARCHAR`;

export const TABLES = {
  /** Events as a queue delivers them. In `received`, one in a hundred is cut short. */
  messages: {
    rows: (scale) => `
      SELECT payload, CASE WHEN uniform(id, 'torn', 1, 100) = 1 THEN payload[:uniform(id, 'cut', 1, 100)] ELSE payload END AS received
      FROM (SELECT id, ${payload} AS payload FROM range(${rowsAt(scale, 1_000_000)}) AS ids(id))`,
  },
  orders: {
    rows: (scale) => `
      SELECT
        id,
        uniform(id, 'quantity', 0, 12)::INTEGER AS quantity,
        uniform(id, 'price', 1, 9999999) / 10000 AS price,
        CASE WHEN uniform(id, 'offered', 1, 3) = 1 THEN uniform(id, 'offer', 1, 9999999) / 10000 END AS offer,
        (uniform(id, 'balance', -500000, 500000) / 100)::DECIMAL(12, 2) AS balance,
        pick(id, 'city', ${sqlList(CITIES)}) AS city,
        CASE WHEN uniform(id, 'reachable', 1, 4) = 1 THEN '' ELSE '+44 ' || uniform(id, 'phone', 1000000000, 9999999999) END AS phone,
        ${tags} AS tags,
        map_from_entries(list_transform(
          ${sqlList(ATTRIBUTES)}[:uniform(id, 'attributes', 0, ${ATTRIBUTES.length})],
          lambda name: (name, uniform(id, name, 1, 500)::INTEGER)
        )) AS attributes
      FROM range(${rowsAt(scale, 4_000_000)}) AS ids(id)`,
  },
} as const satisfies Record<string, TableRecipe>;

const ORDER = {
  id: 'int64',
  quantity: 'int32',
  price: 'float64',
  offer: 'float64',
  balance: 'decimal(12,2)',
  city: 'string',
  phone: 'string',
  tags: ['string'],
  attributes: 'map<string, int32>',
} as const;

export type NestedTable = keyof typeof TABLES;

export function scan(locations: Locations<NestedTable>) {
  return {
    messages: scanParquet(locations.messages, { schema: { payload: 'string', received: 'string' } }),
    orders: scanParquet(locations.orders, { schema: ORDER }),
  };
}

export type NestedQuery = QueryForms<ReturnType<typeof scan>, NestedTable>;
