// Each way in which a table finds keys and holds text, built by one thread and by several.
import { expect, test } from 'vitest';
import { col, count } from '../../../src/index.js';
import { generated, linesOf } from '../../ops/tables.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS, tuned } from '../../support/settings.js';

const columns = (key: string): string => `
  nullif(${key}, 7) as dense, (${key}) * 1000003 as sparse, (${key})::bigint * 9000000000000 - 7 as wide,
  ((${key}) % 30)::smallint as low, (${key}) // 30 as high, (${key}) % 2 = 0 as even, (${key}) / 4 as fraction,
  'key ' || nullif(${key}, 9) as text, [${key}, null] as list,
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
    for (const [setting, options] of ALL_SETTINGS)
      expect(linesOf(await grouped.toArray(options)), `${name}, ${setting}`).toEqual(linesOf(expected));
  }
});
