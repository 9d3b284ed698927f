// What an expression uses is checked by its step, and must not get in the way of anything else.
import { expectTypeOf } from 'vitest';
import { type Condition, coalesce, count, type Expression, grouping, rank, when } from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

declare const measure: 'qty' | 'weight';
declare const anyName: string;
declare const condition: Condition;
declare function percent(part: Expression<number>, whole: Expression<number>): Expression<number>;

sales.derive((c) => ({
  share: percent(c.qty, c.qty.sum().over({ partitionBy: 'region' })),
  top: when(rank().over({ orderBy: anyName }).lte(3), c.region).otherwise('other'),
  change: c.qty.sub(coalesce(c.qty.lag().over({ orderBy: 'day' }), 0)).div(count().over()),
  best: c.day.maxBy('qty').over(),
}));
sales.filter(condition).filter((c) => c.qty.gt(sales.agg({ n: count() }).scalar()));

const totals = sales.groupBy('paid').agg((c) => {
  let total = c.qty.add(1);
  total = total.add(c.qty.mul(2));
  return {
    total: total.sum(),
    chosen: c[measure].div(100).sum(),
    scaled: c[measure].mul(2).round().sum(),
    few: count().where(c[measure].isIn([1, 2])),
    unpaid: c.paid.not(),
    mean: c.qty.sum().div(count()).round(1),
    best: c.day.maxBy(anyName),
  };
});
expectTypeOf(rowOf(totals.select('total', 'few', 'unpaid'))).toEqualTypeOf<{
  total: number;
  few: number;
  unpaid: boolean;
}>();

sales.rollup('region', (c) => ({ day: c.day.year() })).agg({ all: grouping('day').add(grouping(anyName)) });

// What comes from untyped code is taken on trust.
const untyped = JSON.parse('');
sales.filter(untyped).derive((c) => ({ given: untyped, more: c.qty.add(untyped) }));
sales.agg((c) => ({ given: untyped, more: c.qty.sum().add(untyped) }));
