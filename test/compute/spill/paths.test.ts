// Each path that large or skewed data takes, reached on purpose. The oracle meets them by chance.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Dictionary, Field, Int32, List, Table, Utf8, vectorFromArray } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { col, count, desc, from, MemoryBudget, type Pipeline, scanParquet } from '../../../src/index.js';
import { KIB, MIB } from '../../../src/memory/sizes.js';
import { batchOf, Sampler } from '../../support/nested-samples.js';
import { NUMBERED, numberedFile, sequence } from '../../support/numbered-files.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { everything, ROWS, spilling, table } from './plans.js';

const folder = temporaryFolder();
const id = col('id');
const integers = (values: Iterable<number>) => vectorFromArray(Int32Array.from(values));
const numbers = (values: Iterable<number>): Pipeline => from(new Table({ id: integers(values) }));

describe.each([1, 3])('on %d threads', (threads) => {
  test('partitions that are too large are divided again', async () => {
    const joined = numbers(sequence(6000)).join(numbers(sequence(6000, 1000)), { on: 'id' });
    const options = spilling({ threads }, 6 * KIB * threads);
    const { rows, total } = await withStats(joined.agg({ rows: count(), sum: id.sum() }), options);
    expect(rows).toEqual([{ rows: 5000, sum: 2500 * 6999 }]);
    expect(total('join partitions', 'extraPasses')).toBeGreaterThan(0);
    expect(total('join partitions', 'spilledBytes')).toBeGreaterThan(0);
  });

  test.each([
    ['inner', 200],
    ['left', 600],
    ['right', 600],
    ['full', 1000],
    ['semi', 200],
    ['anti', 400],
  ] as const)('a %s join of one giant key goes block by block', async (type, rows) => {
    const [left, right] = [1, 3].map((step) => numbers(sequence(600).map((n) => n * step)).derive({ key: id.mul(0) }));
    const joined = left!.join(right!, { on: 'key', type, where: (l, r) => l.id.sub(r.id).eq(0) });
    const result = await withStats(joined, spilling({ threads }, 8 * KIB));
    expect(result.rows).toHaveLength(rows);
    // Dividing in vain is one pass, so the others are blocks.
    expect(result.total('join partitions', 'extraPasses')).toBeGreaterThan(2);
  });

  test.each([false, true])('isIn keeps the order of rows when its list spills (negated: %s)', async (negated) => {
    const test = id.isIn(numbers(sequence(ROWS).map((n) => 3 * n)));
    const { rows, total } = await withStats(from(table).filter(negated ? test.not() : test), spilling({ threads }));
    expect(rows.map((row) => row.id)).toEqual(sequence(ROWS).filter((n) => (n % 3 === 0) !== negated));
    expect(total('join', 'spilledBytes')).toBeGreaterThan(0);
  });

  test('a large state without keys needs no spill file', async () => {
    const long = from(
      new Table({
        text: vectorFromArray(
          ['a', 'b'].map((letter) => letter.repeat(200 * KIB)),
          new Utf8(),
        ),
      }),
    );
    const path = join(folder, `long-${threads}.parquet`);
    await long.writeParquet(path);
    const [row] = await scanParquet(path)
      .agg({ most: col('text').max() })
      .toArray(spilling({ threads, memory: '8MiB' }));
    expect(row!.most).toBe('b'.repeat(200 * KIB));
  });
});

test('values of every type ride through all the steps that spill', async () => {
  for (let seed = 0; seed < 12; seed++) {
    const sample = new Sampler(seed).column(24, seed % 4);
    const rows = from(batchOf({ id: { data: integers(sample.cells.keys()).data[0]! }, value: sample })).derive({
      all: 1,
    });
    const joined = rows
      .join(rows.filter(id.lt(20)), { on: 'id', type: 'full' })
      .distinct('id')
      .sort(desc('id'));
    const expected = sample.cells.map(({ value }, id) => ({ id, value, value_right: id < 20 ? value : null }));
    const options = tuned({ threads: 1 }, { batchRows: 16, allowance: seed % 3 > 0 ? 1024 : Infinity });
    expect(await joined.select('id', 'value', 'value_right').toArray(options), `seed ${seed}`).toEqual(
      expected.reverse(),
    );
  }
});

