import { expectTypeOf } from 'vitest';
import { count, type Decimal, desc, rank, rowNumber } from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

declare const offset: number;

const windowed = sales.select((c) => ({
  place: rank().over({ partitionBy: ['region', c.paid], orderBy: desc('price') }),
  rows: count().over({ rows: [1, 2] }),
  total: c.price.sum().over(),
  moving: c.qty.avg().over({ orderBy: 'day', rows: [-2, 0] }),
  weekly: c.qty.sum().over({ orderBy: 'day', range: [{ days: -6 }, null] }),
  before: c.qty.sum().over({ orderBy: 'day', rows: [null, -1] }),
  shifted: c.qty.sum().over({ rows: [offset, 0] }),
  paid: c.qty.sum().where(c.paid).over(),
  previous: c.id.lag().over({ orderBy: 'day' }),
  next: c.qty.lead(1, 0).over({ orderBy: 'day' }),
  second: c.price.nth(2, { ignoreNulls: true }).over(),
  change: c.qty.sub(c.qty.first().over({ orderBy: 'day' })),
}));
expectTypeOf(rowOf(windowed)).toEqualTypeOf<{
  place: number;
  rows: number;
  total: Decimal;
  moving: number;
  weekly: number;
  before: number | null;
  shifted: number | null;
  paid: number | null;
  previous: bigint | null;
  next: number;
  second: Decimal | null;
  change: number;
}>();

// @ts-expect-error It has no window.
sales.derive({ place: rowNumber() });
// @ts-expect-error No such column.
sales.derive({ place: rowNumber().over({ partitionBy: 'regoin' }) });
// @ts-expect-error No such column.
sales.derive({ place: rowNumber().over({ orderBy: ['day', desc('prize')] }) });
// @ts-expect-error The default is not a number.
sales.derive((c) => ({ previous: c.qty.lag(1, true).over() }));
