import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { col, from, fromRows, lit, range, scanCsv, scanParquet } from '../../../src/index.js';
import * as ops from '../../../src/pipeline/transforms/ops.js';
import { connection, query } from '../../oracle/duckdb.js';
import { batchOf, Sampler } from '../../support/nested-samples.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { TYPE_NAMES } from '../../support/typed-values.js';

const folder = temporaryFolder();
const EXACT = { distinct: 'exact' };

/** For each column: its type, its SQL, and the SQL for our text of a bound, which is `@`. */
const COLUMNS = {
  id: ['int64', 'id'],
  small: ['int16', 'CASE WHEN id % 4 > 0 THEN id % 17 - 5 END::SMALLINT'],
  huge: ['uint64', '18446744073709551615::UBIGINT - (id % 3)::UBIGINT'],
  price: ['decimal(38,2)', "('9' || repeat('0', 35) || '.25')::DECIMAL(38,2) + id % 9"],
  share: ['float64', 'id % 11 + 0.5::DOUBLE'],
  name: ['string', "['größe', NULL, '日本', '', 'Zoë'][id % 5 + 1]"],
  day: ['date', "DATE '2026-01-01' + (id % 40)::INTEGER"],
  paid: ['bool', 'id % 2 = 0'],
  absent: ['int32', 'NULL::INTEGER'],
  tags: ['list<int64>', 'CASE WHEN id % 3 > 0 THEN [id % 4, 1] END', "replace(@, ' ', '')"],
  size: ['struct<w: int64>', '{w: id % 6}', `replace(replace(@, ' ', ''), '''', '"')`],
};
const NUMERIC = /^(u?int|float|decimal)/;

/** A file with each of the columns `repeats` times, and DuckDB's description of it. */
async function table(repeats: number, rows: number) {
  const path = join(folder, `${repeats}-${rows}.parquet`);
  const columns = Array.from({ length: repeats }, (_, n) =>
    Object.entries(COLUMNS).map(([stem, [type, sql, text = '@']]) => ({ name: stem + n, type, sql, text, n })),
  ).flat();
  const selected = columns.map(({ name, sql, n }) => `${sql.replaceAll('id', `(id + ${n})`)} AS ${name}`);
  await connection.run(`COPY (SELECT ${selected} FROM range(${rows}) AS ids(id)) TO '${path}'`);
  const described = [];
  for (const { name, type, text } of columns) {
    const bounds = ['min', 'max'].map((fn) => text.replace('@', `${fn}(${name})::VARCHAR`));
    const [[count, nulls, distinct, min, max, mean]] = await query(
      `SELECT count(${name})::INTEGER, (count(*) - count(${name}))::INTEGER, count(DISTINCT ${name})::INTEGER, ${bounds},
        ${NUMERIC.test(type) ? `avg(${name}::DOUBLE)` : 'NULL'} FROM '${path}'`,
    );
    described.push({ column: name, type, count, nulls, distinct, min, max, mean });
  }
  return { rows: scanParquet(path), described: described.map(rounded) };
}

const rounded = ({ mean, ...others }) => ({ ...others, mean: mean?.toPrecision(10) });
const TABLES = {
  narrow: await table(1, 120),
  wide: await table(4, 30),
  empty: await table(1, 0),
  'wide and empty': await table(4, 0),
};

describe.each(Object.entries(SETTINGS))('under %s', (_, options) => {
  it.each(Object.entries(TABLES))('agrees with DuckDB on a table that is %s', async (_, { rows, described }) => {
    expect((await rows.describe(EXACT).toArray(options)).map(rounded)).toEqual(described);
    expect((await rows.describe().toArray(options)).map(rounded)).toEqual(described);
  });
});

it('takes every type, with what can be said of it', async () => {
  const names = [...TYPE_NAMES, 'null', 'interval', 'variant', 'list<variant>', 'map<string, interval>'];
  const nulls = range(0, 3).select(Object.fromEntries(names.map((name) => [name, lit(null).cast(name)])));
  expect(await nulls.describe().toArray()).toEqual(
    names.map((type) => {
      const distinct = type.includes('variant') ? null : 0;
      return { column: type, type, count: 0, nulls: 3, distinct, min: null, max: null, mean: null };
    }),
  );
  const odd = fromRows(
    [{ v: 1, i: { days: 1 }, b: Uint8Array.of(255) }, { v: 'x', i: { days: 1 }, b: Uint8Array.of(0) }, {}],
    {
      schema: { v: 'variant', i: 'interval' },
    },
  );
  expect((await odd.describe().drop('type', 'mean').toArray()).map(Object.values)).toEqual([
    ['v', 2, 1, null, null, null],
    ['i', 2, 1, 1, null, null],
    ['b', 2, 1, 2, '00', 'ff'],
  ]);
});

it('counts the values and nulls of random nested columns', async () => {
  for (let seed = 1; seed <= 20; seed++) {
    const sampler = new Sampler(seed);
    const input = from(batchOf({ x: sampler.column(12, sampler.below(3), true) }));
    const nulls = (await input.toArray()).filter(({ x }) => x === null).length;
    expect(await input.describe().toArray(), `seed ${seed}`).toMatchObject([{ count: 12 - nulls, nulls }]);
  }
});

it('estimates within 2%, and never above the count', async () => {
  const numbers = range(0, 200_000).derive({ negated: col('id').neg(), some: col('id').mod(50_000) });
  const [id, negated, some] = await numbers.describe().toArray();
  for (const { distinct } of [id, negated]) expect(distinct).toSatisfy((n) => n > 196_000 && n <= 200_000);
  expect(Math.abs(some.distinct - 50_000)).toBeLessThan(1000);
});

it('describes a thousand columns of a stream in a small budget', async () => {
  const line = (cell) => `${Array.from({ length: 1000 }, (_, n) => cell(n))}\n`;
  const lines = [line((n) => `c${n}`), ...[0, 1, 1].map((row) => line((n) => (n % 2 ? n + row : `t${row}`)))];
  const described = await scanCsv(Readable.from(lines)).describe().toArray({ memory: '16MiB' });
  expect(described.map(({ column, distinct, max }) => [column, distinct, max])).toEqual(
    Array.from({ length: 1000 }, (_, n) => [`c${n}`, 2, n % 2 ? `${n + 1}` : 't1']),
  );
});

it('takes columns with the names that it uses itself', async () => {
  const names = ['copy', 'count', 'position', 'slot_1', 'count_1', 'column', '__proto__', ''];
  for (const all of [names, [...names, ...Array.from({ length: 40 }, (_, n) => `n${n}`)]]) {
    const input = range(0, 2).select(Object.fromEntries(all.map((name, n) => [name, col('id').add(n)])));
    expect(await input.describe().select('column', 'min').toArray()).toEqual(
      all.map((column, n) => ({ column, min: `${n}` })),
    );
  }
});

it('is a pipeline like any other', async () => {
  const sparse = TABLES.wide.rows.describe().filter(col('count').eq(0));
  expect(await sparse.select('column').limit(2).toArray()).toEqual([{ column: 'absent0' }, { column: 'absent1' }]);
  expect(await TABLES.narrow.rows.pipe(ops.describe()).describe().count()).toBe(8);
  expect(await range(0, 5).describe().explain()).toContain('approxCountDistinct(id)');
  expect(await fromRows([]).describe().filter(col('column').neq('')).toArray()).toEqual([]);
});

it('checks its options at the call', () => {
  expect(() => range(0, 1).describe({ distinct: true })).toThrow('distinct must be "estimate" or "exact", not true.');
  expect(() => range(0, 1).describe({ exact: true })).toThrow('describe() has no option "exact"');
});
