import { expect, it } from 'vitest';
import { col, rowNumber } from '../../../src/index.js';
import { maySpill } from '../../../src/plan/binder/step-definitions.js';
import { table } from '../tables.js';

const rows = table('rows', { x: 'int32' });
const x = col('x');

it.each([
  ['a filter', false, rows.filter(x.gt(0))],
  ['a sample', false, rows.sample(0.5)],
  ['a union', false, rows.union(rows)],
  ['a sum and an average of all rows', false, rows.agg({ sum: x.sum(), average: x.avg() })],
  ['a median of all rows', true, rows.agg({ median: x.median() })],
  ['a grouping', true, rows.groupBy('x').agg({})],
  ['a sort', true, rows.sort('x')],
  ['a distinct', true, rows.distinct()],
  ['a join', true, rows.join(rows, { on: 'x' })],
  ['a window', true, rows.derive({ n: rowNumber().over({ orderBy: 'x' }) })],
  ['an isIn of a pipeline', true, rows.filter(x.isIn(rows))],
])('whether %s may spill is %s', (_, expected, { plan }) => {
  expect(maySpill(plan)).toBe(expected);
});
