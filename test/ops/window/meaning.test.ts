import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { col, count, desc, from, lit, ntile, type Pipeline, rank, rowNumber, when } from '../../../src/index.js';

const table = from(
  arrow.tableFromArrays({
    id: Int32Array.of(0, 1, 2, 3, 4),
    g: ['a', 'b', 'a', 'b', 'a'],
    n: Int32Array.of(30, 20, 10, 20, 10),
    x: Float64Array.of(1e300, 1, 2, Number.NaN, 3),
    big: ['-99999999999999999999999999999999999999', '-1', '0', '1', '99999999999999999999999999999999999999'],
  }),
).derive({
  big: col('big').cast('decimal(38,0)'),
  day: col('id').cast('string').tryCast('date'),
  at: lit(new Date(0)),
});

async function valuesOf(expression, source: Pipeline = table): Promise<unknown[]> {
  return (await source.derive({ result: expression }).sort('id').toArray()).map(({ result }) => result);
}

const stepsOf = async (pipeline: Pipeline, name: string) => (await pipeline.explain()).split(`${name} `).length - 1;

describe('results', () => {
  test('a large value or NaN that has left the frame does not spoil later sums', async () => {
    expect(
      await valuesOf(
        col('x')
          .sum()
          .over({ rows: [-1, 0] }),
      ),
    ).toEqual([1e300, 1e300, 3, Number.NaN, Number.NaN]);
    expect(
      await valuesOf(
        col('x')
          .sum()
          .over({ rows: [0, 0] }),
      ),
    ).toEqual([1e300, 1, 2, Number.NaN, 3]);
  });

  test('only a sum that is a result can overflow', async () => {
    const twice = table.union(table).sort('big');
    expect(await valuesOf(col('big').sum().over(), twice)).toEqual(new Array(10).fill('0'));
    await expect(
      valuesOf(
        col('big')
          .sum()
          .over({ rows: [null, 0] }),
        twice,
      ),
    ).rejects.toMatchObject({ code: 'OVERFLOW' });
  });

  test('a range may reach beyond the ends of its type', async () => {
    const far = 10n ** 38n - 1n;
    expect(await valuesOf(count().over({ orderBy: 'big', range: [-far, far] }))).toEqual([3, 4, 5, 4, 3]);
    expect(await valuesOf(count().over({ orderBy: desc('big'), range: [1, far] }))).toEqual([0, 1, 2, 2, 2]);
  });

  test('a fractional offset on integers rounds inwards', async () => {
    expect(
      await valuesOf(
        col('id')
          .list()
          .over({ orderBy: 'id', range: [-1.5, -0.5] }),
      ),
    ).toEqual([null, [0], [1], [2], [3]]);
  });

  test('a default stands for a missing row, and not for null', async () => {
    const holed = when(col('id').neq(1), col('id'));
    expect(await valuesOf(holed.lag(1, -1).over())).toEqual([-1, 0, null, 2, 3]);
    expect(await valuesOf(holed.lag(0, -1).over())).toEqual([0, null, 2, 3, 4]);
    expect(await valuesOf(col('id').lead(2, -1).where(col('g').eq('a')).over())).toEqual([4, 4, -1, -1, -1]);
  });

  test('windows nest in expressions and in each other', async () => {
    const starts = when(col('n').neq(col('n').lag().over({ orderBy: 'n' })), 1).otherwise(0);
    expect(await valuesOf(starts.sum().over({ orderBy: 'n' }).add(count().over()))).toEqual([7, 6, 5, 6, 5]);
    const listed = col('id').isIn(table.limit(2).select('id'));
    expect(await valuesOf(count().over({ partitionBy: listed }))).toEqual([2, 2, 3, 3, 3]);
  });

  test('nested values are keys and results', async () => {
    const lists = table.derive({ list: col('n').set().over({ partitionBy: 'g' }) });
    expect(await valuesOf(col('list').lag().over({ partitionBy: 'list', orderBy: 'id' }), lists)).toEqual([
      null,
      null,
      [10, 30],
      [20],
      [10, 30],
    ]);
  });

  test('first and last can ignore nulls in a grouping too', async () => {
    const late = when(col('id').between(2, 3), col('id'));
    const ends = { first: late.first({ ignoreNulls: true }), last: late.last({ ignoreNulls: true }) };
    expect(await table.agg(ends).toArray()).toEqual([{ first: 2, last: 3 }]);
  });
});

