import { expectTypeOf } from 'vitest';
import { col, concat, type Decimal, lit } from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

const results = sales.select((c) => ({
  rounded: c.price.round(1),
  whole: c.id.floor(),
  power: c.qty.pow(c.weight),
  root: c.price.sqrt(),
  label: concat(c.region, '-', c.id),
  code: c.region.upper().slice(0, c.qty),
  pieces: lit('a,b').split(','),
  found: lit('north').contains(c.region),
  size: col('anything').length(),
  year: c.day.year({ timeZone: 'Europe/Oslo' }),
  due: lit('2026-01-31').plus({ months: 1, days: c.qty }),
  age: lit(new Date()).diff(c.day, 'day'),
}));

expectTypeOf(rowOf(results)).toEqualTypeOf<{
  rounded: Decimal;
  whole: bigint;
  power: number | null;
  root: number;
  label: string;
  code: string | null;
  pieces: string[];
  found: boolean | null;
  size: number | null;
  year: number | null;
  due: Date;
  age: number | null;
}>();

sales.filter((c) => c.region.like('n%').and(c.day.weekday().lt(6)));
// @ts-expect-error A number is not text.
sales.select((c) => ({ y: c.qty.lower() }));
// @ts-expect-error Nor is a decimal.
sales.select((c) => ({ y: c.price.length() }));
// @ts-expect-error The prefix must be text.
sales.select((c) => ({ y: c.region.startsWith(c.qty) }));
// @ts-expect-error Text is not a date.
sales.select((c) => ({ y: c.region.year() }));
// @ts-expect-error Text is not a number.
sales.select((c) => ({ y: c.region.round() }));
// @ts-expect-error There is no such unit.
sales.select((c) => ({ y: c.day.truncate('fortnight') }));
// @ts-expect-error Amounts are plural.
sales.select((c) => ({ y: c.day.plus({ months: 1, day: 1 }) }));
