import { describe, expect, it } from 'vitest';
import {
  coalesce,
  col,
  count,
  from,
  fromRows,
  grouping,
  type Pipeline,
  range,
  scanParquet,
  when,
} from '../../../src/index.js';
import * as ops from '../../../src/pipeline/transforms/ops.js';
import { duckdb, tableOf } from '../../compute/functions/agreement.js';
import { SETTINGS } from '../../support/settings.js';

const SALES = [
  { day: 1, region: 'north', qty: 2, price: 10 },
  { day: 1, region: 'süd', qty: 3, price: 20 },
  { day: 2, region: 'north', qty: 5, price: 30 },
  { day: 2, region: null, qty: 7, price: null },
  { day: 2, region: 'north', qty: 1, price: 60 },
];
const sales: Pipeline = fromRows(SALES);

/** Rows that can be read only once. */
async function* streamed<Row>(rows: Row[]): AsyncGenerator<Row> {
  yield* rows;
}

const valuesOf = async (pipeline: Pipeline, options = {}) => (await pipeline.toArray(options)).map(Object.values);
const namesOf = async (pipeline: Pipeline) => (await pipeline.schema()).fields.map(({ name }) => name);
const fails = (pipeline: Pipeline, code: string, message: RegExp) =>
  expect(pipeline.toArray()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });

async function expectAsDuckDb(pipeline: Pipeline, sql: string): Promise<void> {
  const expected = (await duckdb.connection.runAndReadAll(sql)).getRowObjectsJS();
  for (const options of Object.values(SETTINGS)) expect(await pipeline.toArray(options)).toEqual(expected);
}

const orders = await tableOf(
  'orders',
  `select i as id, (i % 97)::int as shop, date '2026-01-01' + (i // 500)::int as day,
     ['Zürich', 'Århus', '東京', '', 'Bern'][i % 5 + 1] as city, nullif(i % 13, 0)::double as qty,
     (i % 700 / 4)::decimal(12, 2) as price
   from range(4200) as t(i)`,
);

describe('computed keys', () => {
  it('stand beside names, in the order given', async () => {
    const grouped = sales.groupBy({ large: col('qty').gt(2) }, 'day', (c) => ({ one: c.day.mul(0).add(1) }));
    expect(await grouped.agg({ n: count() }).sort('day', 'large').toArray()).toEqual([
      { large: false, day: 1, one: 1, n: 1 },
      { large: true, day: 1, one: 1, n: 1 },
      { large: false, day: 2, one: 1, n: 1 },
      { large: true, day: 2, one: 1, n: 2 },
    ]);
  });

  it('leave a column of the same name to the aggregates', async () => {
    const grouped = sales.groupBy({ qty: col('qty').gt(2) }).agg({ sold: col('qty').sum(), not: col('qty').not() });
    expect(await valuesOf(grouped.sort('qty'))).toEqual([
      [false, 3, true],
      [true, 15, false],
    ]);
  });

  it('serve subtotals, and may hold subqueries', async () => {
    const known = col('region').isIn(fromRows([{ name: 'north' }]));
    const totals = sales.rollup({ known }).agg({ n: count(), all: grouping('known') });
    expect(await valuesOf(totals.sort('all', 'known'))).toEqual([
      [false, 1, 0],
      [true, 3, 0],
      [null, 1, 0],
      [null, 5, 1],
    ]);
  });

  it('need names of their own', async () => {
    expect(() => sales.groupBy(col('qty'))).toThrow(/needs a name for each expression/);
    expect(() => sales.groupBy('day', { day: col('qty') })).toThrow(/names column "day" twice/);
    await fails(sales.groupBy({ n: count() }).agg({}), 'INVALID_PLAN', /is an aggregate/);
  });
});

