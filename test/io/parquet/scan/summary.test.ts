import { expect, it } from 'vitest';
import { col, scanParquet } from '../../../../src/index.js';
import { int32s, leaf, OPTIONAL, oneColumn, TYPE } from '../../../support/parquet-builder.js';
import { withStats } from '../../../support/stats.js';

const ORDERED = { 7: [{ 1: {} }] };
const page = { body: int32s(4, 7), definitions: [1, 0, 1] };

it.each([
  ['exact', { 3: 1n, 5: int32s(7), 6: int32s(4) }, ORDERED, 0],
  ['without a count of nulls', { 5: int32s(7), 6: int32s(4) }, ORDERED, 1],
  ['with more nulls than rows', { 3: 9n, 5: int32s(7), 6: int32s(4) }, ORDERED, 1],
  ['with bounds though all is null', { 3: 3n, 5: int32s(7), 6: int32s(4) }, ORDERED, 1],
  ['with a bound that is not exact', { 3: 1n, 5: int32s(9), 6: int32s(4), 7: false }, ORDERED, 1],
  ['with bounds the wrong way round', { 3: 1n, 5: int32s(4), 6: int32s(7) }, ORDERED, 1],
  ['with bounds in no known order', { 3: 1n, 5: int32s(9), 6: int32s(0) }, { 7: undefined }, 1],
])('gives the true count and bounds from statistics that are %s', async (_, statistics, footer, rowGroupsRead) => {
  const file = oneColumn(leaf('x', TYPE.INT32, OPTIONAL), 3, [page], { statistics }, footer);
  const x = col('x');
  const { rows, stats } = await withStats(scanParquet(file).agg({ n: x.count(), least: x.min(), most: x.max() }), {});
  expect(rows).toEqual([{ n: 2, least: 4, most: 7 }]);
  expect(stats.rowGroupsRead).toBe(rowGroupsRead);
});
