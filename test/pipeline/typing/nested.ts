import { expectTypeOf } from 'vitest';
import { coalesce, col, type Decimal, type Interval, type PlainSchema, scanParquet } from '../../../src/index.js';
import { rowOf } from './sales.js';

const schema = {
  id: 'int32!',
  tags: ['string'],
  grid: [['int64!']],
  user: { name: 'string!', home: { city: 'string' } },
  lines: [{ price: 'decimal(12,2)' }],
  counts: 'list<int32>!',
  prices: 'map<decimal(4,1), struct<net: int64, days: list<date>>>',
  names: 'map<string,string>',
  payload: 'variant',
  wait: 'interval',
} as const satisfies PlainSchema;
const orders = scanParquet('orders.parquet', { schema });

type Price = { net: bigint | null; days: (Date | null)[] | null };

expectTypeOf(rowOf(orders)).toEqualTypeOf<{
  id: number;
  tags: (string | null)[] | null;
  grid: (bigint[] | null)[] | null;
  user: { name: string; home: { city: string | null } | null } | null;
  lines: ({ price: Decimal | null } | null)[] | null;
  counts: (number | null)[];
  prices: Map<Decimal, Price | null> | null;
  names: Map<string, string | null> | null;
  payload: unknown;
  wait: Interval | null;
}>();

const parts = orders.select((c) => ({
  name: c.user.field('name'),
  city: c.user.field('home').field('city'),
  cell: c.grid.get(0).get(c.id),
  doubled: c.lines.get(-1).field('price').mul(2),
  net: c.prices.get(1.5).field('net'),
  label: c.names.get(c.tags.get(0)),
  size: c.counts.size(),
  entries: c.names.size(),
  anything: c.payload.field('a').get(0).get('b'),
  typed: c.payload.field('a').cast('int32'),
  large: c.payload.field('a').gt(5),
  untyped: col('user').field('name'),
  texts: c.counts.cast('list<string>'),
  either: coalesce(c.grid.get(0), c.counts),
}));
expectTypeOf(rowOf(parts)).toEqualTypeOf<{
  name: string | null;
  city: string | null;
  cell: bigint | null;
  doubled: Decimal | null;
  net: bigint | null;
  label: string | null;
  size: number;
  entries: number | null;
  anything: unknown;
  typed: number | null;
  large: boolean | null;
  untyped: unknown;
  texts: (string | null)[];
  either: (bigint | number | null)[];
}>();

const asserted = scanParquet<{ user: { id: number; nick?: string } }>('users.parquet');
expectTypeOf(rowOf(asserted.select((c) => ({ id: c.user.field('id'), nick: c.user.field('nick') })))).toEqualTypeOf<{
  id: number;
  nick: string | null;
}>();

expectTypeOf(
  orders.select('grid', 'prices', 'wait').toArray({ int64: 'number', decimal: 'number' }),
).resolves.items.toEqualTypeOf<{
  grid: (number[] | null)[] | null;
  prices: Map<number, { net: number | null; days: (Date | null)[] | null } | null> | null;
  wait: Interval | null;
}>();

// @ts-expect-error: no such field
orders.select((c) => ({ x: c.user.field('nmae') }));
// @ts-expect-error: a list has no fields
orders.select((c) => ({ x: c.tags.field('length') }));
// @ts-expect-error: nor has text
orders.select((c) => ({ x: c.user.field('name').field('length') }));
// @ts-expect-error: an index is a number
orders.select((c) => ({ x: c.tags.get('first') }));
// @ts-expect-error: the keys are text
orders.select((c) => ({ x: c.names.get(1) }));
// @ts-expect-error: a struct has no items
orders.select((c) => ({ x: c.user.get(0) }));
// @ts-expect-error: a number has no size
orders.select((c) => ({ x: c.id.size() }));
// @ts-expect-error: a list is no text
orders.filter((c) => c.tags.eq('a'));
// @ts-expect-error: a misspelt type, deep down
scanParquet('orders.parquet', { schema: { lines: [{ price: 'decimal' }] } });
// @ts-expect-error: a list has one type
scanParquet('orders.parquet', { schema: { tags: ['string', 'int32'] } });
