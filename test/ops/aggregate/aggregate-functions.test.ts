import { vectorFromArray } from 'apache-arrow';
import { describe, expect, test, vi } from 'vitest';
import { col, count, desc, from, fromRows, lit, MemoryBudget, type Pipeline, when } from '../../../src/index.js';
import { connection } from '../../oracle/duckdb.js';
import { batchOf, Sampler } from '../../support/nested-samples.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { firstDifference, generated } from '../tables.js';

const COLUMNS = `
  case when id % 11 > 0 then (hash(id) % 5)::integer end as few,
  case when id % 50 > 0 then 'key ' || hash(id + 1) % (case when id % 2 = 0 then 3 else 400 end) end as skewed,
  case when id % 3 > 0 then (hash(id + 2) % 40)::integer - 20 end as small,
  case when id % 7 > 0 then 1e9 + (hash(id + 3) % 4096)::double / 4 end as real,
  case when id % 5 > 0 then ((hash(id + 4) % 20000)::integer - 10000)::decimal(12,2) * 0.01::decimal(3,2) end as money,
  case when id % 4 > 0 then repeat('é', (hash(id) % 9)::integer) || hash(id + 5) % 60 end as text,
  case when id % 6 > 0 then hash(id + 6) % 2 = 0 end as flag,
  case when id % 9 > 0 then {'tags': case when id % 8 > 0 then ['t' || id % 3, null][1:id % 3] end, 'n': id % 2} end as nested`;
const rows = await generated('rows', 200, COLUMNS);
const many = await generated('many', 10_000, COLUMNS);

const [id, small, real, money, text, flag, nested] = 'id small real money text flag nested'
  .split(' ')
  .map((name) => col(name));
const rare = id.mod(97).eq(3);
const RARE = 'filter (id % 97 = 3)';

/** Each aggregate beside its SQL. DuckDB runs on one thread, and so meets the rows in order. */
const CASES = {
  'chosen rows': [
    [text.first(), 'first(text)'],
    [nested.first(), 'first(nested)'],
    [flag.last(), 'last(flag)'],
    [nested.last(), 'last(nested)'],
    [small.last().where(rare), `last(small) ${RARE}`],
    [id.minBy('small'), 'first(id order by small, id) filter (small is not null)'],
    [nested.maxBy(text), 'first(nested order by text desc, id) filter (text is not null)'],
    [
      text.maxBy(nested).where(rare),
      'first(text order by nested desc, id) filter (nested is not null and id % 97 = 3)',
    ],
  ],
  'a distinct count': [[text.countDistinct().where(rare), `count(distinct text) ${RARE}`]],
  lists: [
    [text.list(), 'list(text)'],
    [nested.list().where(flag), 'list(nested) filter (flag)'],
    [flag.list().where(rare), `list(flag) ${RARE}`],
  ],
  'a set': [[small.set().where(flag), 'list_sort(list(distinct small) filter (flag))']],
  quantiles: [0, 0.25, 0.5, 1].map((fraction) => [small.quantile(fraction), `quantile_cont(small, ${fraction})`]),
  'a mixture without lists': [
    [small.sum(), 'sum(small)'],
    [text.countDistinct(), 'count(distinct text)'],
    [small.median().where(rare), `median(small) ${RARE}`],
  ],
  'a mixture': [
    [count(), 'count(*)'],
    [nested.countDistinct(), 'count(distinct nested)'],
    [small.countDistinct().add(small.max()), 'count(distinct small) + max(small)'],
    [flag.approxCountDistinct().where(rare), `count(distinct flag) ${RARE}`],
    [text.last(), 'last(text)'],
    [id.list(), 'list(id)'],
    [text.set(), 'list_sort(list(distinct text))'],
    [small.set().where(rare), `list_sort(list(distinct small) ${RARE})`],
    [money.median(), 'median(money)::varchar'],
    [real.median().where(rare), `median(real) ${RARE}`],
    [text.median(), 'median(text)'],
  ],
};

async function duck(sql: string): Promise<unknown[][]> {
  return (await connection.runAndReadAll(sql)).getRowsJS();
}

