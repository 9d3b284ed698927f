// What random plans are too small for: partitions and frames beyond the budget, and calendars.
import { afterAll, expect, test } from 'vitest';
import {
  col,
  count,
  denseRank,
  desc,
  ntile,
  type Pipeline,
  type RunStats,
  rank,
  rowNumber,
} from '../../../src/index.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { firstDifference, generated, linesOf } from '../tables.js';

// Without its optimiser, DuckDB folds every frame from scratch.
await query('pragma enable_optimizer');
afterAll(() => query('pragma disable_optimizer'));

const ROWS = 60_000;
const large = await generated(
  'large',
  ROWS,
  `id % 50 as g, (hash(id) % 20000)::integer as n, case when id % 7 > 0 then 'é' || hash(id) % 30000 || repeat('.', id % 40) end as s`,
);
const calendar = await generated(
  'calendar',
  400,
  `id % 2 as g, case when id % 19 > 0 then timestamp '2023-12-27' + to_hours(((hash(id) % 140) + 744 * (id % 4))::integer) end as t, t::date as d`,
);

/** Runs a pipeline, and expects the rows of a query. Gives the stats of its operators. */
async function agree(pipeline: Pipeline, sql: string, options: object): Promise<RunStats['operators']> {
  let stats!: RunStats;
  const rows = await pipeline.toArray({ ...options, onProgress: (latest) => (stats = latest) });
  expect(rows.length).toBeGreaterThan(0);
  expect(firstDifference(linesOf(rows).sort(), linesOf(await query(sql)).sort())).toBeUndefined();
  return stats.operators;
}

const named = (operators: RunStats['operators'], name: string) =>
  operators.filter((operator) => operator.name === name);

test('one partition that is larger than the budget spills, with frames of any width', async () => {
  const orderBy = ['n', 'id'];
  const pipeline = large
    .select({
      id: col('id'),
      rest: col('n')
        .sum()
        .over({ orderBy, rows: [0, null] }),
      greatest: col('s')
        .max()
        .over({ orderBy, rows: [-20_000, 15_000] }),
      ahead: col('s').lead(30_000).over({ orderBy }),
      tile: ntile(7).over({ orderBy }),
      near: count().over({ orderBy: 'n', range: [-9000, 4000] }),
    })
    .filter(col('id').mod(61).eq(0));
  const sql = `select id, sum(n) over (w rows between current row and unbounded following),
      max(s) over (w rows between 20000 preceding and 15000 following), lead(s, 30000) over w, ntile(7) over w,
      count(*) over (order by n range between 9000 preceding and 4000 following)
    from large window w as (order by n, id) qualify id % 61 = 0`;
  const [window, ...others] = named(await agree(pipeline, sql, { memory: '4MiB' }), 'window');
  expect(window!.spilledBytes).toBeGreaterThan(4 * 2 ** 20);
  expect(others).toEqual([]);
});

test('one large partition streams when its frames end near the current row', async () => {
  const pipeline = large
    .select({
      id: col('id'),
      total: col('n')
        .sum()
        .over({ rows: [null, 0] }),
      least: col('s')
        .min()
        .over({ rows: [-5, 5] }),
      known: col('s')
        .last({ ignoreNulls: true })
        .over({ rows: [-3, 0] }),
    })
    .filter(col('id').mod(61).eq(0));
  const sql = `select id, sum(n) over (order by id), min(s) over (order by id rows between 5 preceding and 5 following),
    last(s ignore nulls) over (order by id rows 3 preceding) from large qualify id % 61 = 0`;
  expect(named(await agree(pipeline, sql, { memory: '4MiB' }), 'window')).toMatchObject([{ spilledBytes: 0 }]);
});

test('distinct counts and medians of a partition that is larger than the budget', async () => {
  const pipeline = large
    .select({
      id: col('id'),
      kinds: col('s').countDistinct().over(),
      text: col('s').median().over(),
      middle: col('n').median().over(),
      // Beside a function that needs a pass over the rows, the others are computed in that pass too.
      place: rowNumber().over(),
    })
    .filter(col('id').lt(3));
  const sql =
    'select range, * exclude (range), range + 1 from range(3), (select count(distinct s), median(s), median(n) from large)';
  expect(named(await agree(pipeline, sql, { memory: '2MiB' }), 'window')[0]!.spilledBytes).toBeGreaterThan(0);
});

test('results that are far larger than their input come in bounded batches', async () => {
  const pipeline = large
    .limit(1500)
    .select({
      all: col('s')
        .list()
        .over({ partitionBy: col('g').mod(5) }),
      recent: col('s')
        .list()
        .over({ rows: [-300, 0] }),
    })
    .agg({ all: col('all').size().sum(), recent: col('recent').size().sum() });
  await agree(pipeline, 'select 1500 * 300, sum(least(range + 1, 301)) from range(1500)', { memory: '4MiB' });
});

test.each([
  ['few groups', rowNumber, 'row_number()', 'g', 'n', 1000],
  ['rows that keep overtaking', rank, 'rank()', 'g', 'id', 1000],
  ['long text', denseRank, 'dense_rank()', 'g', 's', 2000],
  ['more groups than fit', rowNumber, 'row_number()', 'n', 'g', ROWS],
])('the top rows of each group are picked before the sort: %s', async (_, ranking, call, group, key, most) => {
  const pipeline = large
    .select({ id: col('id'), place: ranking().over({ partitionBy: group, orderBy: desc(key) }) })
    .filter(col('place').lte(2));
  const ties = ranking === rowNumber ? ', id' : '';
  const sql = `select id, ${call} over (partition by ${group} order by ${key} desc nulls last ${ties}) as place from large qualify place <= 2`;
  const operators = await agree(pipeline, sql, tuned({ memory: '8MiB', threads: 2 }, { forceWorkers: true }));
  expect(named(operators, 'top per group')[0]!.rows).toBeLessThanOrEqual(most);
});

test.each(Object.entries(SETTINGS))('ranges of months clamp to the ends of months, with %s', async (_, settings) => {
  const back = { partitionBy: 'g', orderBy: 't', range: [{ months: -1 }, { hours: 5 }] } as const;
  const pipeline = calendar.select({
    id: col('id'),
    total: col('id').sum().over(back),
    least: col('id').min().over(back),
    kinds: col('d').countDistinct().over(back),
    onward: count().over({ orderBy: desc('t'), range: [{ months: -2, days: 1 }, { months: -1 }] }),
    days: count().over({ orderBy: 'd', range: [{ months: -1 }, { hours: 36 }] }),
  });
  const where = (key: string, low: string, high: string) =>
    `from calendar b where (b.${key} between a.${key} + interval '${low}' and a.${key} + interval '${high}' or coalesce(a.t, b.t) is null)`;
  const own = `${where('t', '-1 month', '5 hours')} and a.g = b.g`;
  const sql = `select id, (select sum(b.id) ${own}), (select min(b.id) ${own}), (select count(distinct b.d) ${own}),
    (select count(*) ${where('t', '1 month', '2 months -1 day')}), (select count(*) ${where('d', '-1 month', '36 hours')}) from calendar a`;
  await agree(pipeline, sql, settings);
});