describe('values that are repeated stay within the budget', () => {
  const long = 'x'.repeat(64 * KIB);
  const options = { memory: '8MiB', threads: 1 };

  test('when a list with one long item matches many rows', async () => {
    const lists = sequence(5000).map((row) => [row === 0 ? long : '']);
    const left = from(
      new Table({
        id: integers(sequence(5000)),
        list: vectorFromArray(lists, new List(new Field('item', new Utf8()))),
      }),
    );
    const joined = left.join(numbers(Array(2000).fill(0)), { on: 'id' });
    expect(await joined.agg({ rows: col('list').count() }).toArray(options)).toEqual([{ rows: 2000 }]);
  });

  test('when they are the keys of the next join', async () => {
    const one = () =>
      from(new Table({ id: integers([0]), text: vectorFromArray([long], new Dictionary(new Utf8(), new Int32())) }));
    const joined = numbers(Array(2000).fill(0)).join(one(), { on: 'id' }).join(one(), { on: 'text', type: 'left' });
    expect(await joined.agg({ rows: col('id_right').count() }).toArray(options)).toEqual([{ rows: 2000 }]);
  });
});

describe('scans skip', () => {
  const paths = sequence(4).map((file) => join(folder, `${file}.parquet`));
  for (const [file, path] of paths.entries())
    writeFileSync(path, numberedFile({ first: 8000 * file, groups: 4, groupRows: 2000 }));
  const scan = (files = paths) => scanParquet(files, { schema: NUMBERED });
  const optimised = Object.entries(SETTINGS).filter(([name]) => /default|workers/.test(name));

  test.each(optimised)('what the keys of a join rule out, with %s', async (_, settings) => {
    for (const keys of [[8001, 15_000], sequence(2100, 8000)]) {
      for (const pipeline of [scan().join(numbers(keys), { on: 'id' }), scan().filter(id.isIn(numbers(keys)))]) {
        const { rows, stats } = await withStats(pipeline, settings);
        expect(rows).toHaveLength(keys.length);
        expect(stats).toMatchObject({ filesRead: 1, filesSkipped: 3, rowGroupsRead: 2 });
      }
    }
  });

  test.each([
    ['left', 32_000],
    ['full', 32_000],
    ['anti', 31_999],
  ] as const)('nothing that a %s join keeps', async (type, rows) => {
    expect(
      await scan()
        .join(numbers([5]), { on: 'id', type })
        .count(),
    ).toBe(rows);
  });

  test.each(optimised)('what the bound of a top-N rules out, with %s', async (_, settings) => {
    const renamed = scan(paths.slice(2)).select({ key: id });
    for (const input of [scan().rename({ id: 'key' }), scan(paths.slice(0, 2)).rename({ id: 'key' }).union(renamed)]) {
      const { rows, stats } = await withStats(input.sort('key').limit(3), settings);
      expect(rows.map(({ key }) => key)).toEqual([0, 1, 2]);
      expect(stats.filesSkipped).toBeGreaterThanOrEqual(2);
      expect(stats.rowGroupsRead).toBeLessThanOrEqual(4);
    }
  });
});

describe('a budget below what a plan needs', () => {
  const text = (size: number) =>
    new Table({
      text: vectorFromArray(
        [...'cadb'].map((letter) => letter.repeat(size)),
        new Utf8(),
      ),
    });

  test.each([
    ['one group’s list', () => numbers(sequence(500_000)).agg({ all: id.list() })],
    ['rows that are too wide to sort', () => from(text(MIB)).sort('text')],
    ['keys that are too wide to join', () => from(text(MIB)).join(from(text(MIB)), { on: 'text' })],
  ])('names the holders and a size that would do, for %s', async (_, make) => {
    const memory = new MemoryBudget('2MiB');
    const error = await make()
      .toTable({ memory })
      .catch((reason) => reason);
    expect(error).toMatchObject({
      code: 'OUT_OF_MEMORY',
      message: expect.stringMatching(/budget is 2 MiB.*held by [a-z ]+ \(/),
    });
    expect(memory.used).toBe(0);
    const [, enough] = /([\d.]+ MiB) should do/.exec(error.message)!;
    expect((await make().toTable({ memory: enough })).numRows).toBeGreaterThan(0);
  });
});

test('runs that spill stay within a budget that they share', async () => {
  const memory = new MemoryBudget('4MiB');
  const runs = await Promise.all(sequence(4).map(() => withStats(everything(ROWS), { memory })));
  expect(runs.map(({ rows, stats }) => [rows.length, stats.spilledBytes > 0])).toEqual(
    Array(4).fill([1.5 * ROWS, true]),
  );
  expect(memory.peak).toBeLessThanOrEqual(memory.limit);
});
