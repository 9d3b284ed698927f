import { expect, it } from 'vitest';
import { col, lit } from '../../../src/pipeline/expression/functions.js';
import { bound, failure, textOf, typeOf } from '../plans.js';

const [int32, int64, uint64, money] = [col('int32'), col('int64'), col('uint64'), col('money')];

it.each([
  [col('int8').add(col('uint32')), 'int8 + uint32', 'integer'],
  [int32.mul(0.5), 'CAST(int32 AS float64) * 0.5', 'float64'],
  [int32.add(1n), 'int32 + 1', 'int64'],
  [int64.sub(col('integer')), 'int64 - integer', 'int64'],
  [int64.mul(1e18), 'int64 * 1000000000000000000', 'int64'],
  [uint64.add(col('uint8')), 'uint64 + uint8', 'uint64'],
  [uint64.sub(1), 'uint64 - 1', 'uint64'],
  [uint64.add(-1), 'uint64 + -1', 'int64'],
  [uint64.add(int32), 'uint64 + int32', 'int64'],
  [money.mul(int32), 'money * int32', 'decimal(22,2)'],
  [money.mul(0.055), 'money * 0.055', 'decimal(15,5)'],
  [lit(1).sub(money), '1.00 - money', 'decimal(13,2)'],
  [money.add('0.001'), 'CAST(money AS decimal(13,3)) + 0.001', 'decimal(14,3)'],
  [money.add(int32), 'money + CAST(int32 AS decimal(12,2))', 'decimal(13,2)'],
  [money.mod(3), 'money % 3.00', 'decimal(12,2)'],
  [col('huge').mul(money), 'huge * money', 'decimal(38,22)'],
  [money.div(0.25), 'CAST(money AS float64) / 0.25', 'float64'],
  [int64.div(1e30), 'CAST(int64 AS float64) / 1e+30', 'float64'],
  [money.div(col('rate'), { scale: 6 }), 'money / rate', 'decimal(20,6)'],
  [money.div(1, { scale: 0 }), 'money / 1', 'decimal(11,0)'],
  [int32.div(0.5, { scale: 1 }), 'int32 / 0.5', 'decimal(12,1)'],
  [col('float32').mul(int64), 'float32 * CAST(int64 AS float32)', 'float32'],
  [col('float32').mul(0.5), 'float32 * 0.5', 'float32'],
  [col('float32').mul(0.1), 'CAST(float32 AS float64) * 0.1', 'float64'],
  [col('float16').add(1), 'CAST(float16 AS float32) + 1', 'float32'],
  [money.add(null), 'money + NULL', 'decimal(13,2)'],
  [col('nothing').add(1), 'NULL + 1', 'integer'],
  [col('int8').neg(), '-CAST(int8 AS integer)', 'integer'],
  [uint64.neg(), '-uint64', 'int64'],
  [uint64.abs(), 'uint64', 'uint64'],
])('types arithmetic (%#)', (expression, text, type) => {
  expect([textOf(expression), typeOf(expression)]).toEqual([text, type]);
});

it('is nullable where the divisor may be zero', () => {
  const required = col('required');
  const expressions = [required.div(2), required.mod(2), required.div(0), required.mod(required), required.add(int32)];
  expect(expressions.map((expression) => bound(expression).nullable)).toEqual([false, false, true, true, true]);
});

it.each([
  [col('string').add(int32), 'add() needs two numbers, but got string (string) and int32 (int32). Convert the text'],
  [int32.mul('int64'), "col('name') for a column"],
  [col('date').neg(), 'neg() needs a number, but got date (date)'],
  [money.mul(0.1 + 0.2), 'over 15 significant digits'],
  [money.add(Number.NaN), 'No type can hold the number NaN beside decimal(12,2)'],
  [int64.add(1e20), 'No type can hold'],
  [col('huge').mul(col('huge')), 'would have 40 digits after the point'],
  [col('float64').div(2, { scale: 2 }), 'is exact, but float64 (float64) is not'],
])('explains a mistake (%#)', (expression, words) => {
  expect(() => bound(expression)).toThrow(failure(words));
});
