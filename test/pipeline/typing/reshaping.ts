import { expectTypeOf } from 'vitest';
import { count, grouping, type Pipeline } from '../../../src/index.js';

declare function rowOf<Row>(pipeline: Pipeline<Row>): Row;

declare const orders: Pipeline<{ id: number; tags: string[] | null }>;
const tags = orders.explode('tags', { position: 'at' });

expectTypeOf(rowOf(tags)).toEqualTypeOf<{ id: number; tags: string; at: number }>();
expectTypeOf(rowOf(orders.explode('tags', { outer: true }))).toEqualTypeOf<{ id: number; tags: string | null }>();
expectTypeOf(rowOf(tags.rollup('id').agg((c) => ({ last: c.at.max(), level: grouping('id') })))).toEqualTypeOf<{
  id: number | null;
  last: number | null;
  level: number;
}>();
expectTypeOf(rowOf(tags.groupBy('id').pivot('tags', ['a'], count()))).toEqualTypeOf<{ id: number; a: number }>();
expectTypeOf(rowOf(tags.groupBy('id').pivot('at', [0], (c) => c.tags.max()))).toEqualTypeOf<{
  id: number;
  '0': string | null;
}>();

// @ts-expect-error It is no list.
orders.explode('id');
// @ts-expect-error There is no such column.
orders.groupingSets(['id'], ['region']);
