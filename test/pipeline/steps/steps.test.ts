import { expect, it } from 'vitest';
import { range } from '../../../src/index.js';
import { coalesce, col, count, lit } from '../../../src/pipeline/expression/functions.js';
import { desc } from '../../../src/pipeline/expression/ordering.js';
import { groupKeys } from '../../../src/pipeline/steps/group-keys.js';
import { failure, steps } from '../../plan/plans.js';

const qty = col('qty');
/** Gets a wrong argument past the compiler, as plain JavaScript would. */
const wrong = (value: unknown) => value as never;

it.each<[string, () => unknown]>([
  ['filter() needs an expression', () => steps.filter('qty > 1')],
  ['select() needs at least one column', () => steps.select([])],
  ['names column "a" twice', () => steps.select(['a', 'a'])],
  ['column names as separate strings, but got an array', () => steps.select([['a', 'b']])],
  ['needs a name for each expression', () => steps.select([qty])],
  ["{ ['__proto__']: … }", () => steps.derive({ __proto__: qty })],
  ['In column "a": Cannot use undefined as a value', () => steps.derive({ a: undefined })],
  ['drop() needs column names', () => steps.drop([qty])],
  ['rename() needs an object', () => steps.rename('a')],
  ['names column "c" twice', () => steps.rename({ a: 'c', b: 'c' })],
  ['a whole number of 0 or more, but got -1', () => steps.limit(-1, undefined)],
  ['an offset that is a whole number', () => steps.limit(1, { offset: 0.5 })],
  ['no option "ofset". Did you mean "offset"?', () => steps.limit(1, { ofset: 1 })],
  ['sort() needs at least one key', () => steps.sort([])],
  ['asc() or desc() for each key, but got 1', () => steps.sort([1])],
  ["nulls: 'first' or 'last'", () => desc('a', { nulls: wrong('top') })],
  ["desc() needs a column's name", () => desc(wrong(desc('a')))],
  ['groupBy() needs at least one column', () => groupKeys('groupBy', [])],
  ['agg() needs at least one aggregate', () => steps.aggregate([], {})],
  ["col() needs a column's name", () => col(wrong(1))],
  ['Cannot use an object as a value', () => lit(wrong({}))],
  ['Cannot use undefined as a value', () => qty.eq(wrong(undefined))],
  ['Cannot use undefined as a value', () => coalesce(wrong(undefined))],
  ['isIn() needs an array or a set', () => qty.isIn(wrong('abc'))],
  ['isIn() needs plain values', () => qty.isIn(wrong([qty]))],
  ['No type "int"', () => qty.cast(wrong('int'))],
  ['a scale that is a whole number from 0 to 38', () => qty.div(2, { scale: 39 })],
  ['where() needs a condition', () => count().where(wrong(true))],
  ['count() takes no arguments', () => Reflect.apply(count, undefined, [qty])],
])('fails at the call: %s', (words, call) => {
  expect(call).toThrow(failure(words));
});

it('captures values, so that later changes to them do not reach the plan', () => {
  const [date, values] = [new Date(0), [1]];
  const step = steps.filter(col('day').gt(date).and(qty.isIn(values)));
  const before = structuredClone(step);
  date.setTime(1);
  values.push(2);
  expect(step).toEqual(before);
});

it('refuses calls that would quietly do something else', () => {
  const rows = range(0, 5);
  expect(() => rows.except(range(0, 1), range(1, 3))).toThrow(/\.except\(first\)\.except\(second\)/);
  expect(() => rows.groupBy({ key: 'id' })).toThrow(/Write col\("id"\) for that column/);
});
