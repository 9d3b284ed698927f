import { describe, expect, test } from 'vitest';
import { col, from, fromRows, range } from '../../src/index.js';
import * as ops from '../../src/pipeline/transforms/ops.js';
import { query } from '../oracle/duckdb.js';
import { SETTINGS } from '../support/settings.js';
import { casesFor, expectRowsOf, measured, seeded } from './runs.js';
import { generated } from './tables.js';

const stock = await generated(
  'stock',
  500,
  `${seeded(1, 400)} as item, ${seeded(2, 50)} as qty, 'ø' || ${seeded(3, 9)} as note, (id / 4)::decimal(9,2) as price`,
);
// Only keys that the target lacks are repeated.
const changes = await generated(
  'changes',
  400,
  `(case when id % 11 = 0 then null when id < 300 then id + 150 else 500 + id % 7 end)::bigint as item,
   ${seeded(4, 50)}::bigint as qty, 'é' || ${seeded(5, 9)} as note`,
);

const CLAUSES = {
  matched: {
    sql: `when matched and s.qty < 10 then delete
      when matched and s.qty < t.qty then update set qty = t.qty + s.qty, price = s.qty
      when matched and s.qty < 45 then update set note = s.note, qty = null`,
    list: [
      { when: (_, s) => s.qty.lt(10), delete: true },
      { when: (t, s) => s.qty.lt(t.qty), update: (t, s) => ({ qty: t.qty.add(s.qty), price: s.qty }) },
      { when: (_, s) => s.qty.lt(45), update: (_, s) => ({ note: s.note, qty: null }) },
    ],
  },
  notMatched: {
    sql: `when not matched and s.qty > 30 then insert (item, qty, price) values (s.item, s.qty, 0.5)
      when not matched and s.qty > 5 then insert (id, note) values (s.id, s.note)`,
    list: [
      { when: (s) => s.qty.gt(30), insert: (s) => ({ item: s.item, qty: s.qty, price: 0.5 }) },
      { when: col('qty').gt(5), insert: (s) => ({ id: s.id, note: s.note }) },
    ],
  },
  notMatchedBySource: {
    sql: `when not matched by source and t.qty > 40 then delete
      when not matched by source then update set note = 'stale'`,
    list: [{ when: (t) => t.qty.gt(40), delete: true }, { update: { note: 'stale' } }],
  },
};
const ALL = Object.keys(CLAUSES);

describe.each(Object.entries(SETTINGS))('merge with %s', (setting, options) => {
  test.each(
    casesFor(setting, [
      [ALL, 500, 400],
      [['matched'], 500, 400],
      [['notMatched'], 200, 400],
      [ALL, 0, 100],
      [ALL, 100, 0],
    ]),
  )('agrees with DuckDB on %j, for %i and %i rows', async (kinds, targets, sources) => {
    await query(`create or replace table merged as from stock where id < ${targets}`);
    await query(`merge into merged t using (from changes where id < ${sources}) s on t.item = s.item
      ${kinds.map((kind) => CLAUSES[kind].sql).join(' ')}`);
    const merged = stock.filter(col('id').lt(targets)).merge(changes.filter(col('id').lt(sources)), {
      on: 'item',
      ...Object.fromEntries(kinds.map((kind) => [kind, CLAUSES[kind].list])),
    });
    const { rows, stats } = await measured(merged, options);
    await expectRowsOf('from merged', rows);
    if (setting === 'spilling everything' && targets === 500) expect(stats.spilledBytes).toBeGreaterThan(0);
  });

  test('names the key that has two source rows', async () => {
    const twice = changes.union(changes.filter(col('item').eq(151)));
    const merged = range(0, 300).merge(twice, { on: { id: 'item' }, matched: [{ delete: true }] });
    await expect(merged.count(options)).rejects.toMatchObject({
      code: 'INVALID_VALUE',
      message: expect.stringContaining('2 source rows for the target row with id = 151'),
    });
  });
});

describe('merge', () => {
  const update = (values) => stock.merge(changes, { on: 'item', matched: [{ update: values }] });

  test("keeps the target's types", async () => {
    expect(String(await update((_, s) => ({ qty: s.qty, price: 1 })).schema())).toBe(String(await stock.schema()));
  });

  test.each([
    ['qty', (_, s) => ({ qty: s.qty.add(2n ** 40n) })],
    ['qty', () => ({ qty: 1.5 })],
    ['price', (t) => ({ price: t.price.mul(1.001) })],
  ])('refuses to lose part of a value for %s', async (name, values) => {
    await expect(update(values).toArray()).rejects.toMatchObject({
      code: 'INVALID_VALUE',
      message: expect.stringMatching(`column "${name}" .* without loss`),
    });
  });

  test('does not compute a clause for rows that it does not apply to', async () => {
    const matched = [{ when: (_, s) => s.qty.mod(2).eq(0), update: (_, s) => ({ qty: s.qty.div(2) }) }];
    expect(await stock.merge(changes, { on: 'item', matched }).toArray()).toHaveLength(500);
  });

  test('takes streams, even empty ones', async () => {
    const rows = [{ id: 1, qty: 2 }];
    const upsert = {
      on: 'id',
      matched: [{ update: (_, s) => ({ qty: s.qty }) }],
      notMatched: [{ insert: (s) => ({ id: s.id, qty: s.qty }) }],
    };
    expect(await fromRows([]).merge(fromRows(rows.values()), upsert).toArray()).toEqual(rows);
    expect(await fromRows(rows.values()).merge(fromRows([]), upsert).toArray()).toEqual(rows);
  });

  test('is a transform, as is joinAsOf', async () => {
    const remove = ops.merge(range(0, 2), { on: 'id', matched: [{ delete: true }] });
    const lookUp = ops.joinAsOf(range(0, 9, 3).rename({ id: 'since' }), { on: { id: 'since' } });
    expect(
      await from(lookUp(remove(range(0, 4))))
        .sort('id')
        .toArray(),
    ).toEqual([
      { id: 2, since: 0 },
      { id: 3, since: 3 },
    ]);
  });

  test('merges more than its budget holds', async () => {
    const table = (start) => range(start, start + 200_000).derive((c) => ({ value: c.id }));
    const merged = table(0).merge(table(100_000), {
      on: 'id',
      matched: [{ update: { value: 0 } }],
      notMatched: [{ insert: (s) => ({ id: s.id }) }],
    });
    const totals = merged.agg((c) => ({ ids: c.id.count(), values: c.value.count(), most: c.value.max() }));
    const { rows, stats } = await measured(totals, { memory: '4MiB', threads: 1 });
    expect(rows).toEqual([{ ids: 300_000, values: 200_000, most: 99_999 }]);
    expect(stats.spilledBytes).toBeGreaterThan(0);
  });

  test.each([
    [{}, /needs a clause/],
    [{ matched: [{}] }, /either `update` or `delete: true`/],
    [{ matched: [{ delete: true }, { delete: true }] }, /only the last/],
    [{ notMatched: [{ delete: true }] }, /no option "delete"/],
    [{ matched: [{ update: { qyt: 1 } }] }, /target of merge\(\).*No column "qyt"/],
    [{ matched: [{ update: (_, s) => ({ qty: s.note }) }] }, /Cannot store .* as int32/],
    [{ notMatched: [{ insert: (s) => ({ price: s.price }) }] }, /source of merge\(\).*No column "price"/],
  ])('refuses the clauses %j', async (clauses, message) => {
    const plan = async () => stock.merge(changes, { on: 'item', ...clauses }).schema();
    await expect(plan()).rejects.toMatchObject({ code: 'INVALID_PLAN', message: expect.stringMatching(message) });
  });
});
