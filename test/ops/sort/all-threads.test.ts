// The paths that let every thread take part in sorts, windows and as-of joins.
import { describe, expect, test } from 'vitest';
import { col, count, desc, rowNumber } from '../../../src/index.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { expectRowsOf, measured, seeded } from '../runs.js';
import { generated, linesOf } from '../tables.js';

const COLUMNS = `${seeded(1, 40)} as g, 'kind ' || ${seeded(2, 3)} as k, ${seeded(3, 5)} as n,
  case when id % 10 > 0 then 0 else id end as skewed`;
const few = await generated('few', 400, COLUMNS);
const many = await generated('many', 20_000, COLUMNS);

/** The rows are too many to stay in one piece, and each partition is sorted in the heap. */
const PARTITIONED = tuned({ threads: 3 }, { batchRows: 500, allowance: 600_000, forceWorkers: true });

describe.each(Object.entries(SETTINGS))('with %s', (_, options) => {
  test('totals of partitions keep null keys apart', async () => {
    const totals = few.select({
      id: col('id'),
      total: col('n')
        .sum()
        .over({ partitionBy: ['g', 'k'] }),
      middle: col('id').median().over({ partitionBy: 'n' }),
      rows: count().over(),
      place: rowNumber().over({ partitionBy: 'skewed', orderBy: 'n' }),
    });
    await expectRowsOf(
      `select id, sum(n) over (partition by g, k), median(id) over (partition by n), count(*) over (),
        row_number() over (partition by skewed order by n, id) from few`,
      await totals.toArray(options),
    );
  });

  test('a window with fewer keys does not trust the partitions of an earlier one', async () => {
    const windows = few
      .derive({ place: rowNumber().over({ partitionBy: ['n', 'g'] }) })
      .select({ id: col('id'), places: col('place').sum().over({ partitionBy: 'n', orderBy: 'g' }) });
    await expectRowsOf(
      `select id, sum(place) over (partition by n order by g)
        from (select *, row_number() over (partition by n, g order by id) as place from few)`,
      await windows.toArray(options),
    );
  });

  test('an as-of join is sorted afterwards, though it may not sort its left side', async () => {
    const right = few.select({ k: col('k'), since: col('id').mul(3), g: col('g') }).filter(col('g').lt(9));
    const joined = few.select('k', 'id').joinAsOf(right, { on: { id: 'since' }, by: 'k' });
    const rows = await joined.sort('k', 'id').select('id', 'since').toArray(options);
    const expected =
      await query(`select few.id, since from few asof left join (select k, 3 * id as since from few where g < 9) r
      on few.k = r.k and few.id >= since order by few.k, few.id`);
    expect(linesOf(rows)).toEqual(linesOf(expected));
  });
});

test('totals of more than a batch of rows are grouped, and only rows with null keys are sorted', async () => {
  const totals = many.select({ id: col('id'), total: col('n').sum().over({ partitionBy: 'k' }) });
  const { rows, stats } = await measured(totals, PARTITIONED);
  await expectRowsOf('select id, sum(n) over (partition by k) from many', rows);
  const [nulls] = linesOf(await query('select count(*) from many where k is null'));
  expect(linesOf(stats.operators.filter(({ name }) => name === 'sort').map(({ rows }) => ({ rows })))).toEqual([nulls]);
});

test.each([
  ['g', false],
  ['skewed', true],
] as const)('ties keep the order of the input in partitions by %s', async (key, isSortedTogether) => {
  const windows = many.select({
    id: col('id'),
    before: col('id')
      .lag()
      .over({ partitionBy: key, orderBy: desc('n') }),
  });
  const { rows, operators } = await measured(windows, PARTITIONED);
  await expectRowsOf(`select id, lag(id) over (partition by ${key} order by n desc, id) from many`, rows);
  expect(operators).toContain('sort partitions');
  expect(operators.includes('merge')).toBe(isSortedTogether);
});

test.each([undefined, 5001])('ranges of equal keys keep the order of the input, with a limit of %s', async (limit) => {
  const sorted = many.sort('skewed').select('id');
  const options = tuned({ threads: 3 }, { batchRows: 500, allowance: 100_000, forceWorkers: true });
  const { rows, stats } = await measured(limit ? sorted.limit(limit) : sorted, options);
  expect(linesOf(rows)).toEqual(
    linesOf(await query(`select id from many order by skewed, id limit ${limit ?? 20_000}`)),
  );
  expect(stats.spilledBytes).toBeGreaterThan(0);
});

test.each([
  [Infinity, true],
  [4096, false],
])('with an allowance of %s, whether an as-of join looks rows up is %s', async (allowance, looksUp) => {
  const right = few.select({ g: col('g'), until: col('id').mul(40) });
  const joined = many.select('id', 'g').joinAsOf(right, { on: { id: 'until' }, by: 'g', direction: 'forward' });
  const { rows, operators } = await measured(joined, tuned({ threads: 2 }, { allowance, forceWorkers: true }));
  await expectRowsOf(
    'select many.id, many.g, until from many asof left join (select g, 40 * id as until from few) r on many.g = r.g and many.id <= until',
    rows,
  );
  expect(operators.includes('as-of lookup')).toBe(looksUp);
  expect(operators.filter((name) => name === 'sort')).toHaveLength(looksUp ? 1 : 2);
});
