import { scanParquet } from 'spillway';
import { sqlList } from '../../sql.js';
import type { Locations, QueryForms, TableRecipe } from '../query-set.js';

const CATEGORIES = 'Books Garden Kitchen Music Office Pets Shoes Sport Tools Toys'.split(' ');
const COLOURS = 'amber black blue brown coral green grey ivory olive pink red teal violet white yellow'.split(' ');
const STATES = 'TX CA NY OH GA VA IL MI WA OR KY TN IA NE MN CO UT NM ME VT'.split(' ');
const SYLLABLES = 'an bel cor dun el far gil har is jon kel lor mar nor os pen'.split(' ');
const SCHOOLING = ['none', 'primary', 'secondary', 'trade', 'college', 'degree', 'doctorate'];

/** The calendar starts in 1900 and has 200 years. The facts are of 2020 to 2024. */
const DAYS = { all: 73_049, firstSale: 43_829, ofSales: 1827 };
const LINES_PER_TICKET = 12;
const STORES = 12;
const PROMOTIONS = 300;
const PROFILES = 280_000;

const rowsAt = (scale: number, count: number): number => Math.max(1, Math.round(count * scale));
/** Dimensions grow more slowly than facts. */
const membersAt = (scale: number, count: number): number => rowsAt(Math.sqrt(scale), count);
const items = (scale: number): number => membersAt(scale, 18_000);
const customers = (scale: number): number => membersAt(scale, 100_000);
const addresses = (scale: number): number => membersAt(scale, 50_000);

const name = (stream: string, parts: number): string =>
  Array.from({ length: parts }, (_, part) => `pick(id, '${stream} ${part}', ${sqlList(SYLLABLES)})`).join(' || ');
const cents = (amount: string): string => `((${amount}) * 0.01)::DECIMAL(7, 2)`;

/** One key in 25 is null. */
const sometimesNull = (stream: string, key: string): string =>
  `CASE WHEN uniform(id, 'no ${stream}', 1, 25) > 1 THEN (${key})::INTEGER END AS ${stream}_key`;

