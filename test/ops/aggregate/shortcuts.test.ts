// The aggregates and groupings that take a quicker way than the general one when their input allows it.
import { describe, expect, test } from 'vitest';
import { col, concat, count, grouping, MemoryBudget, type Pipeline, range, when } from '../../../src/index.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { firstDifference, generated, linesOf } from '../tables.js';

const COLUMNS = `
  case when id % 13 > 0 then (hash(id) % 4)::integer end as shop,
  case when id % 17 > 0 then (hash(id + 1) % 12)::integer end as month,
  case when id % 19 > 0 then 'a rather long name ' || hash(id + 2) % 11 end as name,
  case when id % 5 > 0 then (hash(id + 3) % 4000)::integer - 2000 end as qty,
  case when id % 4 > 0 then 0 else (hash(id + 4) % 40)::integer end as skewed,
  case when id % 7 > 0 then ((hash(id + 5) % 4096)::double - 2048) * pow(2, id % 9) end as real,
  (hash(id + 6) % 7)::integer as digit,
  id // 3 as rising,
  repeat('x', if(id % 50 = 0, 13, id % 3)) || repeat(chr(0), id % 2) || if(id % 9 = 0, '', (hash(id) % 300)::varchar) as code`;
const small = await generated('small', 300, COLUMNS);
const large = await generated('large', 20_000, COLUMNS);

const [id, month, name, qty, real, digit] = 'id month name qty real digit'.split(' ').map((column) => col(column));
const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index);

async function expectRows(pipeline: Pipeline, sql: string, settings: object): Promise<void> {
  const [actual, expected] = [await pipeline.toArray(settings), await query(sql)];
  expect(firstDifference(linesOf(actual).sort(), linesOf(expected).sort())).toBeUndefined();
}

/** Compares aggregates, each beside its SQL. */
function expectGroups(input: Pipeline, table: string, keys: string[], cases, settings: object): Promise<void> {
  const named = Object.fromEntries(cases.map(([aggregate], index) => [`a${index}`, aggregate]));
  const columns = [...keys, ...cases.map(([, sql], index) => `${sql} as a${index}`)];
  const pipeline = keys.length > 0 ? input.groupBy(...keys).agg(named) : input.agg(named);
  return expectRows(pipeline, `select ${columns} from ${table} group by all`, settings);
}

const byMonth = (aggregate, sql: string) =>
  upTo(9).map((value) => [aggregate.where(month.eq(value + 4)), `${sql} filter (month = ${value + 4})`]);

const PIVOTS = {
  'sums and counts beside totals': [
    ...byMonth(qty.sum(), 'sum(qty)'),
    [count(), 'count(*)'],
    ...byMonth(count(), 'count(*)'),
    [qty.max().where(month.isNull()), 'max(qty) filter (month is null)'],
  ],
  'distinct counts, medians and chosen rows': [
    ...byMonth(digit.countDistinct(), 'count(distinct digit)'),
    ...byMonth(qty.median(), 'median(qty)'),
    ...byMonth(name.last(), 'last(name order by id)'),
    [name.first(), 'first(name order by id)'],
  ],
  'text with a further condition': upTo(9).map((value) => [
    when(digit.gt(2).and(name.eq(`a rather long name ${value}`)), qty).min(),
    `min(qty) filter (digit > 2 and name = 'a rather long name ${value}')`,
  ]),
};

const BESIDE_DISTINCT = [
  [qty.sum(), 'sum(qty)'],
  [name.countDistinct(), 'count(distinct name)'],
  [count(), 'count(*)'],
  [real.avg(), 'avg(real)'],
  [name.max(), 'max(name)'],
];

const QUANTILES = [
  [count(), 'count(*)'],
  ...[0, 0.25, 0.5, 1].map((fraction) => [real.quantile(fraction), `quantile_cont(real, ${fraction})`]),
  [digit.median(), 'median(digit)'],
  [qty.median().where(id.lt(0)), 'null'],
];

describe.each(Object.entries(SETTINGS))('with %s', (_, settings) => {
  test.each(Object.entries(PIVOTS))('a pivot of %s agrees with DuckDB', (_, cases) =>
    expectGroups(small, 'small', ['shop'], cases, settings),
  );

  test('plain aggregates beside a distinct count agree with DuckDB', () =>
    expectGroups(small, 'small', ['shop'], BESIDE_DISTINCT, settings));

  test('the levels of a cube agree with DuckDB', () =>
    expectRows(
      small.cube('shop', 'digit').agg({ total: qty.sum(), mean: real.avg(), rows: count(), all: grouping('shop') }),
      'select shop, digit, sum(qty), avg(real), count(*), grouping(shop) from small group by cube (shop, digit)',
      settings,
    ));
});

