import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { asc, col, count, desc, range, scanParquet } from '../../../src/index.js';
import { query } from '../../oracle/duckdb.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { casesFor, expectRowsOf, measured, seeded } from '../runs.js';
import { generated } from '../tables.js';

const columns = (seed: number): string =>
  `repeat('é', ${seeded(seed, 4)}) as tag, ${seeded(seed + 1, 60)} as at_, ${seeded(seed + 2, 99)} as amount`;
const trades = await generated('trades', 300, columns(10));
const quotes = await generated('quotes', 400, columns(20));
const first = (table, rows: number) => table.filter(col('id').lt(rows));

describe.each(Object.entries(SETTINGS))('with %s', (setting, options) => {
  test.each(
    casesFor(setting, [
      ['backward', ['tag'], 300, 400],
      ['forward', ['tag'], 300, 400],
      ['backward', [], 300, 20],
      ['forward', [], 300, 20],
      ['backward', ['tag'], 30, 0],
      ['forward', ['tag'], 0, 30],
    ]),
  )('joinAsOf %s by %j agrees with DuckDB, for %i and %i rows', async (direction, by, left, right) => {
    const joined = first(trades, left).joinAsOf(first(quotes, right), { on: 'at_', by, direction });
    const { rows, stats } = await measured(joined.select('id', 'tag', 'at_', 'id_right', 'amount_right'), options);
    // DuckDB takes any of the rows that tie, so it is given only the one that must win.
    const [sign, order] = direction === 'backward' ? ['>=', 'desc'] : ['<=', 'asc'];
    await expectRowsOf(
      `select l.id, l.tag, l.at_, r.id, r.amount from (from trades where id < ${left}) l asof left join
       (from quotes where id < ${right} qualify row_number() over (partition by ${[...by, 'at_']} order by id ${order}) = 1) r
       on ${by.map((key) => `l.${key} = r.${key} and`).join('')} l.at_ ${sign} r.at_`,
      rows,
    );
    if (setting === 'spilling everything' && right === 400) expect(stats.spilledBytes).toBeGreaterThan(0);
  });

  test.each(
    casesFor(setting, [
      ['inner', ['at_', 'tag'], asc, false, 400],
      ['inner', ['at_'], desc, true, 400],
      ['semi', ['tag'], asc, true, 100],
      ['semi', ['at_'], desc, false, 60],
      ['anti', ['tag', 'at_'], asc, false, 400],
      ['anti', ['at_'], asc, true, 400],
      ['anti', ['at_'], asc, false, 0],
    ]),
  )('a sorted %s join on %j agrees with DuckDB and keeps order (%#)', async (type, on, direction, filtered, right) => {
    const keys = on.map((name) => direction(name, { nulls: direction === desc ? 'first' : 'last' }));
    const where = filtered ? (l, r) => l.amount.gt(r.amount.add(30)) : undefined;
    const joined = trades.sort(...keys).join(first(quotes, right).sort(...keys), { on: on.toReversed(), type, where });
    const shown = type === 'inner' ? ['id', 'id_right'] : ['id'];
    const { rows, operators } = await measured(joined.sort(...keys).select(...shown, ...on), options);
    const sql = `from trades l ${type} join (from quotes where id < ${right}) r
      on ${on.map((key) => `l.${key} = r.${key}`).join(' and ')} ${filtered ? 'and l.amount > r.amount + 30' : ''}`;
    const sorted = on.map((key) => `l.${key}`);
    await expectRowsOf(`select l.id, ${type === 'inner' ? 'r.id,' : ''} ${sorted} ${sql}`, rows);
    const order = sorted.map((key) => `${key} ${direction === desc ? 'desc nulls first' : 'nulls last'}`);
    await expectRowsOf(
      `select row_number() over (order by ${order}), ${sorted} ${sql}`,
      rows.map((row, index) => [index + 1, ...on.map((key) => row[key])]),
    );
    if (setting.includes('unoptimised')) return;
    expect(operators).toContain('merge join');
    expect(operators.filter((name) => name === 'sort')).toHaveLength(2);
  });
});