describe('intersect and except', () => {
  // The shape of TPC-DS queries 38 and 87: the customers, by name and day, who bought in all channels or in only one.
  const channel = (name: string, step: number) =>
    tableOf(
      name,
      `select ['Müller', null, 'Ito', ''][i % 4 + 1] as last_name, ['Åsa', 'Bo', null][i % 3 + 1] as first_name,
         date '2000-01-01' + nullif(i % 11, 0)::int as day
       from range(0, 300, ${step}) as t(i)`,
    );

  it.each(['intersect', 'except'] as const)('%s counts the rows with nulls that a plain join miscounts', async (op) => {
    const [store, catalog, web] = [
      await channel(`${op}_1`, 1),
      await channel(`${op}_2`, 5),
      await channel(`${op}_3`, 7),
    ];
    const counted = store[op](catalog)[op](web).agg({ n: count() });
    const sql = `select count(*)::int as n from (from ${op}_1 ${op} from ${op}_2 ${op} from ${op}_3)`;
    await expectAsDuckDb(counted, sql);

    const options = { on: ['last_name', 'first_name', 'day'], type: op === 'intersect' ? 'semi' : 'anti' } as const;
    const joined = (nullsEqual: boolean) =>
      store
        .distinct()
        .join(catalog, { ...options, nullsEqual })
        .join(web, { ...options, nullsEqual })
        .count();
    const [{ n }] = await counted.toArray();
    expect(await joined(true)).toBe(n);
    expect(await joined(false)).not.toBe(n);
  });

  it('take inputs without rows, which show no columns', async () => {
    const days = sales.select('day');
    expect(await valuesOf(days.except(from([])).sort('day'))).toEqual([[1], [2]]);
    expect(await days.intersect(fromRows([])).count()).toBe(0);
    expect(await fromRows([]).except(days).sort('day').count()).toBe(0);
  });

  it('need the same columns on both sides', async () => {
    await fails(sales.intersect(sales.drop('qty')), 'INVALID_PLAN', /only the first pipeline has a column "qty"/);
    await fails(sales.drop('qty').except(sales), 'INVALID_PLAN', /only the second pipeline has a column "qty"/);
    await fails(sales.except(sales.derive({ qty: 'x' })), 'INVALID_PLAN', /except\(\) cannot compare qty/);
  });
});

describe('nullsEqual', () => {
  it('does not take a null for zero or for empty text', async () => {
    for (const blank of [0, '', false]) {
      const left = fromRows([
        { key: blank, l: 1 },
        { key: null, l: 2 },
      ]);
      const joined = left.join(left.rename({ l: 'r' }), { on: 'key', type: 'full', nullsEqual: true });
      expect(await valuesOf(joined.sort('l'))).toEqual([
        [blank, 1, 1],
        [null, 2, 2],
      ]);
    }
  });

  it('needs keys', () => {
    expect(() => sales.join(sales, { type: 'cross', nullsEqual: true })).toThrow(/applies to the keys in `on`/);
    expect(() => sales.join(sales, { on: 'day', nullsEqual: 1 })).toThrow(/true or false/);
  });
});