test('without keys, counts of no rows are 0', async () => {
  for (const cases of [PIVOTS['sums and counts beside totals'], BESIDE_DISTINCT])
    await expectGroups(small.filter(id.lt(0)), '(from small where id < 0)', [], cases, {});
});

test('a pivot passes over each row once, and computes nothing for the values that it lacks', async () => {
  const narrow = when(month.lt(10), 1).otherwise(1000).cast('int8').sum();
  const pivot = large.groupBy('shop').pivot('month', upTo(10), narrow);
  const { rows, total } = await withStats(pivot, { threads: 1 });
  expect(rows).toHaveLength(5);
  // The first grouping gives a row for each shop and month, and one more for its other months.
  expect(total('aggregate', 'rows')).toBe(5 * 11 + 5);
});

test('more sets than get a grouping each agree with DuckDB', () => {
  const keys = ['shop', 'month', 'name', 'digit', 'skewed'];
  const sql = `select ${keys}, sum(qty), avg(real) from small group by cube (${keys})`;
  return expectRows(small.cube(...keys).agg({ total: qty.sum(), mean: real.avg() }), sql, {});
});

describe.each([
  ['in memory', { threads: 1 }],
  ['in small batches', tuned({ threads: 1, memory: '2MiB' }, { batchRows: 1000 })],
  ['spilled by workers', tuned({ threads: 3 }, { allowance: 32_768, batchRows: 1000, forceWorkers: true })],
])('%s', (_, settings) => {
  test.each([[[]], [['skewed']]])('quantiles by %j agree with DuckDB', (keys) =>
    expectGroups(large, 'large', keys, QUANTILES, settings),
  );

  test('short text keys that differ only in length, among long ones, agree with DuckDB', () => {
    // Joining text leaves it without a dictionary.
    const codes = large.derive({ code: concat(col('code'), col('shop').mul(0)) });
    return expectGroups(
      codes,
      '(select concat(code, shop * 0) as code, qty from large)',
      ['code'],
      [[qty.sum(), 'sum(qty)']],
      settings,
    );
  });

  test('keys that ascend, and then start again, come out once each', () => {
    const cases = [
      [qty.sum(), 'sum(qty)'],
      [digit.max(), 'max(digit)'],
      [id.maxBy(real), 'first(id order by real desc, id) filter (real is not null)'],
    ];
    return expectGroups(large.union(large), '(from large union all from large)', ['rising'], cases, settings);
  });
});

test('keys whose hashes share a tag stay apart, in tables that grow and in several splits', async () => {
  const size = 150_000;
  const scattered = id.mod(size).mul(1_000_003);
  for (const key of [scattered, concat('a key that takes two steps to hash and to compare: ', scattered)]) {
    const groups = range(0, 2 * size)
      .derive({ key })
      .groupBy('key')
      .agg({ size: count(), low: id.min(), high: id.max() });
    const pairs = groups.filter(
      col('size')
        .eq(2)
        .and(col('high').sub(col('low')).eq(size)),
    );
    expect(await pairs.agg({ groups: count() }).toArray({ threads: 2 })).toEqual([{ groups: size }]);
  }
});

test('sums and extremes are null until a later batch gives their group a value', async () => {
  const value = when(id.gte(40).and(id.mod(20).neq(7)), id.sub(70)).otherwise(null);
  const rows = range(0, 100).derive({ key: when(id.lt(90), id.mod(20)).otherwise(id), value });
  const table = `(select if(range < 90, range % 20, range)::integer as key,
    if(range >= 40 and range % 20 <> 7, range - 70, null)::integer as value from range(100))`;
  const cases = (['sum', 'min', 'max'] as const).map((fn) => [col('value')[fn](), `${fn}(value)::integer`]);
  await expectGroups(rows, table, ['key'], cases, tuned({ threads: 1 }, { batchRows: 5 }));
});

