import { describe, expect, it } from 'vitest';
import { and, coalesce, col, lit, or, when } from '../../../src/pipeline/expression/functions.js';
import { bound, failure, textOf, typeOf } from '../plans.js';

const [flag, int32] = [col('bool'), col('int32')];

it.each([
  [lit(1), 'integer'],
  [lit(1.5), 'float64'],
  [lit(2n ** 63n), 'uint64'],
  [lit(new Date(0)), 'timestamp'],
  [lit(null), 'null'],
  [coalesce(col('int8'), 0), 'int8'],
  [coalesce(col('int8'), 1000), 'integer'],
  [coalesce(col('money'), 0.125), 'decimal(13,3)'],
  [coalesce(col('date'), '2026-01-01'), 'date'],
  [coalesce(col('date'), '2026-01-01T12:00'), 'timestamp'],
  [coalesce(col('nothing'), null, 'x'), 'string'],
  [when(flag, 1).otherwise(0.5), 'float64'],
  [when(flag, '0.5').otherwise(col('money')), 'decimal(12,2)'],
  [coalesce(col('money'), col('float64'), '0.5'), 'float64'],
  [when(flag, col('uint64')).otherwise(int32), 'int64'],
])('finds the type (%#)', (expression, type) => {
  expect(typeOf(expression)).toBe(type);
});

it('gives every result of when one type', () => {
  expect(bound(when(flag, 1).when(null, col('money')))).toMatchObject({
    nullable: true,
    args: [{ name: 'bool' }, { value: '100' }, { type: { kind: 'bool' } }, { name: 'money' }, { type: { scale: 2 } }],
  });
});

it('knows what cannot be null', () => {
  const expressions = [coalesce(int32, 0), when(flag, 1).otherwise(2), int32.isNotNull(), col('required').cast('int8')];
  expect(expressions.filter((expression) => bound(expression).nullable)).toEqual([]);
  expect(bound(col('required').tryCast('int8')).nullable).toBe(true);
});

it('casts a literal at once only where that is exact', () => {
  expect(textOf(lit('2026-01-01').cast('date'))).toBe("DATE '2026-01-01'");
  expect(textOf(lit(2.5).cast('int8'))).toBe('CAST(2.5 AS int8)');
  expect(textOf(lit('2026-02-30').tryCast('date'))).toBe("TRY_CAST('2026-02-30' AS date)");
  expect(textOf(int32.cast('int32'))).toBe('int32');
});

describe('and and or', () => {
  it('are flat, and take any number of conditions', () => {
    expect(textOf(and(flag, and(int32.between(1, 2), or(flag))))).toBe('bool AND int32 >= 1 AND int32 <= 2 AND bool');
    expect([textOf(and()), textOf(or())]).toEqual(['TRUE', 'FALSE']);
  });

  it('take a chain of 100,000', () => {
    let chain = int32.eq(0);
    for (let value = 1; value < 100_000; value++) chain = chain.or(int32.lt(value));
    expect(bound(chain)).toHaveProperty('args.length', 100_000);
  });
});

it('refuses expressions that would overflow the stack or never finish', () => {
  const repeat = (times: number, step: (value: typeof int32) => typeof int32) =>
    Array.from({ length: times }).reduce(step, int32);
  expect(typeOf(repeat(499, (value) => value.add(1)))).toBe('integer');
  expect(() => bound(repeat(50_000, (value) => value.add(1)))).toThrow(failure('nested more than', 'LIMIT_EXCEEDED'));
  expect(() => bound(repeat(60, (value) => value.add(value)))).toThrow(failure('parts', 'LIMIT_EXCEEDED'));
});

it.each([
  [col('mony'), 'No column "mony". Did you mean "money"?'],
  [col('DATE'), 'Did you mean "date"?'],
  [col('toString'), 'No column "toString"'],
  [col('xyz'), 'Choose from "bool", "int8"'],
  [flag.and(int32), 'and() needs a condition, but got int32 (int32)'],
  [when(int32, 1), 'when() needs a condition'],
  [
    coalesce(int32, col('string')),
    'coalesce() cannot mix int32 (int32) and string (string). Convert string with .cast(',
  ],
  [col('date').cast('int32'), 'Cannot cast date (date) to int32'],
  [int32.sum(), 'sum() is an aggregate'],
])('explains a mistake (%#)', (expression, words) => {
  expect(() => bound(expression)).toThrow(failure(words));
});