describe('scalar', () => {
  const total = sales.agg({ total: col('qty').sum() }).scalar();

  it('stands wherever an expression does', async () => {
    const shares = sales.groupBy('day').agg({ share: col('qty').sum().div(total), n: count().where(total.gt(0)) });
    expect(await valuesOf(shares.sort(total.sub(col('day'))))).toEqual([
      [2, 13 / 18, 3],
      [1, 5 / 18, 2],
    ]);
    expect(await valuesOf(sales.limit(0).agg({ n: count(), total }))).toEqual([[0, 18]]);
    expect(await sales.join(sales, { where: (l, r) => l.qty.mul(r.qty).gt(total) }).count()).toBe(6);
    const merged = sales.merge(fromRows([{ day: 1 }]), { on: 'day', matched: [{ update: { qty: total } }] });
    expect(await valuesOf(merged.agg({ sold: col('qty').sum() }))).toEqual([[49]]);
    const windowed = sales.select({ rest: total.sub(col('qty').add(total).max().over()) }).limit(1);
    expect(await valuesOf(windowed)).toEqual([[-7]]);
    const nested = sales.agg({ twice: col('qty').sum().add(total) }).scalar();
    const called = sales.derive({ nested }).mapRows(({ nested }) => ({ nested }));
    expect(await namesOf(called)).toEqual(['nested']);
    expect(await valuesOf(called.limit(1))).toEqual([[36]]);
  });

  it('is null without a row, and fails with two', async () => {
    const none = [sales.limit(0).select('qty').scalar(), from([]).scalar()];
    expect(await valuesOf(range(0, 1).select({ ...none }))).toEqual([[null, null]]);
    await fails(sales.derive({ x: sales.select('qty').scalar() }), 'INVALID_VALUE', /at most one row.*"qty"/);
    await fails(sales.derive({ x: sales.scalar() }), 'INVALID_PLAN', /scalar\(\) needs a pipeline of one column/);
  });

  it('is computed once, from a stream that the rest reads too', async () => {
    const stream = fromRows(streamed(SALES));
    const mean = stream.agg({ mean: col('qty').avg() }).scalar();
    const above = stream.filter(col('qty').gt(mean)).select({ by: col('qty').sub(mean).round(1) });
    const plan = await above.explain();
    expect(plan).toContain("qty > scalar('$1')");
    expect(plan.match(/Scalar \$\d/g)).toEqual(['Scalar $1']);
    expect(await valuesOf(above)).toEqual([[1.4], [3.4]]);
  });

  it('skips row groups as a literal does, and has the schema that was promised', async () => {
    const last = orders.agg({ id: col('id').avg().mul(1.99) }).scalar();
    const late = orders.filter(last.lt(col('id'))).select({ id: col('id'), last });
    const analysis = await late.explain({ analyze: true });
    expect(analysis).toContain('filter: id >= 4179');
    expect(analysis).toContain('skipped: 0 files, 2 row groups');
    expect((await late.toTable()).schema.fields.map(String)).toEqual((await late.schema()).fields.map(String));
    expect((await late.toTable()).schema.fields[1]!.nullable).toBe(true);
  });

  it('comes from the footers where they have it', async () => {
    const { files } = (
      await tableOf('moments', "select timestamp '2026-01-01' + to_hours(i) as moment from range(3) as t(i)")
    ).plan.source;
    const moments = scanParquet(files, { schema: { moment: 'timestamp' } });
    const latest = moments.filter(col('moment').eq(moments.agg({ moment: col('moment').max() }).scalar()));
    expect(await latest.explain({ analyze: true })).toContain('Answer from footers');
    expect(await valuesOf(latest)).toEqual([[new Date('2026-01-01T02:00:00Z')]]);
  });

  it('may be a long list, which batches are cut to suit', async () => {
    const ids = range(0, 20_000)
      .agg({ ids: col('id').list() })
      .scalar();
    const picked = range(0, 300).agg({ sum: ids.get(col('id').cast('int32')).sum(), most: ids.size().max() });
    for (const options of [{ memory: '16MiB' }, SETTINGS['workers only']])
      expect(await valuesOf(picked, { ...options, int64: 'number' })).toEqual([[44_850, 20_000]]);
  });
});

