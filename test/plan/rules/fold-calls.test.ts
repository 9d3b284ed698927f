import { expect, it } from 'vitest';
import { col, lit } from '../../../src/index.js';
import { foldCalls } from '../../../src/plan/rules/fold-calls.js';
import { boundPlan, linesOf, table } from '../tables.js';

const stream = () => table('stream', { x: 'float64' });
const aboveRoot = col('x').gt(lit(9).sqrt());
const fold = async (pipeline) => foldCalls(await boundPlan(pipeline), () => '3');

it('folds calls inside shared steps, however they nest', async () => {
  const inner = stream().filter(aboveRoot);
  const outer = inner.union(inner).filter(aboveRoot);
  const plan = await fold(outer.union(outer));
  expect(linesOf(plan, /^Shared \d$/)).toHaveLength(2);
  expect(linesOf(plan, /^Filter/)).toEqual(['Filter x > 3', 'Filter x > 3']);
});

it('folds calls in a plan so deep that it is cut into several trees', async () => {
  const deep = Array.from({ length: 300 }).reduce((before) => before.filter(aboveRoot), stream());
  expect(linesOf(await fold(deep), /^Filter/)).toEqual(Array(300).fill('Filter x > 3'));
});
