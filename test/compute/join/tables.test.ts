// Each way in which a table finds keys and holds text, built by one thread and by several.
import { expect, test } from 'vitest';
import { col, count } from '../../../src/index.js';
import { generated, linesOf } from '../../ops/tables.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';

const columns = (key: string): string => `
  nullif(${key}, 7) as dense, (${key}) * 1000003 as sparse, (${key})::bigint * 9000000000000 - 7 as wide,
  ((${key}) % 30)::smallint as low, (${key}) // 30 as high, (${key}) % 2 = 0 as even, (${key}) / 4 as fraction,
  'key ' || nullif(${key}, 9) as text, [${key}, null] as list,
  nullif(${key}, 5) * 1001 as gapped, (${key})::bigint * 25 as spaced,
  case when id % 11 = 0 then null when id > 250 then 'late ' || id % 3 else 'early ' || id % 4 end as label`;
const probe = await generated('table_probe', 900, columns('(id * 7) % 400 - 20'));
const builds = {
  unique: await generated('table_unique', 300, columns('id')),
  repeated: await generated('table_repeated', 300, columns('id % 110')),
};
const KEYS = [
  'dense',
  'sparse',
  'wide',
  'low,high',
  'even,sparse',
  'even,wide',
  'fraction',
  'text',
  'text,low',
  'list',
  'gapped',
  'even,spaced',
];
const ALL_SETTINGS = [
  ...Object.entries(SETTINGS),
  ['many parts', tuned({ threads: 3 }, { batchRows: 16, forceWorkers: true })],
];

test.each(KEYS.map((keys, place) => [keys, place] as const))('a table finds %s', async (keys, place) => {
  for (const [turn, [name, build]] of Object.entries(builds).entries()) {
    const type = ['left', 'inner', 'full'][(place + turn) % 3] as 'left';
    const expected = await query(`
      select r.label, count(*)::integer as n, count(l.id)::integer as lefts, max(l.id * r.id) as most, min(r.text) as text
      from table_probe as l ${type} join table_${name} as r using (${keys}) group by all order by 1 nulls last`);
    const on = keys.split(',');
    const grouped = probe
      .select('id', ...on)
      .join(build.derive({ other: col('id'), shown: col('text') }).select('other', 'shown', 'label', ...on), {
        on,
        type,
      })
      .groupBy('label')
      .agg((c) => ({ n: count(), lefts: c.id.count(), most: c.id.mul(c.other).max(), text: c.shown.min() }))
      .sort('label');
    for (const [setting, options] of ALL_SETTINGS.filter((_, at) => (at + place + turn) % 3 === 0))
      expect(linesOf(await grouped.toArray(options)), `${name}, ${setting}`).toEqual(linesOf(expected));
  }
});

test.each([
  ['in the heap', {}],
  ['on disk', { allowance: 2 ** 19 }],
])('threads build a table of text that comes encoded, %s', async (name, tuning) => {
  const table = `table_encoded_${name.length}`;
  const labels = "case when id % 13 > 0 then 'group ' || id // 9000 || ', kind ' || id % 5 end as label";
  const rows = await generated(table, 30_000, `${labels}, 'name ' || id % 20000 as name`);
  const expected = await query(`
    select r.label, count(*)::integer, sum(l.id)::bigint, max(l.label)
    from ${table} as l join ${table} as r using (name) group by all order by 1 nulls last`);
  const grouped = rows
    .join(rows.derive({ id: col('id').add(1) }), { on: 'name' })
    .groupBy('label_right')
    .agg({ n: count(), total: col('id').sum(), most: col('label').max() })
    .sort('label_right');
  const result = await withStats(grouped, tuned({ threads: 3 }, { batchRows: 2000, forceWorkers: true, ...tuning }));
  expect(linesOf(result.rows)).toEqual(linesOf(expected));
  expect(result.total('join build', 'spilledBytes') > 0).toBe('allowance' in tuning);
});

test('a scan drops the combinations of keys that the build side lacks', async () => {
  const grid = await generated('table_grid', 2500, 'id // 50 as x, (id % 50)::bigint as y');
  const diagonal = await generated('table_diagonal', 50, 'id as x, id::bigint as y');
  const { rows, total } = await withStats(grid.join(diagonal, { on: ['x', 'y'] }), {});
  expect(rows).toHaveLength(50);
  expect(total('scan', 'rows')).toBeLessThan(150);
});
