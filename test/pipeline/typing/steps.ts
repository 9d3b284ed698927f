import type { RecordBatch, Table } from 'apache-arrow';
import { expectTypeOf } from 'vitest';
import {
  asc,
  coalesce,
  col,
  count,
  type Decimal,
  desc,
  from,
  type RunOptions,
  scanParquet,
} from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

declare const table: Table;
declare const options: RunOptions;
declare const typeName: string;

// Sources
const small = sales.select('id', 'region', 'price');
type Small = { id: bigint; region: string | null; price: Decimal };
expectTypeOf(rowOf(small)).toEqualTypeOf<Small>();
expectTypeOf(rowOf(scanParquet<Small>('x', { anonymous: true }))).toEqualTypeOf<Small>();
expectTypeOf(rowOf(from<Small>(table))).toEqualTypeOf<Small>();
expectTypeOf(rowOf(scanParquet('x', { schema: table.schema }))).toEqualTypeOf<Record<string, unknown>>();
expectTypeOf(rowOf(scanParquet('x', { schema: { a: typeName, b: 'timestamp(ns)!', c: 'time' } }))).toEqualTypeOf<{
  a: unknown;
  b: Date;
  c: string | null;
}>();
// @ts-expect-error No such type.
scanParquet('x', { schema: { id: 'int46' } });

// Steps
expectTypeOf(rowOf(small.filter((c) => c.id.gt(1)).limit(1, { offset: 1 }))).toEqualTypeOf<Small>();
expectTypeOf(rowOf(small.drop('id', 'price'))).toEqualTypeOf<{ region: string | null }>();
expectTypeOf(rowOf(small.rename({ id: 'region', region: 'id' }))).toEqualTypeOf<{
  region: bigint;
  id: string | null;
  price: Decimal;
}>();
expectTypeOf(rowOf(small.derive({ id: (c) => c.id.cast('string'), one: 1 }))).toEqualTypeOf<{
  region: string | null;
  price: Decimal;
  id: string;
  one: number;
}>();
expectTypeOf(rowOf(from<{ note?: string }>(table).select((c) => ({ note: c.note })))).toEqualTypeOf<{
  note: string | null;
}>();
const byPrice = desc('price');
small.sort(
  'id',
  byPrice,
  asc(col('x'), { nulls: 'first' }),
  (c) => [desc(c.id), 'region'],
  desc((c) => c.id.neg()),
);

// @ts-expect-error No such column.
small.select('qty');
// @ts-expect-error No such column.
small.drop('qty');
// @ts-expect-error No such column.
small.rename({ qty: 'n' });
// @ts-expect-error No such column.
small.sort(desc('qty'));
// @ts-expect-error No such column.
small.sort(desc((c) => c.qty));
// @ts-expect-error No such column.
small.groupBy('qty');
// @ts-expect-error The column is gone.
small.drop('id').filter((c) => c.id.gt(1));
// @ts-expect-error Not a condition.
small.filter((c) => c.id);
// @ts-expect-error Not an expression.
small.filter(() => true);

// A group always has rows, and a whole table may have none.
const grouped = sales.groupBy('region').agg((c) => ({
  orders: count().where(c.paid),
  units: c.qty.sum(),
  paidUnits: c.qty.sum().where(c.paid),
  revenue: c.price.sum().mul(2),
  last: c.day.max(),
  mean: c.id.avg(),
}));
expectTypeOf(rowOf(grouped.sort(desc('revenue')))).toEqualTypeOf<{
  region: string | null;
  orders: number;
  units: number;
  paidUnits: number | null;
  revenue: Decimal;
  last: Date | null;
  mean: number;
}>();
const whole = sales.agg((c) => ({
  orders: c.region.count(),
  units: c.qty.sum().add(1),
  weight: coalesce(c.weight, 0).sum(),
  filled: coalesce(c.id.min(), 0),
  either: coalesce(c.qty.min(), c.weight.min()),
}));
expectTypeOf(rowOf(whole)).toEqualTypeOf<{
  orders: number;
  units: number | null;
  weight: number | null;
  filled: bigint;
  either: number | null;
}>();

// Unknown rows take any name, and learn the columns that steps define.
const loose = from(table)
  .filter((c) => c.x!.gt(1))
  .sort('y', desc('z'))
  .rename({ a: 'b' })
  .drop('c');
expectTypeOf(rowOf(loose.derive({ big: col('x').isNull() }).drop('d')).big).toEqualTypeOf<boolean>();
expectTypeOf(rowOf(loose.groupBy('x').agg({ n: count(), top: col('y').max() }))).toEqualTypeOf<{
  x: unknown;
  n: number;
  top: unknown;
}>();

// Results
expectTypeOf(small.toArray()).resolves.toEqualTypeOf<Small[]>();
expectTypeOf(small.toArray({ threads: 1 })).resolves.toEqualTypeOf<Small[]>();
expectTypeOf(small.toArray({ int64: 'number' })).resolves.toEqualTypeOf<
  { id: number; region: string | null; price: Decimal }[]
>();
expectTypeOf(small.rows({ decimal: 'number' })).toEqualTypeOf<
  AsyncIterable<{ id: bigint; region: string | null; price: number }>
>();
expectTypeOf(small.toArray(options)).resolves.toEqualTypeOf<
  { id: bigint | number; region: string | null; price: Decimal | number }[]
>();
expectTypeOf(small).toExtend<AsyncIterable<RecordBatch>>();
