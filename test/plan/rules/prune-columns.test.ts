import { expect, it } from 'vitest';
import { col, count } from '../../../src/pipeline/expression/functions.js';
import type { LogicalStep } from '../../../src/plan/logical/plan.js';
import { bindSteps, outline, steps } from '../plans.js';
import { optimize } from '../tables.js';

const [price, qty] = [col('price'), col('qty')];
const countRows = steps.aggregate([], { n: count() });
const optimized = async (...chain: LogicalStep[]) => outline(optimize(await bindSteps(chain)));

it('reads no column for a count, not even those of pushed filters', async () => {
  expect(await optimized(steps.derive({ total: price.mul(qty) }), steps.filter(qty.gt(0)), countRows)).toEqual([
    'Aggregate',
    'count(*) AS n',
    'Scan "sales"',
    'columns: (none)',
    'filter: qty > 0',
  ]);
});

it('drops unused aggregates, but no key', async () => {
  const grouping = steps.aggregate(['region', 'day'], { top: price.max(), units: qty.sum() });
  expect(await optimized(grouping, steps.select(['units']))).toEqual([
    'Project units',
    'Aggregate by region, day',
    'sum(qty) AS units',
    'Scan "sales"',
    'columns: day, region, qty',
  ]);
});

it('keeps the one row of an aggregate whose columns are all unused', async () => {
  const lines = await optimized(steps.aggregate([], { top: price.max() }), countRows);
  expect(lines.slice(-4)).toEqual(['Aggregate', 'count(*) AS count', 'Scan "sales"', 'columns: (none)']);
});

it("does not carry a filter's columns through a sort", async () => {
  const chain = [steps.limit(9, undefined), steps.filter(qty.gt(0)), steps.sort(['day']), steps.select(['price'])];
  expect(await optimized(...chain)).toEqual([
    'Project price',
    'Sort day',
    'Project day, price',
    'Filter qty > 0',
    'Limit 9',
    'Scan "sales"',
    'columns: day, price, qty',
    'limit: 9',
  ]);
});

it("leaves the result's schema as it was", async () => {
  const plan = await bindSteps([steps.select(['qty', 'day']), steps.filter(qty.gt(0)), steps.sort(['day'])]);
  expect(optimize(plan).schema).toEqual(plan.schema);
});
