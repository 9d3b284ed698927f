import { expectTypeOf } from 'vitest';
import { coalesce, col, type Decimal, greatest, least, list, scanParquet, struct } from '../../../src/index.js';
import { rowOf } from './sales.js';

const orders = scanParquet('orders.parquet', {
  schema: {
    id: 'int32!',
    qty: 'int32',
    price: 'decimal(12,2)!',
    json: 'string!',
    note: 'string',
    tags: ['string!'],
    counts: 'list<int32>!',
    stock: 'map<string, int64>',
  },
});

const parsed = orders.select((c) => ({
  variant: c.json.parseJson(),
  order: c.json.parseJson({ id: 'int64!', tags: ['string'] }),
  id: c.json.parseJson({ id: 'int64!' }).field('id'),
  required: c.json.parseJson('int32!'),
  ofNullable: c.note.parseJson('int32!'),
  tried: c.json.tryParseJson('int32!'),
  items: c.json.tryParseJson(['bool!']),
  named: c.json.parseJson('map<string, date>'),
  text: c.counts.toJson(),
  maybeText: c.tags.toJson(),
}));
expectTypeOf(rowOf(parsed)).toEqualTypeOf<{
  variant: unknown;
  order: { id: bigint; tags: (string | null)[] | null } | null;
  id: bigint | null;
  required: number;
  ofNullable: number | null;
  tried: number | null;
  items: boolean[] | null;
  named: Map<string, Date | null> | null;
  text: string;
  maybeText: string | null;
}>();

const chosen = orders.select((c) => ({
  most: greatest(c.qty, 0),
  fewest: least(c.qty, null),
  price: greatest(c.price, '9.99'),
  note: c.json.nullIf(''),
  sign: c.price.sign(),
  log: c.qty.log10(),
}));
expectTypeOf(rowOf(chosen)).toEqualTypeOf<{
  most: number;
  fewest: number | null;
  price: Decimal;
  note: string | null;
  sign: number;
  log: number | null;
}>();

const nested = orders.select((c) => ({
  line: struct({ id: c.id, note: c.note, unit: 'kg', other: col('other') }),
  field: struct({ id: c.id }).field('id'),
  sure: list(c.id, 1),
  unsure: list(c.id, c.qty),
  orNone: coalesce(c.tags, list()),
  hasTag: c.tags.contains('a'),
  hasCount: c.counts.contains(c.id),
  hasText: c.json.contains('a'),
  joined: c.counts.join(', '),
  someTags: c.tags.slice(1),
  someCounts: c.counts.slice(0, 2),
  someText: c.json.slice(0, 2),
  keys: c.stock.keys(),
  values: c.stock.values(),
}));
expectTypeOf(rowOf(nested)).toEqualTypeOf<{
  line: { id: number; note: string | null; unit: string; other: unknown };
  field: number;
  sure: number[];
  unsure: (number | null)[];
  orNone: string[];
  hasTag: boolean | null;
  hasCount: boolean;
  hasText: boolean;
  joined: string;
  someTags: string[] | null;
  someCounts: (number | null)[];
  someText: string;
  keys: string[] | null;
  values: (bigint | null)[] | null;
}>();

orders.select({ text: col('a').slice(1).upper(), items: col('a').slice(1).join(''), has: col('a').contains(1) });

// @ts-expect-error a number is not JSON text
orders.select((c) => ({ wrong: c.id.parseJson() }));
// @ts-expect-error there is no such type
orders.select((c) => ({ wrong: c.json.parseJson({ id: 'int' }) }));
// @ts-expect-error there is no such field
orders.select((c) => ({ wrong: c.json.parseJson({ id: 'int32' }).field('di') }));
// @ts-expect-error text and numbers do not mix
orders.select((c) => ({ wrong: list(c.id, c.note) }));
// @ts-expect-error text and numbers do not mix
orders.select((c) => ({ wrong: greatest(c.id, c.note) }));
// @ts-expect-error text and numbers do not mix
orders.select((c) => ({ wrong: c.id.nullIf('a') }));
// @ts-expect-error the items are text
orders.select((c) => ({ wrong: c.tags.contains(1) }));
// @ts-expect-error text is not a list
orders.select((c) => ({ wrong: c.note.join(',') }));
// @ts-expect-error a list is not a map
orders.select((c) => ({ wrong: c.tags.keys() }));
// @ts-expect-error a decimal is not text
orders.select((c) => ({ wrong: c.price.slice(1) }));
