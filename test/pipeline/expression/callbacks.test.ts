import { describe, expect, it, vi } from 'vitest';
import { col, count, when } from '../../../src/pipeline/expression/functions.js';
import { asc, desc } from '../../../src/pipeline/expression/ordering.js';
import type { Columns } from '../../../src/pipeline/steps/row-types.js';
import { failure, steps } from '../../plan/plans.js';

type C = Columns<{ qty: number; region: string; constructor: number; then: number; __proto__: number }>;

it('runs a callback once, and builds what col() builds', () => {
  const callback = vi.fn((c: C) => c.qty.gt(1));
  expect(steps.filter(callback)).toEqual(steps.filter(col('qty').gt(1)));
  expect(callback).toHaveBeenCalledOnce();
});

it('takes a callback wherever an expression goes', () => {
  const direct = steps.derive({ n: col('qty') });
  expect(steps.derive({ n: (c: C) => c.qty })).toEqual(direct);
  expect(steps.derive((c: C) => ({ n: c.qty }))).toEqual(direct);
  const sorted = steps.sort([desc('qty'), asc('region')]);
  expect(steps.sort([(c: C) => [desc(c.qty), 'region']])).toEqual(sorted);
  expect(steps.sort([desc((c: C) => c.qty), (c: C) => c.region])).toEqual(sorted);
});

it.each(['__proto__', 'constructor', 'then'] as const)('has a column named %s', (name) => {
  expect(steps.select([(c: C) => ({ [name]: c[name] })])).toEqual(steps.select([name]));
});

it("lets a callback's own error through", () => {
  const error = new Error('mine');
  expect(() =>
    steps.filter(() => {
      throw error;
    }),
  ).toThrow(error);
});

describe("JavaScript's operators", () => {
  it('cannot turn an expression into a primitive', () => {
    const qty = col('qty') as unknown as number;
    for (const misuse of [() => qty > 5, () => qty * 2, () => `${qty}`]) {
      expect(misuse).toThrow(failure("JavaScript's operators do not work"));
    }
  });

  it.each([
    () => steps.filter((c: C) => c.qty.gt(1) && c.qty.lt(9)),
    () => steps.filter((c: C) => c.qty.gt(1).or(c.region.isNull() && c.qty.lt(9))),
    () => steps.derive((c: C) => ({ size: c.qty.gt(1) ? 'large' : 'small' })),
    () => steps.derive((c: C) => ({ missing: !c.region.isNotNull() })),
    () => steps.aggregate([], (c: C) => ({ n: count().where(c.qty.gt(1) && c.qty.lt(9)) })),
    () => steps.sort([desc((c: C) => (c.qty.gt(1) ? c.qty : c.region))]),
  ])('cannot drop a condition (%#)', (misuse) => {
    expect(misuse).toThrow(failure('built a condition and left it out'));
  });

  it('leave alone conditions that are shared, nested or built outside', () => {
    const unused = col('qty').gt(0);
    const step = steps.aggregate([], (c: C) => {
      const large = c.qty.gt(9);
      return { n: count().where(large), m: (inner: C) => when(large.and(inner.qty.lt(99)), 1).sum() };
    });
    expect(step).toHaveProperty('columns.length', 2);
    expect(steps.filter(() => unused)).toEqual(steps.filter(unused));
  });

  it('are looked for in a chain of 100,000', () => {
    const chain = (c: C) => Array.from({ length: 100_000 }, (_, value) => c.qty.eq(value)).reduce((a, b) => a.or(b));
    expect(steps.filter(chain).op).toBe('filter');
  });
});

it('points code that was written for rows to the steps that take it', () => {
  expect(() => steps.filter((row: { qty: unknown }) => row.qty === 1)).toThrow(failure('use filterRows()'));
  expect(() => steps.filter(async (c: C) => c.qty.gt(1))).toThrow(failure('got a promise'));
  expect(() => steps.derive({ n: () => 1 })).toThrow(failure('use mapRows()'));
  expect(() => steps.derive(() => undefined)).toThrow(failure('use mapRows()'));
  expect(() => steps.select([(c: C) => ({ ...c })])).toThrow(failure('use derive()'));
});
