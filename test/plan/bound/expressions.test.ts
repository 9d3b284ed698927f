import { expect, it } from 'vitest';
import { coalesce, col, lit, when } from '../../../src/pipeline/expression/functions.js';
import { canFail, columnsOf, expressionKey } from '../../../src/plan/bound/expressions.js';
import { bound, textOf } from '../plans.js';

const [int32, int64, money, string] = [col('int32'), col('int64'), col('money'), col('string')];

it('finds the columns of an expression', () => {
  expect(columnsOf(bound(when(string.eq('x'), int32).otherwise(int32.add(int64))))).toEqual(
    new Set(['string', 'int32', 'int64']),
  );
});

it('knows what cannot fail', () => {
  const safe = [int32.add(int32), int32.mul(100), int64.mod(7), int64.div(0), money.mul(money), money.neg()];
  for (const expression of [...safe, string.tryCast('date'), money.div(money, { scale: 4 })]) {
    expect(canFail(bound(expression)), textOf(expression)).toBe(false);
  }
});

it('knows what can', () => {
  const overflowing = [int32.mul(int32), int64.add(1), int64.neg(), int64.abs(), col('huge').div(money, { scale: 20 })];
  for (const expression of [...overflowing, string.cast('date').isNull(), int64.add(1).tryCast('int8')]) {
    expect(canFail(bound(expression)), textOf(expression)).toBe(true);
  }
});

it('gives equal keys to equal expressions only', () => {
  const keys = () =>
    [
      ...[lit(1), lit(1n), lit('1'), lit(null), lit('null'), lit(true), lit('true'), lit('int32'), int32],
      ...[int32.lt(1), int32.lte(1), int32.cast('int8'), int32.tryCast('int8'), int32.cast('uint8')],
      ...[string.isIn(['a,b']), string.isIn(['a', 'b']), col('float64').add(0), col('float64').add(-0)],
    ].map((expression) => expressionKey(bound(expression)));
  expect(keys()).toEqual(keys());
  expect(new Set(keys()).size).toBe(keys().length);
});

it('formats with only the parentheses that matter', () => {
  expect(textOf(int32.add(1).mul(2).sub(int32.sub(3)))).toBe('(int32 + 1) * 2 - (int32 - 3)');
  expect(textOf(int32.gt(1).or(int32.isNull()).and(string.isNotNull()))).toBe(
    '(int32 > 1 OR int32 IS NULL) AND NOT (string IS NULL)',
  );
  expect(textOf(when(col('bool'), money.abs().neg()).otherwise(coalesce(money, 0)))).toBe(
    'CASE WHEN bool THEN -abs(money) ELSE coalesce(money, 0.00) END',
  );
  expect(textOf(int32.isIn(Array.from({ length: 12 }, (_, index) => index)))).toBe(
    'int32 IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, … 2 more)',
  );
});