function lines(table: readonly object[]): string[] {
  const plain = (_: string, value: unknown) => (typeof value === 'bigint' ? Number(value) : value);
  return table.map((row) => JSON.stringify(Object.values(row), plain)).sort();
}

function aggregated(input: Pipeline, keys: string[], aggregates: unknown[]): Pipeline {
  const named = Object.fromEntries(aggregates.map((aggregate, index) => [`a${index}`, aggregate]));
  return keys.length > 0 ? input.groupBy(...keys).agg(named) : input.agg(named);
}

async function check(input: Pipeline, table: string, keys: string[], cases, settings): Promise<void> {
  const actual = await aggregated(
    input,
    keys,
    cases.map(([aggregate]) => aggregate),
  ).toArray(settings);
  const expected = await duck(`select ${[...keys, ...cases.map(([, sql]) => sql)]} from ${table} group by all`);
  expect(firstDifference(lines(actual), lines(expected))).toBeUndefined();
}

async function checkSpread(input: Pipeline, table: string, settings): Promise<void> {
  const aggregates = [real.variance(), money.stddev(), small.stddev().where(rare)];
  const actual = await aggregated(input, ['skewed'], aggregates).sort('skewed').toArray(settings);
  const expected = await duck(
    `select variance(real - 1e9), stddev(money), stddev(small) ${RARE} from ${table} group by skewed order by skewed`,
  );
  const near = (value: unknown) => (value === null ? null : expect.closeTo(value as number, 2));
  expect(actual.map(({ a0, a1, a2 }) => [a0, a1, a2])).toEqual(expected.map((row) => row.map(near)));
}

async function checkDistinct(input: Pipeline, table: string, settings): Promise<void> {
  const actual = await input.drop('money').distinct('skewed', 'flag').toArray(settings);
  const firsts = `select min(id) from ${table} group by skewed, flag`;
  const expected = await duck(`select * exclude (money) from ${table} where id in (${firsts})`);
  expect(firstDifference(lines(actual), lines(expected))).toBeUndefined();
}

describe.each(Object.entries(SETTINGS))('with %s', (_, settings) => {
  test.each(Object.entries(CASES))('%s agree with DuckDB', async (_, cases) => {
    for (const keys of [[], ['skewed']]) await check(rows, 'rows', keys, cases, settings);
  });

  test('variances agree with DuckDB, though the mean dwarfs the spread', () => checkSpread(rows, 'rows', settings));

  test('distinct keeps the first whole row of each key', () => checkDistinct(rows, 'rows', settings));
});

describe.each([
  ['one thread', tuned({ threads: 1 }, { allowance: 4096, batchRows: 1000 })],
  ['workers', tuned({ threads: 3 }, { allowance: 4096, batchRows: 1000, forceWorkers: true })],
])('spilling on %s', (_, settings) => {
  async function spilling(run: (options: object) => Promise<void>): Promise<void> {
    const onProgress = vi.fn();
    await run({ ...settings, onProgress });
    expect(onProgress.mock.lastCall![0].spilledBytes).toBeGreaterThan(0);
  }

  test('chosen rows', () => spilling((options) => check(many, 'many', ['skewed'], CASES['chosen rows'], options)));
  test('variances', () => spilling((options) => checkSpread(many, 'many', options)));
  test('distinct', () => spilling((options) => checkDistinct(many, 'many', options)));

  test.each([[[]], [['few', 'flag']]])('a mixture by %j', (keys) =>
    spilling((options) => check(many, 'many', keys, CASES['a mixture'], options)),
  );
});

test.each(Object.entries(CASES))('%s of no rows agree with DuckDB', async (_, cases) => {
  for (const keys of [[], ['few']]) await check(rows.filter(id.lt(0)), '(from rows where id < 0)', keys, cases, {});
});

