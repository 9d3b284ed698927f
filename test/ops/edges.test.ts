import { describe, expect, test } from 'vitest';
import { col, count, fromRows, range, scanNdjson } from '../../src/index.js';

const sales = fromRows([
  { id: 1, qty: 5 },
  { id: 2, qty: 7 },
]);
const none = sales.filter((c) => c.qty.gt(99));

describe.each([
  ['a callback of rows', none.mapRows((row) => row)],
  ['a callback of batches', none.mapBatches((batch) => batch)],
  ['an array', fromRows([])],
  ['NDJSON', scanNdjson(new Uint8Array())],
])('%s without rows', (_, empty) => {
  test('has no distinct row', async () => expect(await empty.distinct().count()).toBe(0));

  test('has no group', async () => expect(await empty.groupBy('id').agg({ rows: count() }).count()).toBe(0));

  test('holds no value', async () => expect(await sales.filter(col('id').isIn(empty).not()).count()).toBe(2));

  test('takes any frame', async () => {
    const week = col('qty')
      .sum()
      .over({ orderBy: 'id', range: [{ days: -6 }, 0] });
    expect(await empty.derive({ week }).toArray()).toEqual([]);
  });

  test('adds no column to a union that is used twice', async () => {
    const all = sales.union(empty);
    const pairs = all.join(all.rename({ qty: 'before' }), { on: 'id' }).select('qty', 'before');
    expect(await pairs.sort('qty').toArray()).toEqual([
      { qty: 5, before: 5 },
      { qty: 7, before: 7 },
    ]);
  });
});

test("a callback without rows does not pass off the other side's column as its own", async () => {
  const total = (options?) =>
    none
      .mapRows((row) => row, options)
      .join(sales, { on: 'id', type: 'full' })
      .agg({ qty: col('qty').sum() })
      .toArray();
  await expect(total()).rejects.toThrow(/"qty" may be its column or the right side's/);
  expect(await total({ schema: { qty: 'float64' } })).toEqual([{ qty: null }]);
});

test.each([
  ['inner', ['12']],
  ['left', ['12', 'x']],
  ['full', ['12', 'x']],
  ['anti', ['x']],
])('a guard in the condition of a join of type %s keeps a cast from failing', async (type, expected) => {
  const left = fromRows([
    { kind: 'number', text: '12' },
    { kind: 'word', text: 'x' },
  ]);
  const where = (l, r) => l.kind.eq('number').and(l.text.cast('int32').eq(r.id));
  const rows = await left
    .join(range(10, 13).filter(col('id').eq(12)), { type, where })
    .sort('text')
    .toArray();
  expect(rows.map(({ text }) => text)).toEqual(expected);
});

test.each([
  [52, '8MiB'],
  [365, '32MiB'],
])('a pivot of %i columns fits %s', async (width, memory) => {
  const days = Array.from({ length: width }, (_, day) => day);
  const totals = await range(0, 20_000)
    .derive((c) => ({ customer: c.id.mod(5003), day: c.id.mod(width), price: c.id.cast('decimal(12,2)') }))
    .groupBy('customer')
    .pivot('day', days, (c) => c.price.sum())
    .agg({ customers: count(), first: col('0').sum() })
    .toArray({ memory });
  const terms = Math.ceil(20_000 / width);
  expect(totals).toEqual([{ customers: 5003, first: `${(width * terms * (terms - 1)) / 2}.00` }]);
});
