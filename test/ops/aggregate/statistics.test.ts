import { describe, expect, test } from 'vitest';
import { col, count, desc, fromRows, lit, type Pipeline } from '../../../src/index.js';
import { connection } from '../../oracle/duckdb.js';
import { leastMode } from '../../oracle/holistic-aggregates.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { measured, seeded } from '../runs.js';
import { generated } from '../tables.js';

const COLUMNS = `
  ${seeded(1, 4)} as few, ${seeded(2, 10)} as cell, ${seeded(3, 12)} - 6 as small, ${seeded(4, 2)} = 0 as flag,
  1e9 + ${seeded(5, 4096)}::double / 4 as real, repeat('é', id % 2) || ['', 'a', '日本', '🙂'][1 + ${seeded(6, 4)}] as text`;
const rows = await generated('rows', 120, COLUMNS);
const many = await generated('many', 6000, COLUMNS);

const [id, small, real, text, flag] = ['id', 'small', 'real', 'text', 'flag'].map((name) => col(name));
const rare = id.mod(17).eq(3);

/** Applies one of DuckDB's aggregates to the rows of a group, a frame or a cell that meet a condition. */
type Over = (call: string, condition?: string) => string;

/** Each aggregate beside its SQL. */
const CASES = [
  [real.covariance(small), (over) => over('covar_samp(real - 1e9, small)')],
  [real.corr('small'), (over) => `nullif(${over('corr(real - 1e9, small)')}, 'nan')`],
  [id.corr(small).where(flag), (over) => `nullif(${over('corr(id, small)', 'flag')}, 'nan')`],
  [flag.any().where(rare), (over) => over('bool_or(flag)', 'id % 17 = 3')],
  [small.lt(5).every(), (over) => over('bool_and(small < 5)')],
  [text.mode(), (over) => leastMode(over('list(text)'))],
  [small.mode().where(flag), (over) => leastMode(over('list(small)', 'flag'))],
  [text.stringAgg('→'), (over) => over("string_agg(text, '→' order by id)")],
  [small.stringAgg('').where(rare), (over) => over("string_agg(small, '' order by id)", 'id % 17 = 3')],
  [small.approxQuantile(0.75), (over) => over('quantile_cont(small, 0.75)')],
] as const satisfies readonly (readonly [unknown, (over: Over) => string])[];

const named = (finish = (aggregate) => aggregate) =>
  Object.fromEntries(CASES.map(([aggregate], index) => [`a${index}`, finish(aggregate)]));

function sqlOf(window = '', also = 'true'): string[] {
  return CASES.map(([, sql]) =>
    sql((call, condition = 'true') => `${call} filter (${condition} and ${also}) ${window}`),
  );
}

async function expectRows(actual: readonly object[], sql: string): Promise<void> {
  const near = (value: unknown) => (typeof value === 'number' ? expect.closeTo(value, 4) : value);
  const expected = (await connection.runAndReadAll(sql)).getRowsJS();
  expect(actual.map(Object.values)).toEqual(expected.map((row) => row.map(near)));
}

describe.each(Object.entries(SETTINGS))('with %s', (_, settings) => {
  test('groups and their total agree with DuckDB', async () => {
    const actual = await rows
      .rollup('few')
      .agg({ n: count(), ...named() })
      .sort('few', 'n')
      .toArray(settings);
    await expectRows(actual, `select few, count(*)::integer, ${sqlOf()} from rows group by rollup (few) order by 1, 2`);
  });

  test('sliding frames agree with DuckDB', async () => {
    const windows = named((aggregate) => aggregate.over({ partitionBy: 'few', orderBy: 'id', rows: [-9, -1] }));
    const actual = await rows
      .select({ id, ...windows })
      .sort('id')
      .toArray(settings);
    const window = 'over (partition by few order by id rows between 9 preceding and 1 preceding)';
    await expectRows(actual, `select id, ${sqlOf(window)} from rows order by id`);
  });
});

test('a whole table agrees with DuckDB, and so does one without rows', async () => {
  await expectRows(await rows.agg(named()).toArray(), `select ${sqlOf()} from rows`);
  await expectRows(await rows.filter(id.lt(0)).agg(named()).toArray(), `select ${sqlOf()} from rows where id < 0`);
});

test('whole partitions agree with DuckDB, when they are grouped and when they are sorted', async () => {
  const whole = rows.select({ id, ...named((aggregate) => aggregate.over({ partitionBy: 'flag' })) }).sort('id');
  const sql = `select id, ${sqlOf('over (partition by flag)')} from rows order by id`;
  for (const batchRows of [50, 500]) await expectRows(await whole.toArray(tuned({}, { batchRows })), sql);
});

