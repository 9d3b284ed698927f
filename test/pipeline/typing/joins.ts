import { expectTypeOf } from 'vitest';
import { col, type Decimal, type Pipeline } from '../../../src/index.js';
import { rowOf } from './sales.js';

type Order = { id: number; name: string; price: Decimal };
declare const orders: Pipeline<Order>;
declare const people: Pipeline<{ id: bigint; name: string; age: number | null }>;
declare const unknown: Pipeline;

// Joins
expectTypeOf(rowOf(orders.join(people, { on: 'id' }))).toEqualTypeOf<{
  id: number;
  name: string;
  price: Decimal;
  name_right: string;
  age: number | null;
}>();
expectTypeOf(rowOf(orders.join(people, { on: ['id'], type: 'left', suffix: '2' }))).toEqualTypeOf<{
  id: number;
  name: string;
  price: Decimal;
  name2: string | null;
  age: number | null;
}>();
expectTypeOf(rowOf(orders.join(people, { on: { id: 'id', name: 'name' }, type: 'right' }))).toEqualTypeOf<{
  id: bigint;
  name: string;
  price: Decimal | null;
  age: number | null;
}>();
expectTypeOf(rowOf(orders.join(people, { on: ['id', 'name'], type: 'full' }))).toEqualTypeOf<{
  id: number | bigint;
  name: string;
  price: Decimal | null;
  age: number | null;
}>();
expectTypeOf(rowOf(orders.join(people, { on: { id: 'age' } })).id_right).toEqualTypeOf<bigint>();
expectTypeOf(rowOf(orders.join(people, { type: 'cross' })).id_right).toEqualTypeOf<bigint>();
expectTypeOf(rowOf(orders.join(people, { type: 'anti', where: (l, r) => l.price.gt(r.age) }))).toEqualTypeOf<Order>();
expectTypeOf(rowOf(unknown.join(people, { on: { anything: 'id' } }))).toEqualTypeOf<Record<string, unknown>>();
expectTypeOf(rowOf(orders.join(unknown, { on: 'id', where: col('x').gt(1) })).price).toEqualTypeOf<Decimal>();
// @ts-expect-error Only the left side has it.
orders.join(people, { on: 'price' });
// @ts-expect-error The left side does not have it.
orders.join(people, { on: { age: 'age' } });
// @ts-expect-error The right side does not have it.
orders.join(people, { on: { id: 'price' } });
// @ts-expect-error Text is not a number.
orders.join(people, { on: { name: 'age' } });
// @ts-expect-error The sides are swapped.
orders.join(people, { where: (l, r) => l.age.gt(r.price) });

// Unions
expectTypeOf(rowOf(orders.union(orders, orders))).toEqualTypeOf<Order>();
expectTypeOf(rowOf(orders.union(...[orders].map((part) => part)))).toEqualTypeOf<Order>();
expectTypeOf(rowOf(orders.union(people))).toEqualTypeOf<{
  id: number | bigint;
  name: string;
  price: Decimal | null;
  age: number | null;
}>();
expectTypeOf(rowOf(orders.union(unknown))).toEqualTypeOf<Record<string, unknown>>();
// @ts-expect-error Text is not a number.
orders.union(people.select((c) => ({ id: c.name })));

// isIn
expectTypeOf(
  rowOf(orders.select((c) => ({ sure: c.id.isIn(people.select('id')), unsure: c.id.isIn(people.select('age')) }))),
).toEqualTypeOf<{ sure: boolean; unsure: boolean | null }>();
orders.filter((c) => c.id.isIn(unknown));
// @ts-expect-error It has several columns.
orders.filter((c) => c.id.isIn(people.select('id', 'age')));
// @ts-expect-error Text is not a number.
orders.filter((c) => c.id.isIn(people.select('name')));
