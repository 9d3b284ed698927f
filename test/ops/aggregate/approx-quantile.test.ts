import * as arrow from 'apache-arrow';
import { expect, test } from 'vitest';
import { col, desc, from, type Pipeline } from '../../../src/index.js';
import { tuned } from '../../support/settings.js';
import { measured } from '../runs.js';

const ROWS = 40_000;
const FRACTIONS = [0, 0.01, 0.5, 0.9, 0.999, 1];
const uniform = (row: number): number => ((Math.imul(row + 1, 0x9e3779b1) >>> 0) + 0.5) / 2 ** 32;
const x = col('x');

function tableOf(valueAt: (row: number) => number, rows = ROWS): Pipeline {
  const id = Int32Array.from({ length: rows }, (_, row) => row);
  return from(arrow.tableFromArrays({ id, x: Float64Array.from(id, valueAt) }));
}

const quantiles = (name: 'quantile' | 'approxQuantile') =>
  Object.fromEntries(FRACTIONS.map((fraction) => [`at ${fraction}`, x[name](fraction)]));

/** Expects each estimate to be within what `bound` gives for the true quantile, and the extremes to be exact. */
async function expectWithin(rows: Pipeline, bound: (exact: number) => number): Promise<void> {
  const [exact, estimates] = await Promise.all(
    (['quantile', 'approxQuantile'] as const).map(async (name) =>
      Object.values((await rows.agg(quantiles(name)).toArray())[0]).map(Number),
    ),
  );
  for (const [index, value] of exact.entries())
    expect(Math.abs(estimates[index] - value), `at ${FRACTIONS[index]}`).toBeLessThanOrEqual(bound(value));
  expect([estimates[0], estimates.at(-1)]).toEqual([exact[0], exact.at(-1)]);
}

test.each([
  ['span twenty powers of two', (row) => 2 ** (20 * uniform(row)), (exact) => (exact * 20) / 2048],
  ['have both signs', (row) => (row % 2 ? -1 : 1) * 8 ** uniform(row), (exact) => (Math.abs(exact) * 6) / 2048],
  ['have a large offset', (row) => 1e12 + 1000 * uniform(row) ** 4, () => 1],
  ['have a large offset and outliers', (row) => (row === 7 ? -1e300 : 1e12 + 1000 * uniform(row)), () => 1],
  ['are of 4,096 kinds', (row) => Math.exp((row % 4096) / 10), () => 0],
  ['are all alike', () => 7, () => 0],
])('keeps its bound for floats that %s', (_, valueAt, bound) => expectWithin(tableOf(valueAt), bound));

test('keeps its bound for timestamps and decimals', async () => {
  const hour = 3_600_000;
  const rows = tableOf((row) => Math.floor(hour * uniform(row) ** 2));
  const start = col('start').cast('timestamp(ms)');
  const moments = rows
    .derive({ start: new Date('2026-01-01') })
    .select({ x: start.plus({ milliseconds: x.cast('int64') }) });
  await expectWithin(moments, () => hour / 2000);
  await expectWithin(rows.select({ x: x.sub(hour / 2).cast('decimal(18,2)') }), () => hour / 2000);
});

test('is exact up to 12,288 values, and puts infinities and NaN where quantile does', async () => {
  await expectWithin(tableOf(uniform, 12_288), () => 0);
  const rows = tableOf((row) => [-Infinity, Infinity, Number.NaN][row % 10] ?? uniform(row));
  const [ends] = await rows
    .agg({ a: x.approxQuantile(0.05), b: x.approxQuantile(0.85), c: x.approxQuantile(0.95) })
    .toArray();
  expect(ends).toEqual({ a: -Infinity, b: Infinity, c: Number.NaN });
});

test('gives the same in any order of the rows, on any threads, and when it spills', async () => {
  // Two large groups lie among many small ones, and one that has only nulls.
  const id = col('id');
  const rows = tableOf((row) => Math.tan(3 * uniform(row)) * (1 + row), 40_000).derive({
    key: id
      .mod(5)
      .lt(4)
      .cast('int32')
      .mul(-1)
      .mul(id.mod(2).add(1))
      .add(id.mod(5).eq(4).cast('int32').mul(id.mod(200))),
  });
  const wanted = col('key').neq(9);
  const named = Object.entries(quantiles('approxQuantile')).map(([name, each]) => [name, each.where(wanted)]);
  const grouped = (input: Pipeline) => input.groupBy('key').agg(Object.fromEntries(named)).sort('key');
  const expected = await grouped(rows).toArray({ threads: 1 });
  expect(expected.filter((row) => row['at 0.5'] === null).map(({ key }) => key)).toEqual([9]);
  expect(
    await grouped(rows.sort(desc('x'))).toArray(tuned({ threads: 1, memory: '4MiB' }, { batchRows: 2500 })),
  ).toEqual(expected);
  const spilling = tuned(
    { threads: 2 },
    { batchRows: 10_000, allowance: 100_000, forceWorkers: true, throughJson: true },
  );
  const { rows: spilled, stats } = await measured(grouped(rows), spilling);
  expect(spilled).toEqual(expected);
  expect(stats.spilledBytes).toBeGreaterThan(0);
});

test('needs no disk for one group that is larger than the budget', async () => {
  const { rows, stats } = await measured(tableOf(uniform, 600_000).agg(quantiles('approxQuantile')), {
    threads: 1,
    memory: '4MiB',
  });
  expect(rows[0]['at 0.9']).toBeCloseTo(0.9, 4);
  expect(stats.spilledBytes).toBe(0);
});