describe('known order', () => {
  const sortsIn = async (pipeline) => (await pipeline.explain()).match(/Sort /g)?.length ?? 0;
  const sorted = trades.sort('tag', desc('at_'));

  test('drops a sort by a prefix, through steps that keep order', async () => {
    const kept = sorted.limit(200).filter(col('amount').gt(9)).rename({ tag: 'label' });
    expect(await sortsIn(kept.sort('label'))).toBe(1);
    expect(await kept.sort('label').toArray()).toEqual(await kept.toArray());
    expect(await sortsIn(range(0, 9).sort('id'))).toBe(0);
    expect(await sortsIn(range(9, 0, -1).sort(desc('id')))).toBe(0);
  });

  test('keeps any other sort', async () => {
    for (const keys of [['at_'], [desc('tag')], [asc('tag', { nulls: 'first' })], ['tag', desc('at_'), 'id']]) {
      expect(await sortsIn(sorted.sort(...keys))).toBe(2);
    }
    expect(await sortsIn(sorted.derive((c) => ({ tag: c.amount })).sort('tag'))).toBe(2);
    expect(await sortsIn(range(9, 0, -1).sort('id'))).toBe(1);
  });

  test('merges only sides that are sorted alike', async () => {
    expect(await range(0, 9).join(trades.sort('id'), { on: 'id' }).explain()).toContain('Merge join inner on');
    expect(
      await range(0, 9)
        .join(trades.sort(desc('id')), { on: 'id' })
        .explain(),
    ).not.toContain('Merge join');
    expect(await range(0, 9).join(trades, { on: 'id' }).explain()).not.toContain('Merge join');
  });
});

describe('under a small budget', () => {
  const small = { memory: '4MiB', threads: 1 };
  const folder = temporaryFolder();

  test('a merge join sets a giant key aside', async () => {
    const oneKey = (rows) =>
      range(0, rows)
        .derive((c) => ({ key: c.id.mul(0) }))
        .sort('key');
    const joined = oneKey(3).join(oneKey(300_000), { on: 'key' });
    const { rows, stats } = await measured(
      joined.agg((c) => ({ pairs: count(), sum: c.id_right.sum() })),
      small,
    );
    expect(rows).toEqual([{ pairs: 900_000, sum: 3 * 150_000 * 299_999 }]);
    expect(stats.operators.find(({ name }) => name === 'merge join')!.spilledBytes).toBeGreaterThan(0);
  });

  test('joinAsOf sorts both sides on disk, and feeds a grouping', async () => {
    const rates = range(300_000, -1, -2).derive((c) => ({ since: c.id }));
    const joined = range(299_999, -1, -1).joinAsOf(rates, { on: 'id' });
    const ages = joined.groupBy('since').agg((c) => ({ age: c.id.sub(c.since).sum() }));
    const { rows, stats } = await measured(ages.groupBy('age').agg({ rates: count() }), small);
    expect(rows).toEqual([{ age: 1, rates: 150_000 }]);
    expect(stats.operators.filter(({ name, spilledBytes }) => name === 'sort' && spilledBytes > 0)).toHaveLength(2);
  });

  test.each(['join', 'joinAsOf'])('one sorted side of a %s leaves room to sort the other', async (method) => {
    const path = join(folder, 'side.parquet');
    await query(`copy (select range::integer as id, range * 7919 % 150000 as key, 'row ' || range as text
      from range(150000)) to '${path}'`);
    const side = () => scanParquet(path).sort('key');
    const joined = side()[method](side(), { on: 'key' });
    const stats = await joined.writeParquet(join(folder, 'joined.parquet'), { memory: '8MiB' });
    expect(stats.rows).toBe(150_000);
  });
});

describe('joinAsOf', () => {
  test('shows in explain', async () => {
    const joined = trades.joinAsOf(quotes, { on: 'at_', by: 'tag' });
    expect(await joined.explain()).toContain('Join as of at_ >= at__right by tag = tag_right');
  });

  test('filters by a right column only after choosing the nearest row', async () => {
    const joined = trades.joinAsOf(quotes, { on: 'at_' });
    const all = await joined.toArray();
    const kept = await joined.filter((c) => c.amount_right.gt(50).and(c.amount.gt(50))).toArray();
    expect(kept).toEqual(all.filter((row) => row.amount_right > 50 && row.amount > 50));
  });

  test('refuses bad options', () => {
    expect(() => trades.joinAsOf(quotes, { on: ['at_', 'id'] })).toThrow(/one key in `on`/);
    expect(() => trades.joinAsOf(quotes, { on: 'at_', direction: 'nearest' })).toThrow(/"backward" or "forward"/);
  });
});
