import { describe, expect, test } from 'vitest';
import { asc, desc, MemoryBudget } from '../../../src/index.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { firstDifference, generated, linesOf } from '../tables.js';

const items = await generated(
  'items',
  60_000,
  `repeat('shared prefix ', 15) || (hash(id) % 5000) as prefixed,
   repeat('a', (hash(id + 1) % 70)::integer) || ['', chr(0), chr(1), chr(2), chr(0) || chr(0), 'é'][1 + id % 6] as nested,
   case when id % 7 > 0 then (hash(id) % 3)::integer end as few,
   'the same in every row' as same,
   ((hash(id) % 100)::hugeint - 50)::decimal(38,0) * 18446744073709551616 + (id % 300) as wide,
   case id % 50 when 0 then 'nan' when 1 then '-inf' when 2 then '-0' when 3 then '0' else sin(id) end::double as float`,
);

describe.each(['one thread', 'workers only'])('with %s', (name) => {
  test.each([
    ['prefixed', ['prefixed']],
    ['prefixed desc', [desc('prefixed')]],
    ['nested', ['nested']],
    ['nested desc, few nulls first', [desc('nested'), asc('few', { nulls: 'first' })]],
    ['few desc nulls last', [desc('few')]],
    ['same', ['same']],
    ['same, few nulls last, prefixed, id desc', ['same', 'few', 'prefixed', desc('id')]],
    ['wide desc', [desc('wide')]],
    ['float', ['float']],
  ])('a large sort by %s is in order, and ties keep theirs', async (order, keys) => {
    const rows = await items
      .sort(...keys)
      .select('id')
      .toArray(SETTINGS[name]);
    const expected = await query(`select id from items order by ${order}, id`);
    expect(firstDifference(linesOf(rows), linesOf(expected))).toBeUndefined();
  });

  test.each([
    ['id desc', [desc('id')], 10],
    ['few nulls first, float desc', [asc('few', { nulls: 'first' }), desc('float')], 10],
    ['few desc nulls last', [desc('few')], 55_000],
    ['float desc', [desc('float')], 1500],
    ['nested desc', [desc('nested')], 100],
    ['wide', ['wide'], 1],
  ])('the first rows by %s are found among large batches', async (order, keys, limit) => {
    const rows = await items
      .sort(...keys)
      .limit(limit)
      .select('id')
      .toArray(SETTINGS[name]);
    const expected = await query(`select id from items order by ${order}, id limit ${limit}`);
    expect(firstDifference(linesOf(rows), linesOf(expected))).toBeUndefined();
  });

  test('every column stays with its row', async () => {
    const rows = await items.drop('float').sort('nested').toArray(SETTINGS[name]);
    const expected = await query('select * exclude float from items order by nested, id');
    expect(firstDifference(linesOf(rows), linesOf(expected))).toBeUndefined();
  });

  test('a sort that outgrows the budget spills, and gives everything back', async () => {
    const memory = new MemoryBudget('24MiB');
    const { rows, total } = await withStats(items.sort('prefixed').select('id'), { ...SETTINGS[name], memory });
    const expected = await query('select id from items order by prefixed, id');
    expect(firstDifference(linesOf(rows), linesOf(expected))).toBeUndefined();
    expect(total('sort', 'spilledBytes')).toBeGreaterThan(0);
    expect(memory.used).toBe(0);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });
});
