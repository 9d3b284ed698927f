import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tableFromArrays, tableFromJSON } from 'apache-arrow';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { and, coalesce, col, count, desc, from, or, type Pipeline, scanParquet } from '../../../src/index.js';
import { startServer } from '../../io/store/s3/s3-fixtures.js';
import { generated, linesOf } from '../../ops/tables.js';
import { failure } from '../../plan/plans.js';
import { bytesOf } from '../../support/output.js';
import { SETTINGS, tuned } from '../../support/settings.js';

const column = (name: string, values) => from(tableFromArrays({ [name]: values }));
const valuesOf = async (pipeline: Pipeline) => (await pipeline.toArray()).flatMap(Object.values);

it('compares keys of different numeric types exactly', async () => {
  const large = column('k', BigInt64Array.of(2n ** 53n, 2n ** 53n + 1n, 2n ** 63n - 1n, 1n, -1n));
  const floats = column('k', Float64Array.of(2 ** 53, 2 ** 63, 0.5, 1.4, Number.NaN, -1));
  expect(await valuesOf(large.join(floats, { on: 'k' }).sort('k'))).toEqual([-1n, 2n ** 53n]);
  expect(await valuesOf(floats.select({ found: col('k').isIn(large) }))).toEqual([
    true,
    false,
    false,
    false,
    false,
    true,
  ]);
  const singles = column('k', Float32Array.of(2 ** 24));
  expect(await valuesOf(column('k', Int32Array.of(2 ** 24, 2 ** 24 + 1)).join(singles, { on: 'k' }))).toEqual([
    2 ** 24,
  ]);
  expect(await valuesOf(large.join(column('k', BigUint64Array.of(2n ** 64n - 1n, 1n)), { on: 'k' }))).toEqual([1n]);
});

it("gives isIn SQL's nulls", async () => {
  const numbers = column('k', [1, 2, null]);
  const within = (list: Pipeline) => valuesOf(numbers.select({ found: col('k').isIn(list) }));
  expect(await within(column('v', [1]))).toEqual([true, false, null]);
  expect(await within(column('v', [1, null]))).toEqual([true, null, null]);
  expect(await within(column('v', [1]).limit(0))).toEqual([false, false, false]);
  expect(await within(column('v', [null]))).toEqual([null, null, null]);
});

it('counts the pairs of a cross join, which needs no column', async () => {
  expect(
    await column('a', [1, 2, 3])
      .join(column('b', [1, 2]), { type: 'cross' })
      .count(),
  ).toBe(6);
});

it('reads a stream once for all its uses, and no further than they need', async () => {
  function* endless() {
    for (let k = 0; ; k++) yield* tableFromArrays({ k: Int32Array.of(k) }).batches;
  }
  const stream = from(endless());
  expect(await valuesOf(stream.limit(2).union(stream.limit(3)))).toEqual([0, 1, 0, 1, 2]);
});

it('fails if a file is replaced between two uses of its scan', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-joins-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const path = join(folder, 'numbers.parquet');
  await column('k', [1]).writeParquet(path);
  async function* replacing() {
    await column('k', [2]).writeParquet(path);
    yield* column('k', [3]);
  }
  const file = scanParquet(path);
  await expect(file.union(from(replacing()), file).count()).rejects.toThrow(failure('two uses', 'OBJECT_CHANGED'));
});

it('takes two uses of a scan on S3 that list different partitions for unchanged', async () => {
  const server = await startServer({ pageSize: 3 });
  const bytes = await bytesOf(column('n', [1]), 'writeParquet');
  for (let file = 0; file < 100; file++) server.put('b', `k=${file % 10}/${file}.parquet`, bytes);
  const table = scanParquet('s3://b/', { s3: server.clientConfig });
  const both = table.filter(col('k').eq(1)).union(table.filter(col('k').eq(8)));
  expect(await both.count()).toBe(20);
  expect(server.log.filter((line) => line.startsWith('LIST')).length).toBeLessThan(50);
});

it('keeps the order of rows through isIn', async () => {
  const sorted = (await generated('sorted', 30_000, 'id % 7 as k')).sort(desc('id')).limit(20_000);
  const kept = sorted.filter(col('k').isIn((await generated('list', 50_000, 'id * 3 as k')).select('k')));
  const expected = await valuesOf(sorted.filter(col('k').isIn([0, 3, 6])));
  expect(await kept.toArray(SETTINGS['workers only']).then((rows) => rows.flatMap(Object.values))).toEqual(expected);
});