describe('pivot', () => {
  it('finds the columns that DuckDB does', async () => {
    const cells = { sold: col('qty').sum(), shops: col('shop').countDistinct(), middle: col('qty').median() };
    await expectAsDuckDb(
      orders
        .filter(col('id').lt(1100))
        .filter(col('shop').lt(12))
        .groupBy({ shop: col('shop').mod(20) })
        .pivot('day', cells)
        .sort('shop'),
      `pivot (select shop % 20 as part, * from orders where id < 1100 and shop < 12) on day
       using sum(qty) as sold, count(distinct shop)::int as shops, median(qty) as middle group by part order by part`
        .replace(/^/, 'select part as shop, * exclude part from (')
        .concat(')'),
    );
  });

  it('reads a stream once, puts null last, and counts empty cells as 0', async () => {
    const wide = fromRows(streamed(SALES)).groupBy('day').pivot('region', count());
    const rows = await wide
      .derive({ known: col('north').add(col('süd')) })
      .sort('day')
      .toArray();
    expect(rows.map(Object.entries)).toEqual(
      [
        { day: 1, north: 1, süd: 1, null: 0, known: 2 },
        { day: 2, north: 2, süd: 0, null: 1, known: 2 },
      ].map(Object.entries),
    );
  });

  it('gives what listing its values gives', async () => {
    const cells = {
      mean: col('price').sum().div(count()),
      all: col('qty').list(),
      share: coalesce(col('qty').sum().where(col('qty').gt(1)), col('day')).div(sales.agg({ n: count() }).scalar()),
    };
    const found = sales.groupBy('day').pivot('region', cells).sort('day');
    const listed = sales.groupBy('day').pivot('region', ['north', 'süd', null], cells).sort('day');
    expect((await namesOf(found)).slice(0, 5)).toEqual(['day', 'north_mean', 'north_all', 'north_share', 'süd_mean']);
    expect(await namesOf(found)).toEqual(await namesOf(listed));
    expect(await found.toArray()).toEqual(await listed.toArray());
    expect(await found.explain()).toContain('Check at most 2000 values of region');
  });

  it('orders values as sort does, and names columns by their text', async () => {
    const columnsFor = (value: unknown) => namesOf(sales.derive({ value }).groupBy('region').pivot('value', count()));
    expect(await columnsFor(col('qty').mul(2))).toEqual(['region', '2', '4', '6', '10', '14']);
    expect(await columnsFor(col('day').div(-2))).toEqual(['region', '-1', '-0.5']);
    expect(await columnsFor(col('day').sub(1).div(-1))).toEqual(['region', '-1', '0']);
    expect(await columnsFor(col('day').gt(1))).toEqual(['region', 'false', 'true']);
    expect(await columnsFor(null)).toEqual(['region', 'null']);
    expect(await sales.groupBy('day').pivot('day', count()).sort('day').toArray()).toEqual([
      { day: 1, 1: 2, 2: 0 },
      { day: 2, 1: 0, 2: 3 },
    ]);
  });

  it('gives no rows for no rows, whatever columns later steps name', async () => {
    for (const empty of [sales.limit(0), fromRows([])])
      expect(await empty.groupBy('day').pivot('region', count()).sort('north').toArray()).toEqual([]);
  });

  it('refuses too many values without reading on', async () => {
    const numbers = (end: number) => range(0, end).groupBy({ all: 1 }).pivot('id', count());
    await fails(numbers(1e12), 'LIMIT_EXCEEDED', /more than 2000 different values in column "id"/);
    await fails(numbers(2001), 'LIMIT_EXCEEDED', /more than 2000/);
    expect(await namesOf(numbers(2000))).toHaveLength(2001);
  });

  it('refuses what cannot make columns', async () => {
    const byDay = (region: unknown) => sales.derive({ region }).groupBy('day');
    await fails(byDay('day').pivot('region', count()), 'INVALID_PLAN', /two columns named "day"/);
    const nulls = when(col('qty').gt(2), 'null');
    await fails(byDay(nulls).pivot('region', count()), 'INVALID_PLAN', /two columns named "null"/);
    await fails(byDay(col('region').split('')).pivot('region', count()), 'INVALID_PLAN', /can name columns/);
    expect(() => sales.groupBy('day').pivot('region', count().add(col('qty')))).toThrow(/"qty" has many values/);
    expect(() => sales.groupBy('day').pivot('region', { qty: col('qty') })).toThrow(/needs an aggregate/);
  });
});

describe('unpivot', () => {
  it('keeps the order of rows and their nulls, in the type that the columns meet in', async () => {
    await expectAsDuckDb(
      orders.limit(150).select('city', 'shop', 'qty').unpivot(['qty', 'shop']),
      `select city, name, value from (select id, city, qty, shop::double as shop from orders limit 150)
       unpivot include nulls (value for name in (qty, shop)) order by id, name`,
    );
  });

  it('takes names for its columns, and no rows', async () => {
    expect(await namesOf(sales.unpivot(['qty', 'price'], { name: 'größe', value: 'qty' }))).toEqual([
      'day',
      'region',
      'größe',
      'qty',
    ]);
    expect(await fromRows([]).unpivot(['a', 'b']).sort('name', 'other').toArray()).toEqual([]);
  });

  it('refuses columns that do not go together', async () => {
    await fails(sales.unpivot(['qty', 'region']), 'INVALID_PLAN', /unpivot\(\) cannot mix qty .* and region/);
    await fails(sales.unpivot(['qty'], { name: 'day' }), 'INVALID_PLAN', /already a column "day"/);
    await fails(sales.unpivot(['qyt']), 'INVALID_PLAN', /No column "qyt"/);
    expect(() => sales.unpivot([])).toThrow(/one or more column names/);
    expect(() => sales.unpivot(['qty'], { name: 'value' })).toThrow(/names column "value" twice/);
  });
});

it('has a transform for each step', async () => {
  const result = sales
    .pipe(ops.pivot([{ odd: col('day').mod(2) }], 'region', col('qty').sum()))
    .pipe(ops.unpivot(['north', 'süd', 'null']))
    .pipe(ops.aggregate({ first: col('name').slice(0, 1) }, { value: col('value').sum() }))
    .pipe(ops.except(fromRows([{ first: 's', value: 3 }])))
    .pipe(
      ops.intersect(
        fromRows([
          { first: 'n', value: 15 },
          { first: 's', value: 3 },
        ]),
      ),
    );
  expect(await valuesOf(result)).toEqual([['n', 15]]);
});
