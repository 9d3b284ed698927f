import { expect, it } from 'vitest';
import { col, count, rowNumber } from '../../../src/index.js';
import { inputsOf, mapInputs, stepsBeneath } from '../../../src/plan/bound/inputs.js';
import { carriedBy, definitionOf, describe, expressionsOf } from '../../../src/plan/nodes/definitions.js';
import { postOrder } from '../../../src/plan/post-order.js';
import { boundPlan, table } from '../tables.js';

const [key, tags] = [col('key'), col('tags')];
const left = table('left', { key: 'int32', tags: 'list<string>' }).filter(key.gt(0));
const right = table('right', { key: 'int32', rate: 'int32' }, { rows: 10 });
const steps = postOrder(
  [
    await boundPlan(
      left
        .union(left)
        .sample(0.5)
        .explode('tags', { position: 'at' })
        .join(right, { on: 'key', where: (own, other) => own.at.lt(other.rate) })
        .joinAsOf(right, { on: 'key' })
        .derive({ n: rowNumber().over({ partitionBy: 'tags', orderBy: 'key' }) })
        .rollup('key')
        .agg({ rows: count(), tag: tags.minBy(col('n')) })
        .limit(5),
    ),
  ],
  stepsBeneath,
);

/** The outermost expressions anywhere in a value, found without the definitions. */
function expressionsIn(value) {
  if (typeof value !== 'object' || value === null || 'schema' in value) return [];
  return 'op' in value ? [value] : Object.values(value).flatMap(expressionsIn);
}

it('is tried on every kind of step', () => {
  expect([...new Set(steps.map(({ op }) => op))].sort().join()).toBe(
    'aggregate,expand,explode,filter,if empty,join,limit,ordered join,project,sample,scan,shared,sort,union,window',
  );
});

it('finds and replaces every expression that a step holds', () => {
  const marker = { op: 'ordinal' };
  for (const step of steps) {
    const held = expressionsIn(Object.values(step));
    expect(new Set(expressionsOf(step)), step.op).toEqual(new Set(held));
    const replaced = definitionOf(step).mapExpressions(step, () => marker);
    expect(expressionsIn(Object.values(replaced)), step.op).toEqual(held.map(() => marker));
  }
});

it('calls only those columns carried that the input has', () => {
  for (const step of steps.filter((one) => inputsOf(one).length === 1))
    expect(step.input.schema, step.op).toEqual(expect.arrayContaining(carriedBy(step)));
});

it('describes a step from no more of its inputs than their schemas', () => {
  for (const step of steps) expect(describe(mapInputs(step, ({ schema }) => ({ schema })))).toEqual(describe(step));
});