test('aggregates of constants and of a key need no other column', async () => {
  const constants = [
    [lit(1).countDistinct(), '1'],
    [lit('a').set(), "['a']"],
    [lit(null).median(), 'null'],
    [count(), 'count(*)'],
  ];
  await check(rows, 'rows', [], constants, {});
  const few = col('few');
  const ofKey = [
    [few.countDistinct(), 'count(distinct few)'],
    [few.median(), 'median(few)'],
    [few.list(), 'list(few)'],
  ];
  await check(rows, 'rows', ['few'], ofKey, {});
});

test('values of any type are chosen and listed as they are', async () => {
  for (let seed = 0; seed < 40; seed++) {
    const sample = new Sampler(seed).column(40, seed % 4);
    const data = vectorFromArray(Int32Array.from(sample.cells.keys())).data[0]!;
    const input = from(batchOf({ id: { data }, value: sample })).derive({ key: id.mod(3) });
    const value = col('value');
    const result = aggregated(input, ['key'], [value.first(), value.last(), value.maxBy(id.mod(2)), value.list()]);
    const expected = [0, 1, 2].map((key) => {
      const values = sample.cells.filter((_, row) => row % 3 === key).map((cell) => cell.value);
      return { key, a0: values[0], a1: values.at(-1), a2: values[1 - (key % 2)], a3: values };
    });
    const settings = tuned({ threads: 1 }, { batchRows: 30, allowance: seed % 3 > 0 ? Infinity : 64 });
    expect(await result.sort('key').toArray(settings), `seed ${seed}`).toEqual(expected);
  }
});

test('rows that take no part cannot fail', async () => {
  const narrow = id.cast('int8');
  const aggregates = [narrow.last(), narrow.list(), narrow.set(), id.maxBy(narrow), narrow.median()];
  const result = aggregated(
    rows.derive({ all: 1 }),
    ['all'],
    aggregates.map((each) => each.where(id.lt(3))),
  );
  expect(await result.toArray()).toEqual([{ all: 1, a0: 2, a1: [0, 1, 2], a2: [0, 1, 2], a3: 2, a4: 1 }]);
});

test('distinct compares all columns by default, and keeps the sign of the first zero', async () => {
  const pairs = await rows.select('nested', 'flag').distinct().toArray();
  expect(lines(pairs)).toEqual(lines(await duck('select distinct nested, flag from rows')));
  const zero = id.cast('float64').mul(0);
  const zeros = many.select({ zero: when(id.eq(0), zero.neg()).otherwise(zero) });
  expect(await zeros.distinct().toArray(SETTINGS['workers only'])).toEqual([{ zero: -0 }]);
});

test('a filter after distinct sees only first rows, and a sort before it decides which they are', async () => {
  const latest = await rows.sort(desc('id')).distinct('few').filter(id.mod(2).eq(0)).select('id').toArray();
  expect(lines(latest)).toEqual(lines(await duck('select max(id) from rows group by few having max(id) % 2 = 0')));
});

test('quantiles lie between dates, times and the widest decimals', async () => {
  const two = rows.limit(2);
  const pair = (low: string, high: string, type) => when(id.eq(0), low).otherwise(high).cast(type);
  const widest = '9'.repeat(38);
  const wide = pair(`-${widest}`, widest, 'decimal(38,0)');
  const aggregates = [
    pair('2020-01-01', '2020-01-02', 'date').median(),
    pair('00:00:00', '00:00:00.000003', 'time').median(),
    pair('-1.03', '-1.00', 'decimal(9,2)').median(),
    wide.quantile(1),
    wide.quantile(1 - 2 ** -53).cast('float64'),
    pair('1', 'Infinity', 'float64').median(),
  ];
  const [row] = await aggregated(two, [], aggregates).toArray();
  const nearWidest = expect.toSatisfy((value: number) => value > 0.999e38 && value <= 1e38);
  const noon = new Date('2020-01-01T12:00Z');
  expect(Object.values(row!)).toEqual([noon, '00:00:00.000002', '-1.01', widest, nearWidest, Infinity]);
});