/** The lines of tickets, in order of time. A ticket has one customer, and no item twice. */
function sales(scale: number, channel: string, count: number): string {
  const rows = rowsAt(scale, count);
  const ofTicket = (stream: string, members: number): string =>
    sometimesNull(stream, `uniform(ticket, '${channel} ${stream}', 1, ${members})`);
  return `
    SELECT
      ${sometimesNull('day', `${DAYS.firstSale} + ticket::BIGINT * ${LINES_PER_TICKET * DAYS.ofSales} // ${rows}`)},
      (1 + (uniform(ticket, '${channel} item', 0, 999999) + id % ${LINES_PER_TICKET} * 131) % ${items(scale)})::INTEGER AS item_key,
      ${ofTicket('customer', customers(scale))}, ${ofTicket('profile', PROFILES)},
      ${ofTicket('address', addresses(scale))}, ${ofTicket('store', STORES)},
      ${sometimesNull('promotion', `uniform(id, 'promotion', 1, ${PROMOTIONS})`)},
      ticket, quantity, ${cents('each')} AS price, ${cents('each * quantity')} AS paid,
      ${cents(`(each - uniform(id, 'cost', 100, 12000)) * quantity`)} AS profit
    FROM (
      SELECT
        id, (id // ${LINES_PER_TICKET})::INTEGER AS ticket, uniform(id, '${channel} quantity', 1, 100)::INTEGER AS quantity,
        uniform(id, '${channel} price', 100, 20000) AS each
      FROM range(${rows}) AS ids(id))`;
}

/** A tenth of the lines come back. A return refers to its sale by the ticket and the item. */
const returnsOf = (sold: string): string => `
  SELECT
    (day_key + uniform(ticket, 'wait', 1, 120))::INTEGER AS return_day_key, item_key, ticket,
    customer_key AS returner_key, (1 + quantity // 3)::INTEGER AS returned, (price * (1 + quantity // 3))::DECIMAL(7, 2) AS refund
  FROM (${sold}) WHERE uniform(ticket::BIGINT * 100003 + item_key, 'returned', 1, 10) = 1`;

const storeSales = (scale: number): string => sales(scale, 'store', 3_000_000);
const webSales = (scale: number): string => `SELECT * EXCLUDE (store_key) FROM (${sales(scale, 'web', 720_000)})`;
const members = (count: number, columns: string): string => `SELECT ${columns} FROM range(1, ${count + 1}) AS ids(id)`;

export const TABLES = {
  store_sales: { rows: storeSales },
  store_returns: { rows: (scale) => returnsOf(storeSales(scale)) },
  web_sales: { rows: webSales },
  web_returns: { rows: (scale) => returnsOf(webSales(scale)) },
  calendar: {
    rows: () => `
      SELECT
        id::INTEGER AS day_key, date, year(date)::INTEGER AS year, quarter(date)::INTEGER AS quarter,
        month(date)::INTEGER AS month, (id // 7)::INTEGER AS week, dayname(date) AS weekday
      FROM (SELECT id, DATE '1900-01-01' + id::INTEGER AS date FROM range(${DAYS.all}) AS ids(id))`,
  },
  items: {
    rows: (scale) =>
      members(
        items(scale),
        `id::INTEGER AS item_key, 'ITEM-' || (10000000 + id // 2) AS code, ${name('product', 6)} AS product,
        'Brand ' || uniform(id, 'brand', 1, 700) AS brand, 'Class ' || uniform(id, 'class', 1, 16) AS class,
        pick(id, 'category', ${sqlList(CATEGORIES)}) AS category, pick(id, 'colour', ${sqlList(COLOURS)}) AS colour,
        uniform(id, 'buyer', 1, 100)::INTEGER AS buyer, ${cents(`uniform(id, 'list', 100, 9999)`)} AS list_price`,
      ),
  },
  customers: {
    rows: (scale) =>
      members(
        customers(scale),
        `id::INTEGER AS customer_key, 'CUSTOMER-' || (10000000 + id) AS account, ${name('first', 3)} AS first_name,
        ${name('last', 3)} AS last_name, ${name('mail', 5)} || '@mail.example' AS email,
        uniform(id, 'home', 1, ${addresses(scale)})::INTEGER AS home_key,
        uniform(id, 'own profile', 1, ${PROFILES})::INTEGER AS own_profile_key`,
      ),
  },
  addresses: {
    rows: (scale) =>
      members(
        addresses(scale),
        `id::INTEGER AS address_key, ${name('city', 2)} || 'ton' AS city,
        pick_skewed(id, 'state', ${sqlList(STATES)}, 2) AS state, uniform(id, 'zip', 10000, 99999)::VARCHAR AS zip`,
      ),
  },
  stores: {
    rows: () =>
      members(
        STORES,
        `id::INTEGER AS store_key, 'Store number ' || id AS store, ${sqlList(STATES)}[1 + id % 3] AS store_state`,
      ),
  },
  profiles: {
    rows: () =>
      members(
        PROFILES,
        `id::INTEGER AS profile_key, ['F', 'M'][1 + id % 2] AS gender,
        ['single', 'married', 'divorced', 'widowed', 'unknown'][1 + id // 2 % 5] AS status,
        ${sqlList(SCHOOLING)}[1 + id // 10 % 7] AS schooling, (id // 70 % 8)::INTEGER AS children`,
      ),
  },
  promotions: {
    rows: () => members(PROMOTIONS, 'id::INTEGER AS promotion_key, id % 3 = 0 AS by_mail, id % 5 = 0 AS on_tv'),
  },
} as const satisfies Record<string, TableRecipe>;

const MONEY = 'decimal(7,2)';
const SALE = {
  day_key: 'int32',
  item_key: 'int32',
  customer_key: 'int32',
  profile_key: 'int32',
  address_key: 'int32',
  promotion_key: 'int32',
  ticket: 'int32',
  quantity: 'int32',
  price: MONEY,
  paid: MONEY,
  profit: MONEY,
} as const;

const RETURN = {
  return_day_key: 'int32',
  item_key: 'int32',
  ticket: 'int32',
  returner_key: 'int32',
  returned: 'int32',
  refund: MONEY,
} as const;

export type StarTable = keyof typeof TABLES;

export function scan(locations: Locations<StarTable>) {
  return {
    storeSales: scanParquet(locations.store_sales, { schema: { ...SALE, store_key: 'int32' } }),
    storeReturns: scanParquet(locations.store_returns, { schema: RETURN }),
    webSales: scanParquet(locations.web_sales, { schema: SALE }),
    webReturns: scanParquet(locations.web_returns, { schema: RETURN }),
    calendar: scanParquet(locations.calendar, {
      schema: {
        day_key: 'int32',
        date: 'date',
        year: 'int32',
        quarter: 'int32',
        month: 'int32',
        week: 'int32',
        weekday: 'string',
      },
    }),
    items: scanParquet(locations.items, {
      schema: {
        item_key: 'int32',
        code: 'string',
        product: 'string',
        brand: 'string',
        class: 'string',
        category: 'string',
        colour: 'string',
        buyer: 'int32',
        list_price: MONEY,
      },
    }),
    customers: scanParquet(locations.customers, {
      schema: {
        customer_key: 'int32',
        account: 'string',
        first_name: 'string',
        last_name: 'string',
        email: 'string',
        home_key: 'int32',
        own_profile_key: 'int32',
      },
    }),
    addresses: scanParquet(locations.addresses, {
      schema: { address_key: 'int32', city: 'string', state: 'string', zip: 'string' },
    }),
    stores: scanParquet(locations.stores, { schema: { store_key: 'int32', store: 'string', store_state: 'string' } }),
    profiles: scanParquet(locations.profiles, {
      schema: { profile_key: 'int32', gender: 'string', status: 'string', schooling: 'string', children: 'int32' },
    }),
    promotions: scanParquet(locations.promotions, {
      schema: { promotion_key: 'int32', by_mail: 'bool', on_tv: 'bool' },
    }),
  };
}

export type StarQuery = QueryForms<ReturnType<typeof scan>, StarTable>;
