import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { col, lit } from '../../../src/pipeline/expression/functions.js';
import type { BoundExpression, Comparison } from '../../../src/plan/bound/plan.js';
import { bound, failure, textOf } from '../plans.js';

describe('a literal beside a column', () => {
  it.each([
    [col('int32').lt(2.5), 'int32 <= 2'],
    [col('int32').gte(-2.5), 'int32 >= -2'],
    [lit(2.5).lt(col('int32')), 'int32 >= 3'],
    [col('int32').between(0.5, 9n), 'int32 >= 1 AND int32 <= 9'],
    [col('int8').eq(1000), 'int8 < -128'],
    [col('int8').neq(1000), 'int8 >= -128'],
    [col('int8').lt(Number.NaN), 'int8 <= 127'],
    [col('uint64').gt(-1), 'uint64 >= 0'],
    [col('money').gt(0.055), 'money >= 0.06'],
    [col('money').eq('0.050'), 'money = 0.05'],
    [col('float32').lt(0.1), 'float32 <= 0.09999999403953552'],
    [col('float32').gt(1e300), 'float32 >= Infinity'],
    [col('float64').gte(2n ** 53n + 1n), 'float64 >= 9007199254740994'],
    [col('date').lt('2026-01-01T12:00'), "date <= DATE '2026-01-01'"],
    [col('date').gte(new Date(-1)), "date >= DATE '1970-01-01'"],
    [col('date').eq('2026-01-01T02:00+02:00'), "date = DATE '2026-01-01'"],
    [col('millis').gt('2026-01-01T00:00:00.000000001'), "millis >= TIMESTAMP '2026-01-01T00:00:00.001Z'"],
    [col('time').lt('12:00'), "time < TIME '12:00:00'"],
    [col('int32').eq(null), 'NULL'],
    [col('nothing').eq(1), 'NULL'],
  ])('leaves the column uncast (%#)', (expression, text) => {
    expect(textOf(expression)).toBe(text);
  });

  const HOLDS: Record<Comparison, (left: number, right: number) => boolean> = {
    eq: (left, right) => left === right,
    neq: (left, right) => left !== right,
    lt: (left, right) => left < right,
    lte: (left, right) => left <= right,
    gt: (left, right) => left > right,
    gte: (left, right) => left >= right,
  };
  const comparison = fc.constantFrom(...(Object.keys(HOLDS) as Comparison[]));

  /** Evaluates `column <op> literal` for a stored value, after checking that it has that form. */
  function evaluate(expression: BoundExpression, stored: number): boolean {
    expect(expression).toMatchObject({ op: 'compare', nullable: true, args: [{ op: 'column' }, { op: 'literal' }] });
    const { how, args } = expression as Extract<BoundExpression, { op: 'compare' }>;
    return HOLDS[how](stored, Number((args[1] as { value: unknown }).value));
  }

  it('gives the mathematical answer for integers', () => {
    const value = fc.integer({ min: -128, max: 127 });
    const offset = fc.constantFrom(0, 1e-9, -1e-9, 0.5, -1, 300, -300, Infinity, -Infinity);
    const exact = fc.property(comparison, value, offset, (how, stored, distance) => {
      const literal = stored + distance;
      expect(evaluate(bound(col('int8')[how](literal)), stored)).toBe(HOLDS[how](stored, literal));
    });
    fc.assert(exact, { seed: 2, numRuns: 1000 });
  });

  it('gives the mathematical answer for float32', () => {
    const factor = fc.constantFrom(1, 1 + 2 ** -52, 1 - 2 ** -53, 1 + 2 ** -24, 1 - 2 ** -25, 0.3, 3, -1);
    const value = fc.oneof(
      fc.float({ noNaN: true }),
      fc.integer({ min: -149, max: 127 }).map((exponent) => 2 ** exponent),
    );
    const exact = fc.property(comparison, value, factor, (how, stored, ratio) => {
      const expression = bound(col('float32')[how](stored * ratio));
      expect(evaluate(expression, stored)).toBe(HOLDS[how](stored, stored * ratio));
      const bound32 = Number((expression as { args: readonly { value?: unknown }[] }).args[1]!.value);
      expect(Math.fround(bound32)).toBe(bound32);
    });
    fc.assert(exact, { seed: 3, numRuns: 1000 });
  });
});

describe('two columns', () => {
  it.each([
    ['int8', 'int32', 'CAST(int8 AS int32) < int32'],
    ['int32', 'uint32', 'CAST(int32 AS integer) < CAST(uint32 AS integer)'],
    ['int64', 'uint64', 'CAST(int64 AS decimal(20,0)) < CAST(uint64 AS decimal(20,0))'],
    ['money', 'rate', 'CAST(money AS decimal(14,4)) < CAST(rate AS decimal(14,4))'],
    ['money', 'float64', 'CAST(money AS float64) < float64'],
    ['float16', 'float16', 'CAST(float16 AS float32) < CAST(float16 AS float32)'],
    ['date', 'millis', 'CAST(date AS timestamp(ms)) < millis'],
    ['timestamp', 'millis', 'timestamp < CAST(millis AS timestamp)'],
  ])('%s and %s meet in one type', (left, right, text) => {
    expect(textOf(col(left).lt(col(right)))).toBe(text);
  });
});

describe('isIn', () => {
  it('keeps each value that the column can hold, once', () => {
    expect(textOf(col('int8').isIn([1, 1n, 1.5, 1000, 2]))).toBe('int8 IN (1, 2)');
    expect(bound(col('required').isIn(new Set([1, null])))).toMatchObject({ values: ['1', null], nullable: true });
  });

  it('stays null for null when no value is left, but not when there was none', () => {
    expect(textOf(col('int8').isIn([1000]))).toBe('int8 < -128');
    expect(textOf(col('int8').isIn([]))).toBe('FALSE');
  });

  it('takes 100,000 values', () => {
    const values = Array.from({ length: 100_000 }, (_, index) => index);
    expect(bound(col('int64').isIn(values))).toHaveProperty('values.length', 100_000);
  });
});

it.each([
  [col('date').lt('2026-02-30'), 'Cannot use the text "2026-02-30" as date: it is not a valid date'],
  [col('money').lte(0.06 + 0.01), 'over 15 significant digits'],
  [col('int32').eq('5'), 'Cannot compare int32 (int32) with the text "5". Use a value that suits int32'],
  [col('string').isIn(['a', 1]), 'Cannot compare string (string) with the number 1'],
  [col('string').lt(col('date')), "string (string) with date (date). Convert string with .cast('date')."],
  [col('date').eq(col('money')), 'date (date) with money (decimal(12,2))'],
])('explains a mistake (%#)', (expression, words) => {
  expect(() => bound(expression)).toThrow(failure(words));
});
