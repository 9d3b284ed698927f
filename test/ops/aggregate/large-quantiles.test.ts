import * as arrow from 'apache-arrow';
import { expect, it } from 'vitest';
import { col, from } from '../../../src/index.js';

const ROWS = 102_401;
const scattered = (row: number): number => Math.imul(row, 0x9e3779b1);

it.each([
  ['are scattered', scattered],
  ['ascend', (row) => row],
  ['are all alike', () => 7],
  ['are of two kinds', (row) => row % 2],
  ['are of twenty kinds', (row) => (scattered(row) >>> 8) % 20],
  ['are least wherever a sample looks', (row) => (row % 26 === 0 ? -row : row)],
])('finds a quantile of one large group whose values %s', async (_, valueAt) => {
  const values = Float64Array.from({ length: ROWS }, (_, row) => valueAt(row));
  const sorted = values.toSorted();
  const rows = from(arrow.tableFromArrays({ x: values }));
  for (const fraction of [0, 1 / 1024, 0.5, 0.5 + 1 / 8192, 1]) {
    const place = fraction * (ROWS - 1);
    const expected = (sorted[Math.floor(place)] + sorted[Math.ceil(place)]) / 2;
    const found = await rows.agg({ x: col('x').quantile(fraction) }).toArray({ memory: '16MiB', threads: 1 });
    expect(found[0].x + 0).toBe(expected + 0);
  }
});