describe('plans', () => {
  const byN = { partitionBy: 'g', orderBy: desc('n') };

  test('windows with the same keys or a prefix of them share one sort', async () => {
    const shared = table.derive({
      a: rank().over(byN),
      b: col('x').lag().over(byN),
      c: count().over({ partitionBy: 'g' }),
    });
    expect(await stepsOf(shared, 'Sort')).toBe(1);
    expect(
      await stepsOf(shared.rename({ n: 'm' }).derive({ d: ntile(2).over({ ...byN, orderBy: desc('m') }) }), 'Sort'),
    ).toBe(1);
    expect(await stepsOf(table.sort(desc('g'), desc('n')).derive({ a: rank().over(byN) }), 'Sort')).toBe(1);
    expect(await stepsOf(shared.derive({ e: rank().over({ orderBy: 'x' }) }), 'Sort')).toBe(2);
    expect(await stepsOf(shared.select('id'), 'Sort')).toBe(0);
  });

  test('a filter on a rank reaches the sort, and one on partition keys reaches the scan', async () => {
    const ranked = table.select({ g: col('g'), n: col('n'), place: rank().over(byN) });
    const plan = await ranked.filter(col('place').lt(3).and(col('g').neq('c'), col('n').gt(10))).explain();
    expect(plan.split('\n').map((line) => line.replace(/^[ │└─]+/, '').replace(/^Scan.*/, 'Scan'))).toEqual([
      'Filter place < 3 AND n > 10',
      'Window',
      'rank() OVER (PARTITION BY g ORDER BY n DESC) AS place',
      'Sort g, n DESC',
      'top: 2 of each partition',
      'Scan',
      'columns: g, n',
      "filter: g <> 'c'",
    ]);
  });

  test('no filter or limit changes what a window sees', async () => {
    const counted = table.derive({ all: count().over(), place: rowNumber().over(byN) });
    const rows = await counted
      .filter(col('g').eq('a').and(col('place').eq(1)))
      .select('id', 'all')
      .toArray();
    expect(rows).toEqual([{ id: 0, all: 5 }]);
    expect(await table.select({ all: count().over() }).limit(1).toArray()).toEqual([{ all: 5 }]);
  });

  test.each([
    [{ rows: [2, 0] }, 'starts after it ends'],
    [{ orderBy: 'day', range: [{ days: 7 }, 0] }, 'Offsets back are negative'],
    [{ orderBy: 'day', range: [{ months: 1 }, { days: 27 }] }, 'starts after it ends'],
    [{ rows: [-1.5, 0] }, 'a whole number'],
    [{ rows: [0] }, '[start, end]'],
    [{ rows: [0, 0], range: [0, 0] }, 'not both'],
    [{ range: [-1, 0] }, 'one orderBy key, but has 0'],
    [{ orderBy: ['n', 'x'], range: [-1, 0] }, 'but has 2'],
    [{ orderBy: 'g', range: [-1, 0] }, 'Only numbers, dates and timestamps'],
    [{ orderBy: 'n', range: [{ days: -1 }, 0] }, 'Use a number'],
    [{ orderBy: 'at', range: [-1, 0] }, 'Use a duration'],
    [{ orderBy: 'at', range: [{ dayz: -1 }, 0] }, 'Did you mean "days"'],
    [{ orderBy: 'x', range: [-Infinity, 0] }, 'null for no bound'],
    [{ orderBy: 'n', range: [-1e40, 0] }, 'too large'],
    [{ partitionBy: 'gg' }, 'No column "gg"'],
    [{ partition: 'g' }, 'Did you mean "partitionBy"'],
  ])('%j is refused', async (options, reason) => {
    const attempt = async () => table.derive({ result: count().over(options) }).explain();
    await expect(attempt()).rejects.toMatchObject({ code: 'INVALID_PLAN', message: expect.stringContaining(reason) });
  });

  test('a window out of place, or a function without one, says what to do', async () => {
    expect(() => table.derive({ place: rank() })).toThrow('rank() needs a window');
    expect(() => ntile(0)).toThrow('1 or more');
    await expect(table.filter(rank().over(byN).lte(3)).explain()).rejects.toThrow('Compute it in derive()');
  });
});