it('unites structs of which each input reads other fields', async () => {
  const users = await generated('users', 3, "{'age': id, 'name': 'n' || id, 'city': 'c' || id} as person");
  const all = users.filter(col('person').field('age').gt(1)).union(users.limit(1));
  expect(await valuesOf(all.select({ city: col('person').field('city') }))).toEqual(['c2', 'c0']);
  expect(await all.filter(col('person').isNotNull()).count()).toBe(2);
  expect(await valuesOf(all.agg({ n: col('person').count() }))).toEqual([2]);
});

it('builds the side that the footers show to be smaller after its filter', async () => {
  const wide = await generated('wide', 50_000, 'id % 1000 as k');
  const narrow = await generated('narrow', 5_000, 'id as k');
  expect(await wide.join(narrow, { on: 'k' }).explain()).toContain('build: right');
  expect(await wide.filter(col('id').lt(500)).join(narrow, { on: 'k' }).explain()).toContain('build: left');
  expect(await wide.filter(col('k').eq(7)).join(narrow, { on: 'id' }).explain()).toContain('build: left');
});

/** A pipeline of the columns `k` and `v`, made by the steps that `pick` chooses. Earlier ones may be used again. */
function randomPipeline(pick: (count: number) => number, made: Pipeline[]): Pipeline {
  const oneOf = <Item>(...items: Item[]): Item => items[pick(items.length)]!;
  const any = () => made[made.length - 1 - pick(Math.min(made.length, 5))]!;
  const test = (names: string[], depth = 2) => {
    const [subject, other] = [col(oneOf(...names)), col(oneOf(...names))];
    const inner = () => test(names, depth - 1);
    const simple = [
      () => subject.lt(pick(6)),
      () => subject.eq(pick(4)),
      () => subject.isNull(),
      () => subject.eq(other),
      () => subject.gte(other),
      () => coalesce(subject, 1).gt(0),
      () => subject.isIn(any().select('v')),
    ];
    const compound = [() => and(inner(), inner()), () => or(inner(), inner()), () => inner().not()];
    return oneOf(...simple, ...(depth > 0 ? [...compound, ...compound] : []))();
  };
  const joinTwo = () => {
    const type = oneOf('inner', 'inner', 'inner', 'left', 'right', 'full', 'semi', 'anti');
    const all = ['k', 'v', 'j', 'w'];
    const on = oneOf<object>({ k: 'j' }, { k: 'j' }, { v: 'j' }, { k: 'w', v: 'j' }, { k: 'j', v: 'j' }, {});
    const where = Object.keys(on).length === 0 || pick(3) === 0 ? test(all) : undefined;
    const joined = any().join(any().rename({ k: 'j', v: 'w' }), { type, on: on as never, where });
    const names = type === 'semi' || type === 'anti' ? ['k', 'v'] : all;
    return (pick(3) === 0 ? joined.filter(test(names)) : joined).select({
      k: col(oneOf(...names)),
      v: col(oneOf(...names)),
    });
  };
  const steps = [
    () => any().filter(test(['k', 'v'])),
    () => any().union(any()),
    () =>
      any()
        .groupBy('k')
        .agg({ v: count().where(test(['v'])) }),
    () => any().sort('k', 'v').limit(6),
  ];
  for (let left = 2 + pick(4); left > 0; left--) made.push(oneOf(...Array(5).fill(joinTwo), ...steps)());
  return made.at(-1)!;
}

it('gives the same rows with and without the rules', async () => {
  const tables = [
    (await generated('p', 7, 'nullif(id % 5, 4) as k, nullif(id % 4, 1) as v')).drop('id'),
    (await generated('q', 5, 'id::bigint as k, nullif(id % 3, 2) as v')).drop('id'),
    (await generated('r', 4, '(id // 2)::smallint as k, 3 - id as v')).drop('id'),
    from(
      tableFromJSON([
        { k: 1, v: 2 },
        { k: 2, v: 2 },
        { k: 3, v: 0 },
      ]),
    ).select({ k: col('k').cast('int32'), v: col('v').cast('int32') }),
  ];
  const agrees = fc.asyncProperty(fc.infiniteStream(fc.noBias(fc.nat())), async (numbers) => {
    const pipeline = randomPipeline((count) => numbers.next().value % count, [...tables]);
    const run = async (optimize: boolean) =>
      linesOf(await pipeline.toArray(tuned({ threads: 1 }, { optimize }))).sort();
    expect(await run(true), await pipeline.explain()).toEqual(await run(false));
  });
  await fc.assert(agrees, { seed: 4, numRuns: 60 });
});
