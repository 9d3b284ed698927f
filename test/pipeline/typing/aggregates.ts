import { expectTypeOf } from 'vitest';
import { col, type Decimal } from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

const grouped = sales.groupBy('paid').agg((c) => ({
  regions: c.region.countDistinct().where(c.paid),
  firstId: c.id.first(),
  lastPaidId: c.id.last().where(c.paid),
  cheapest: c.id.minBy(c.price),
  heaviest: c.id.maxBy(c.weight),
  named: c.id.maxBy('price'),
  spread: c.qty.stddev(),
  middleId: c.id.median(),
  middlePrice: c.price.median(),
  late: c.day.quantile(0.9),
  ids: c.id.list(),
  paidRegions: c.region.set().where(c.paid),
  anything: col('other').list(),
}));
expectTypeOf(rowOf(grouped)).toEqualTypeOf<{
  paid: boolean;
  regions: number;
  firstId: bigint;
  lastPaidId: bigint | null;
  cheapest: bigint;
  heaviest: bigint | null;
  named: bigint | null;
  spread: number | null;
  middleId: number;
  middlePrice: Decimal;
  late: Date | null;
  ids: bigint[];
  paidRegions: (string | null)[] | null;
  anything: unknown[];
}>();

const whole = sales.agg((c) => ({ ids: c.id.list(), first: c.qty.first(), about: c.id.approxCountDistinct() }));
expectTypeOf(rowOf(whole)).toEqualTypeOf<{ ids: bigint[] | null; first: number | null; about: number }>();

expectTypeOf(rowOf(sales.distinct('region'))).toEqualTypeOf(rowOf(sales));
// @ts-expect-error No such column.
sales.distinct('regoin');
// @ts-expect-error Not a number.
sales.agg((c) => ({ spread: c.region.variance() }));
// @ts-expect-error Nothing lies between true and false.
sales.agg((c) => ({ middle: c.paid.quantile(0.5) }));

// Aggregates belong in agg, and other columns only if they are keys.
sales.groupBy('region').agg((c) => ({ again: c.region, label: c.region.upper(), one: 1 }));
sales.derive((c) => ({ share: c.qty.div(c.qty.sum().over()) }));
// @ts-expect-error It has many values in a group.
sales.groupBy('region').agg((c) => ({ qty: c.qty }));
// @ts-expect-error It has many values.
sales.agg({ qty: (c) => c.qty });
// @ts-expect-error It has many values in a group.
sales.rollup('region').agg((c) => ({ qty: c.qty }));
// @ts-expect-error An aggregate has no value in a row.
sales.derive((c) => ({ n: c.qty.count() }));
// @ts-expect-error Nor has an expression that holds one.
sales.select({ share: (c) => c.qty.div(c.qty.sum()) });
