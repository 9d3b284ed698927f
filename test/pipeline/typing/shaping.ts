import { expectTypeOf } from 'vitest';
import { col, count, type Decimal, type Pipeline } from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

declare const unknown: Pipeline;

// Computed keys.
const byMonth = sales.groupBy('region', (c) => ({ month: c.day.month() }), { large: (c) => c.qty.gt(9), one: 1 });
expectTypeOf(rowOf(byMonth.agg((c) => ({ sold: c.qty.sum(), next: c.month.add(1) })))).toEqualTypeOf<{
  region: string | null;
  month: number | null;
  large: boolean;
  one: number;
  sold: number;
  next: number | null;
}>();
const replaced = sales.groupBy((c) => ({ qty: c.qty.gt(9) }));
expectTypeOf(rowOf(replaced.agg((c) => ({ sold: c.qty.sum() })))).toEqualTypeOf<{ qty: boolean; sold: number }>();
expectTypeOf(rowOf(sales.rollup((c) => ({ large: c.qty.gt(9) })).agg({ n: count() }))).toEqualTypeOf<{
  large: boolean | null;
  n: number;
}>();
expectTypeOf(rowOf(unknown.groupBy('a', { b: col('b').lower() }).agg({ n: count() }))).toEqualTypeOf<{
  a: unknown;
  b: string | null;
  n: number;
}>();
// @ts-expect-error There is no such column.
sales.groupBy('regoin', (c) => ({ month: c.day.month() }));
// @ts-expect-error There is no such column.
sales.groupBy((c) => ({ month: c.dya.month() }));
// @ts-expect-error An aggregate is no key.
sales.groupBy((c) => ({ sold: c.qty.sum() }));
// @ts-expect-error It is no key.
byMonth.agg((c) => ({ qty: c.qty }));

// Set operations.
const pairs = sales.select('region', 'qty');
expectTypeOf(rowOf(pairs.except(sales.select('qty', 'region')).intersect(unknown))).toEqualTypeOf<{
  region: string | null;
  qty: number;
}>();
// @ts-expect-error The other has more columns.
pairs.intersect(sales);
// @ts-expect-error The other has fewer columns.
pairs.except(sales.select('qty'));
// @ts-expect-error Text cannot be compared with a number.
pairs.except(pairs.derive({ qty: 'many' }));
sales.join(pairs, { on: 'region', nullsEqual: true });

// Scalars.
const most = sales.agg((c) => ({ most: c.qty.max() })).scalar();
expectTypeOf(rowOf(sales.select((c) => ({ most, below: c.qty.lt(most) })))).toEqualTypeOf<{
  most: number | null;
  below: boolean | null;
}>();
expectTypeOf(rowOf(sales.groupBy('paid').agg((c) => ({ share: c.qty.max().div(most) })))).toEqualTypeOf<{
  paid: boolean;
  share: number | null;
}>();
expectTypeOf(rowOf(sales.select({ any: unknown.scalar() }))).toEqualTypeOf<{ any: unknown }>();
// @ts-expect-error It has several columns.
sales.scalar();
// @ts-expect-error Text cannot be compared with a number.
sales.filter((c) => c.region.eq(most));

// Pivots.
const byPaid = sales.groupBy('paid');
const found = byPaid.pivot('region', (c) => c.price.sum());
expectTypeOf(rowOf(found).paid).toEqualTypeOf<boolean>();
expectTypeOf(rowOf(found).north).toEqualTypeOf<Decimal | null | undefined>();
const several = byPaid.pivot('region', (c) => ({ sold: c.qty.sum(), n: count() }));
expectTypeOf(rowOf(several).north_n).toEqualTypeOf<number | undefined>();
expectTypeOf(rowOf(byPaid.pivot('region', ['north', null], (c) => ({ sold: c.qty.sum(), n: count() })))).toEqualTypeOf<{
  paid: boolean;
  north_sold: number | null;
  north_n: number;
  null_sold: number | null;
  null_n: number;
}>();
found.sort('north').filter((c) => c.paid.and(c.north!.gt(1)));
// @ts-expect-error No aggregate has that name.
rowOf(several).north_price;

// Unpivot.
const measures = sales.select('id', 'qty', 'weight', 'region');
expectTypeOf(rowOf(measures.unpivot(['qty', 'weight']))).toEqualTypeOf<{
  id: bigint;
  region: string | null;
  name: 'qty' | 'weight';
  value: number | null;
}>();
expectTypeOf(rowOf(measures.drop('weight').unpivot(['id', 'qty'], { name: 'kind', value: 'qty' }))).toEqualTypeOf<{
  region: string | null;
  kind: 'id' | 'qty';
  qty: bigint | number;
}>();
// @ts-expect-error There is no such column.
measures.unpivot(['qty', 'wieght']);
// @ts-expect-error Text and numbers cannot share a column.
measures.unpivot(['qty', 'region']);

// Inside a reusable step.
export const reshaped = <Row extends { region: string | null; qty: number; weight: number | null }>(
  rows: Pipeline<Row>,
) =>
  rows
    .filter((c) => c.qty.gt(rows.agg((all) => ({ mean: all.qty.avg() })).scalar()))
    .unpivot(['qty', 'weight'])
    .groupBy('name', (c) => ({ place: c.region.upper() }))
    .pivot('region', ['north'], (c) => c.value.sum())
    .sort('place', 'north');
expectTypeOf(rowOf(reshaped(sales)).north).toEqualTypeOf<number | null>();