test('a sum passes 64 bits and comes back, after batches that needed no check', async () => {
  const huge = 2n ** 62n;
  const value = when(id.lt(20), id.cast('int64')).when(id.lt(40), huge).otherwise(-huge);
  const sums = range(0, 60)
    .derive({ key: id.mod(2) })
    .groupBy('key')
    .agg({ total: value.sum() })
    .sort('key');
  expect(await sums.toArray(tuned({ threads: 1 }, { batchRows: 5 }))).toEqual([
    { key: 0, total: 90n },
    { key: 1, total: 100n },
  ]);
});

test('quantiles put NaN last, in a small group and in a large one', async () => {
  const value = when(id.mod(4).eq(0), Number.NaN).when(id.mod(4).eq(1), -Infinity).otherwise(id.mod(4).cast('float64'));
  for (const size of [8, 40_000]) {
    const quantiles = range(0, size).agg({ low: value.quantile(0), middle: value.median(), high: value.quantile(1) });
    expect(await quantiles.toArray({ memory: '2MiB' })).toEqual([{ low: -Infinity, middle: 2.5, high: Number.NaN }]);
  }
});

test('one huge group among small ones has its median in less memory than it fills', async () => {
  const memory = new MemoryBudget('2MiB');
  const medians = range(0, 400_000)
    .derive({ key: when(id.lt(500), id).otherwise(-1) })
    .groupBy('key')
    .agg({ middle: id.median() });
  const { rows, stats } = await withStats(medians.sort('key'), { memory });
  expect(rows).toEqual([{ key: -1, middle: 200_249.5 }, ...upTo(500).map((key) => ({ key, middle: key }))]);
  expect(stats.spilledBytes).toBeGreaterThan(0);
});

test('medians of a huge group among small ones need no room for copies of its values', async () => {
  const medians = Object.fromEntries(upTo(12).map((at) => [`a${at}`, id.add(at).median()]));
  const groups = range(0, 100_000)
    .derive({ key: when(id.lt(80_001), 0).otherwise(id.mod(2000).add(1)) })
    .groupBy('key')
    .agg(medians);
  const rows = await groups.toArray({ threads: 1, memory: '8MiB' });
  expect(rows).toHaveLength(2001);
  expect(rows.find(({ key }) => key === 0)).toMatchObject({ a0: 40_000, a11: 40_011 });
});

describe('approxCountDistinct', () => {
  test('is the same however the rows are divided', async () => {
    // The groups have from a few values, each many times over, to more than there are registers.
    const estimates = range(0, 200_000)
      .derive({ key: when(id.mod(2).eq(0), 0).otherwise(id.mod(8)) })
      .groupBy('key')
      .agg({
        many: id.approxCountDistinct(),
        some: id.mod(24_000).approxCountDistinct(),
        few: id.mod(40).approxCountDistinct(),
      })
      .sort('key');
    const expected = await estimates.toArray({ threads: 1 });
    const counts = [[100_000, 12_000, 20], ...upTo(4).map(() => [25_000, 3000, 5])];
    for (const [index, { many, some, few }] of expected.entries())
      for (const [at, estimate] of [many, some, few].entries())
        expect(estimate / counts[index]![at]!).toBeCloseTo(1, 1.7);
    const spilling = tuned({ threads: 3 }, { allowance: 65_536, batchRows: 5000, forceWorkers: true });
    for (const settings of [SETTINGS['workers only'], spilling])
      expect(await estimates.toArray(settings)).toEqual(expected);
  });

  test.each([[[]], [['key']]])('gives several estimates by %j under the least budget', async (keys) => {
    const estimates = Object.fromEntries(upTo(6).map((at) => [`a${at}`, id.mod(20_000 + at).approxCountDistinct()]));
    const rows = range(0, 30_000).derive({ key: id.mul(0) });
    const pipeline = (keys.length > 0 ? rows.groupBy(...keys) : rows).agg({ ...estimates, rows: count() });
    expect(await pipeline.toArray({ memory: '1MiB' })).toEqual(await pipeline.toArray());
  });

  test('takes a few bytes for each small group', async () => {
    const sizes = large.groupBy('rising').agg({ size: id.approxCountDistinct() });
    const { rows, stats } = await withStats(sizes.agg({ total: col('size').sum() }), { threads: 1, memory: '16MiB' });
    expect(rows[0]!.total / 20_000).toBeCloseTo(1, 3);
    expect(stats.spilledBytes).toBe(0);
  });
});
