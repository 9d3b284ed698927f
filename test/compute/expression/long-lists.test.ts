import { describe, expect, it } from 'vitest';
import { col, concat, lit, range, scanParquet } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const id = col('id');
const folder = temporaryFolder();
/** Every third of the first 6,000 rows, backwards. */
const listed = Array.from({ length: 2000 }, (_, index) => 3 * (1999 - index));
const padded = (number: number) => String(100_000 + number);

describe.each([
  ['int32', id.cast('int32'), (number) => number],
  ['bigint', id.cast('uint64'), BigInt],
  ['float', id.div(4), (number) => number / 4],
  ['decimal', id.div(100, { scale: 2 }).cast('decimal(30,2)'), (number) => (number / 100).toFixed(2)],
  ['text', concat('é', id.add(100_000)), (number) => `é${padded(number)}`],
  ['binary', concat(id.add(100_000)).cast('binary'), (number) => Buffer.from(padded(number))],
  ['date', concat(id.add(1000), '-01-01').tryCast('date'), (number) => new Date(`${1000 + number}-01-01`)],
])('a long list of %s', (name, expression, toValue) => {
  it('finds its rows on workers, and skips the row groups that lack them', async () => {
    const path = `${folder}/${name}.parquet`;
    await range(0, 9000).derive({ a: expression }).writeParquet(path, { rowGroupSize: 1000 });
    let skipped = 0;
    const onProgress = (stats) => {
      skipped = stats.rowGroupsSkipped;
    };
    const found = scanParquet(path).filter(col('a').isIn(listed.map(toValue)));
    const rows = await found.toArray({ ...SETTINGS['workers only'], onProgress });
    expect(rows.map((row) => Number(row.id))).toEqual(listed.toReversed());
    expect(skipped).toBe(3);
  });
});

it('treats null, NaN, -0 and values of no row as a short list does', async () => {
  const rows = range(-1, 3).select({ a: id.cast('float64').sqrt() });
  const found = async (values) =>
    (await rows.select({ found: col('a').isIn(values) }).toArray()).map((row) => row.found);
  const others = listed.map((number) => number + 5);
  expect(await found([...others, Number.NaN, -0])).toEqual([true, true, false, false]);
  expect(await found([...others, 1, null])).toEqual([null, null, true, null]);
  expect(
    await range(0, 9)
      .filter(id.isIn(listed.map((number) => number + 0.5)))
      .count(),
  ).toBe(0);
});

it('names a value that does not suit, wherever it stands', async () => {
  const wrong = range(0, 1).filter(id.isIn([...listed, 'north']));
  await expect(wrong.schema()).rejects.toMatchObject({
    code: 'INVALID_PLAN',
    message: expect.stringContaining('north'),
  });
});

it('prunes partitions', async () => {
  const path = `${folder}/parts/`;
  await range(0, 5).derive({ part: id }).writeParquet(path, { partitionBy: 'part' });
  const rows = await scanParquet(path).filter(col('part').isIn(listed)).select('id').toArray();
  expect(rows.map((row) => Number(row.id))).toEqual([0, 3]);
});

it('is held once, inside the budget', async () => {
  const test = id.isIn(Array.from({ length: 100_000 }, (_, index) => 2 * index));
  const part = range(0, 1000).filter(test);
  let peak = 0;
  const onProgress = (stats) => {
    peak = stats.peakMemory;
  };
  expect(await part.union(part, part, part).count({ memory: '4MiB', onProgress })).toBe(2000);
  expect(peak).toBeGreaterThan(800_000);
});

it('keeps explain short, as does a huge literal', async () => {
  const text = await range(0, 1)
    .filter(id.isIn(listed))
    .derive({ a: lit('x'.repeat(100_000)) })
    .explain();
  expect(text).toContain('… 1990 more');
  expect(text.length).toBeLessThan(2000);
});