test('a sum of wide decimals may pass 128 bits on its way', async () => {
  const large = lit('9'.repeat(38)).cast('decimal(38,0)');
  const swing = when(id.lt(5000), large).otherwise(large.neg());
  for (const settings of [SETTINGS['one thread'], SETTINGS['workers only']]) {
    const totals = many.agg({ none: swing.sum(), one: swing.sum().where(id.gt(0)), mean: large.avg() });
    const mean = expect.toSatisfy((value: number) => Math.abs(value / 1e38 - 1) < 1e-12);
    expect(await totals.toArray(settings)).toEqual([{ none: '0', one: `-${'9'.repeat(38)}`, mean }]);
  }
  for (const size of [2, 3, 4, 7, 200])
    await expect(rows.limit(size).agg({ total: large.sum() }).toArray()).rejects.toMatchObject({ code: 'OVERFLOW' });
});

test.each([0, 17, 38])('the mean of decimals with scale %i rounds a sum beyond 128 bits only once', async (scale) => {
  const text = (digits: bigint): string => `${digits}e-${scale}`;
  const values = Array.from({ length: 120 }, (_, index) => {
    const key = index % 12;
    return { key, digits: (key % 2 === 0 ? 1n : -1n) * (10n ** 38n - 1n - (7n ** BigInt(60 + index) % 10n ** 37n)) };
  });
  const means = await fromRows(values.map(({ key, digits }) => ({ key, value: text(digits) })))
    .groupBy('key')
    .agg({ mean: col('value').cast(`decimal(38,${scale})`).avg() })
    .sort('key')
    .toArray();
  const totalOf = (key: number): bigint =>
    values.reduce((sum, value) => (value.key === key ? sum + value.digits : sum), 0n);
  expect(means).toEqual(Array.from({ length: 12 }, (_, key) => ({ key, mean: Number(text(totalOf(key))) / 10 })));
});

describe('one group of half a million values', async () => {
  const ids = await generated('ids', 500_000, '1 as one');

  test('is estimated within 1%', async () => {
    const sizes = [20, 1000, 70_000, 500_000];
    const estimates = sizes.map((size) => id.approxCountDistinct().where(id.lt(size)));
    const [row] = await aggregated(ids, [], estimates).toArray();
    for (const [index, size] of sizes.entries()) expect(Math.abs(row![`a${index}`] / size - 1)).toBeLessThan(0.01);
  });

  test('has a median and a distinct count in less memory than they fill', async () => {
    const memory = new MemoryBudget('3MiB');
    const summary = ids.groupBy('one').agg({ median: id.median(), different: id.countDistinct() });
    expect(await summary.toArray({ memory })).toEqual([{ one: 1, median: 249_999.5, different: 500_000 }]);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });
});

test('long lists beside another aggregate need room for only a few at a time', async () => {
  const wide = await generated('wide', 40_000, "id % 8 as key, lpad(id::varchar, 300, '0') as text");
  const sizes = wide.groupBy('key').agg({ rows: count(), size: text.list().size() });
  const expected = Array.from({ length: 8 }, (_, key) => ({ key, rows: 5000, size: 5000 }));
  expect(await sizes.sort('key').toArray({ memory: '12MiB' })).toEqual(expected);
});

test('only the aggregates in use decide whether the input is set aside', async () => {
  const both = rows.groupBy('few').agg({ texts: text.countDistinct(), first: id.first() });
  expect(await both.explain()).toContain('Shared');
  expect(await both.drop('first').explain()).not.toContain('Shared');
});

test('mistakes are named', async () => {
  for (const fraction of [-0.1, 1.5, Number.NaN, '0.5', undefined])
    expect(() => id.quantile(fraction)).toThrow('quantile() needs a fraction from 0 to 1');
  expect(() => id.minBy(3)).toThrow("minBy() needs a column's name or an expression");
  await expect(rows.agg({ x: text.quantile(0.5) }).schema()).rejects.toThrow('needs numbers, dates or times');
  await expect(rows.agg({ x: text.stddev() }).schema()).rejects.toThrow('stddev() needs');
  await expect(rows.agg({ x: id.maxBy('smal') }).schema()).rejects.toThrow('Did you mean "small"?');
  await expect(rows.distinct('smal').schema()).rejects.toThrow('Did you mean "small"?');
});