test('finds the mode of a frame that is larger than a batch', async () => {
  const wide = { orderBy: 'id', rows: [-6000, 6000] } as const;
  const modes = many.select({ a: text.mode().over(wide), b: id.mod(3000).neg().mode().over(wide) }).distinct();
  const actual = await modes.toArray(SETTINGS['a tiny budget, unoptimised']);
  await expectRows(actual, `select ${leastMode('list(text)')}, -2999 from many`);
});

test('the cells of a pivot agree with DuckDB', async () => {
  const values = [0, 1, 2, 3, 4, 5, 6, 7, 8, 99];
  for (const [index, [aggregate]] of CASES.entries()) {
    const actual = await rows.groupBy('few').pivot('cell', values, aggregate).sort('few').toArray();
    const cells = values.map((value) => sqlOf('', `cell = ${value}`)[index]);
    await expectRows(actual, `select ${cells}, few from rows group by few order by few`);
  }
});

test.each([[[]], [['few']]])('they spill when grouped by %j', async (keys) => {
  const grouped: Pipeline = keys.length > 0 ? many.groupBy('few').agg(named()).sort('few') : many.agg(named());
  const { rows: actual, stats } = await measured(
    grouped,
    tuned({ threads: 2 }, { allowance: 4096, batchRows: 1000, forceWorkers: true }),
  );
  await expectRows(actual, `select ${[...keys, ...sqlOf()]} from many group by all order by 1`);
  expect(stats.spilledBytes).toBeGreaterThan(0);
});

test('a sort decides the order of stringAgg, and not the mode among ties', async () => {
  const four = rows.filter(id.lt(4)).sort(desc('id'));
  expect(await four.agg({ ids: id.stringAgg(', '), usual: id.sub(2).mode() }).toArray()).toEqual([
    { ids: '3, 2, 1, 0', usual: -2 },
  ]);
});

test.each([
  ['equal', [0.1, 0.7, 0.2], [0.1, 0.7, 0.2], 1, expect.any(Number)],
  ['opposite and huge', [1e100, 3e100], [3e100, 1e100], expect.closeTo(-1, 12), expect.any(Number)],
  ['constant', [0.1, 0.1, 0.1], [1, 2, 3], null, 0],
  ['never both present', [1, null, 3], [null, 2, 3], null, null],
  ['infinite in the first', [1, 2, Infinity], [1, 2, 3], Number.NaN, Number.NaN],
  ['infinite in the second', [1, 2, 3], [1, 2, -Infinity], Number.NaN, Number.NaN],
])('corr and covariance of columns that are %s', async (_, xs, ys, corr, covariance) => {
  const pairs = fromRows(
    xs.map((x, row) => ({ x, y: ys[row] })),
    { schema: { x: 'float64', y: 'float64' } },
  );
  const [x, y] = [col('x'), col('y')];
  expect(await pairs.agg({ corr: x.corr(y), covariance: x.covariance(y) }).toArray()).toEqual([{ corr, covariance }]);
  const [first] = await pairs.select({ corr: x.corr(y).over(), covariance: x.covariance(y).over() }).toArray();
  expect(first).toEqual({ corr, covariance });
});

test('rows that take no part cannot fail, and a null literal gives null', async () => {
  const narrow = id.mul(50).cast('int8');
  const aggregates = { a: id.covariance(narrow), b: narrow.mode(), c: narrow.stringAgg('+'), d: narrow.gt(0).every() };
  const some = Object.fromEntries(Object.entries(aggregates).map(([name, each]) => [name, each.where(id.lt(3))]));
  expect(await rows.agg(some).toArray()).toEqual([{ a: 50, b: 0, c: '0+50+100', d: false }]);
  const none = lit(null);
  const ofNull = { a: none.corr(id), b: none.mode(), c: none.stringAgg(','), d: none.any(), e: none.approxQuantile(0) };
  expect(await rows.agg(ofNull).toArray()).toEqual([{ a: null, b: null, c: null, d: null, e: null }]);
});

test.each([
  [() => text.corr(id), /corr\(\) needs a number, but got .*text/],
  [() => id.covariance(text), /covariance\(\) needs a number, but got .*text/],
  [() => id.corr(5), /corr\(\) needs a column's name or an expression/],
  [() => id.any(), /any\(\) needs a condition, but got .*id.* Compare it/],
  [() => text.stringAgg(), /stringAgg\(\) needs a separator/],
  [() => text.approxQuantile(0.5), /approxQuantile\(\) needs numbers, dates or times/],
  [() => id.approxQuantile(90), /approxQuantile\(\) needs a fraction from 0 to 1/],
])('mistake %# is refused', async (aggregate, message) => {
  await expect(async () => rows.agg({ a: aggregate() }).toArray()).rejects.toThrow(message);
});
