import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type DuckDB, openDuckDB } from '../../../bench/duckdb.js';
import { coalesce, col, count, desc, from, type Pipeline, scanParquet, when } from '../../../src/index.js';
import { failure } from '../../plan/plans.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
const [path, variantPath] = [join(folder, 'nested.parquet'), join(folder, 'variant.parquet')];
const table = scanParquet(path);
let duckdb: DuckDB;

/** A number below `range` that looks random, and is null once in a while. */
const random = (range: number, salt: string) => `nullif(hash(${salt}) % ${range + 1}, ${range})::INT`;
const sometimes = (value: string, salt: string) => `CASE WHEN hash(${salt}) % 7 > 0 THEN ${value} END`;
const listOf = (item: string, salt: string, name = 'x') =>
  sometimes(`[${item} FOR ${name} IN range((hash(${salt}, 'size') % 4)::INT)]`, salt);

beforeAll(async () => {
  duckdb = await openDuckDB({ threads: '1' });
  await duckdb.connection.run(`
    CREATE TABLE t AS SELECT
      i::INT AS id,
      ${random(9, 'i, 1')} - 4 AS at,
      'k' || ${random(4, 'i, 2')} AS word,
      ${listOf(random(3, 'i, x, 3'), 'i, 4')} AS numbers,
      ${listOf(`${random(3, 'i, x, 5')}::BIGINT`, 'i, 6')} AS wide,
      ${listOf(`['1', '20', 'no', ''][${random(4, 'i, x, 7')} + 1]`, 'i, 8')} AS tags,
      ${listOf(listOf(random(3, 'i, x, y'), 'i, x, 9', 'y'), 'i, 10')} AS grid,
      ${listOf(sometimes(`{sku: 's' || ${random(50, 'i, x, 11')}, qty: ${random(5, 'i, x, 12')}, gift: x = 1}`, 'i, x, 13'), 'i, 14')} AS lines,
      ${sometimes(`{name: 'n' || ${random(3, 'i, 15')}, age: ${random(3, 'i, 16')}, home: ${sometimes(`{city: 'c' || ${random(3, 'i, 17')}, zip: ${random(2, 'i, 18')}}`, 'i, 19')}}`, 'i, 20')} AS person,
      map_from_entries(${listOf(`{k: 'k' || (x + i % 2), v: {label: 'v' || i, rank: ${random(9, 'i, x, 21')}}}`, 'i, 22')}) AS named,
      map_from_entries(${listOf(`{k: (x - 1)::INT, v: 'v' || ${random(9, 'i, x, 23')}}`, 'i, 24')}) AS numbered,
      to_months(${random(2, 'i, 25')}) + to_seconds(${random(2, 'i, 26')}) AS wait
    FROM range(600) AS r(i);
    COPY t TO '${path}';
    COPY (SELECT id::INT AS id, 5 AS five, json::JSON::VARIANT AS v FROM (VALUES
      (0, '{"a": 5, "b": {"c": "x"}, "list": [1, 2, 3]}'),
      (1, '{"a": 5.25, "b": {"c": "y", "d": true}, "list": []}'),
      (2, '{"a": "many", "b": null}'),
      (3, '[7, 8]'),
      (4, NULL)) AS r(id, json)) TO '${variantPath}'`);
});
afterAll(() => duckdb.close());

/** Rows in a form that both engines' values come to. */
function plain(rows: unknown): unknown {
  const replace = (_: string, value: unknown) => {
    if (value instanceof Map) return [...value].map(([key, value]) => ({ key, value }));
    return typeof value === 'bigint' ? Number(value) : value;
  };
  return JSON.parse(JSON.stringify(rows, replace));
}

async function query(sql: string): Promise<unknown> {
  return plain((await duckdb.connection.runAndReadAll(sql)).getRowObjectsJS());
}

const person = col('person');
const numbers = col('numbers');
const named = col('named');

const QUERIES: Record<string, [(source: Pipeline) => Pipeline<unknown>, string]> = {
  fields: [
    (t) => t.select({ a: person.field('age'), b: person.field('home'), c: person.field('home').field('city') }),
    'SELECT person.age AS a, person.home AS b, person.home.city AS c FROM t',
  ],
  'items of lists': [
    (t) =>
      t.select({
        a: numbers.get(0),
        b: col('tags').get(-1),
        c: col('grid').get(col('at')),
        d: col('lines').get(col('at').cast('int64')),
        e: col('grid').get(1).get(-2),
        f: numbers.get(2 ** 40),
      }),
    `SELECT numbers[1] AS a, tags[-1] AS b, grid["at" + ("at" >= 0)::INT] AS c, lines["at" + ("at" >= 0)::INT] AS d,
      grid[2][-2] AS e, NULL AS f FROM t`,
  ],
  'values of maps': [
    (t) =>
      t.select({
        a: named.get('k1').field('rank'),
        b: named.get(col('word')).field('rank'),
        c: col('numbered').get(col('at').add(1)),
        d: col('numbered').get(col('at').div(2)),
        e: col('numbered').get(0.5),
      }),
    `SELECT named['k1'].rank AS a, named[word].rank AS b, numbered["at" + 1] AS c,
      CASE WHEN "at" % 2 = 0 THEN numbered["at" // 2] END AS d, NULL AS e FROM t`,
  ],
  'sizes and nulls': [
    (t) => t.select({ a: col('lines').size(), b: named.size(), c: person.isNull(), d: col('grid').get(0).size() }),
    'SELECT len(lines) AS a, cardinality(named) AS b, person IS NULL AS c, len(grid[1]) AS d FROM t',
  ],
  comparisons: [
    (t) => t.select({ a: numbers.eq(col('wide')), b: numbers.neq(col('grid').get(0)), c: numbers.lt(col('wide')) }),
    'SELECT numbers = wide AS a, numbers <> grid[1] AS b, numbers < wide AS c FROM t',
  ],
  choices: [
    (t) =>
      t.select({
        a: coalesce(numbers, col('wide')),
        b: when(col('at').gt(0), col('lines').get(0)).otherwise(col('lines').get(-1)).field('sku'),
        c: when(col('at').gt(0), named),
      }),
    `SELECT coalesce(numbers, wide) AS a, (CASE WHEN "at" > 0 THEN lines[1] ELSE lines[-1] END).sku AS b,
      CASE WHEN "at" > 0 THEN named END AS c FROM t`,
  ],
  casts: [
    (t) =>
      t.select({
        a: col('tags').tryCast('list<int32>'),
        b: col('grid').cast('list<list<string>>'),
        c: person.field('home').cast('struct<zip: float64, city: string>'),
        d: col('numbered').cast('map<string, string>'),
        e: col('numbered').tryCast('map<uint8, string>').isNull(),
        f: col('grid').cast('string'),
      }),
    `SELECT TRY_CAST(tags AS INT[]) AS a, grid::VARCHAR[][] AS b, person.home::STRUCT(zip DOUBLE, city VARCHAR) AS c,
      numbered::MAP(VARCHAR, VARCHAR) AS d, coalesce(cardinality(numbered) > 0, true) AS e, to_json(grid)::VARCHAR AS f FROM t`,
  ],
  'a filter on other parts than the result': [
    (t) =>
      t
        .filter(person.field('home').field('zip').eq(1).and(col('lines').get(0).field('qty').gt(0)))
        .limit(50)
        .filter(person.field('age').gt(0))
        .select({ name: person.field('name') }),
    'SELECT person.name FROM (FROM t WHERE person.home.zip = 1 AND lines[1].qty > 0 LIMIT 50) WHERE person.age > 0',
  ],
  'sort keys': [
    (t) => t.sort(desc(person.field('home')), 'grid').select({ id: col('id'), name: person.field('name') }),
    'SELECT id, person.name FROM t ORDER BY person.home DESC, grid, id',
  ],
  'group keys': [
    (t) =>
      t
        .groupBy('numbers', 'person')
        .agg({ rows: count(), lines: col('lines').count() })
        .sort('numbers', 'person'),
    'SELECT numbers, person, count(*) AS rows, count(lines) AS lines FROM t GROUP BY ALL ORDER BY numbers, person',
  ],
  extremes: [
    (t) =>
      t
        .groupBy('at')
        .agg({ a: col('grid').min(), b: col('lines').max(), c: person.max().where(col('at').gt(0)) })
        .sort('at'),
    'SELECT "at", min(grid) AS a, max(lines) AS b, max(person) FILTER ("at" > 0) AS c FROM t GROUP BY ALL ORDER BY "at"',
  ],
  intervals: [
    (t) =>
      t
        .groupBy('wait')
        .agg({ first: col('id').min(), same: col('wait').eq(col('wait')), rows: count() })
        .drop('wait')
        .sort('first'),
    'SELECT min(id) AS first, wait = wait AS same, count(*) AS rows FROM t GROUP BY wait ORDER BY first',
  ],
};

describe.each(Object.entries(QUERIES))('%s', (_, [build, sql]) => {
  it.each(Object.entries(SETTINGS))('as in DuckDB: %s', async (_, options) => {
    expect(plain(await build(table).toArray(options))).toEqual(await query(sql));
  });

  it('as in DuckDB, from Arrow', async () => {
    expect(plain(await build(from(await table.toTable())).toArray())).toEqual(await query(sql));
  });
});

it('takes the last of the entries with one key', async () => {
  const merged = col('numbered').cast('map<bool, string>').get(true);
  expect(await table.select({ merged }).toArray()).toEqual(
    await query('SELECT CASE cardinality(numbered) WHEN 3 THEN numbered[1] ELSE numbered[-1] END AS merged FROM t'),
  );
});

it('keeps nested extremes whose best rows change all the time', async () => {
  const rising = join(folder, 'rising.parquet');
  await duckdb.connection.run(
    `COPY (SELECT (i % 500)::INT AS key, [i::INT, 0, 0, 0] AS value FROM range(20000) AS r(i)) TO '${rising}'`,
  );
  const greatest = scanParquet(rising)
    .groupBy('key')
    .agg({ value: col('value').max() })
    .sort('key');
  expect(await greatest.toArray(SETTINGS['a tiny budget, unoptimised'])).toEqual(
    Array.from({ length: 500 }, (_, key) => ({ key, value: [19_500 + key, 0, 0, 0] })),
  );
});

it('names the nested value that a cast fails on, and minds only the rows that are used', async () => {
  const converted = col('tags').cast('list<int32>');
  const single = col('tags').size().eq(1);
  const refused = table.filter(single.and(col('tags').get(0).eq('no'))).select({ converted });
  await expect(refused.toArray()).rejects.toEqual(failure(`'["no"]' is not a valid list<int32>`, 'INVALID_VALUE'));
  const guarded = table.select({ value: when(single.and(col('tags').get(0).eq('20')), converted) });
  expect(await guarded.toArray()).toEqual(await query(`SELECT CASE WHEN tags = ['20'] THEN [20] END AS value FROM t`));
});

it('reads fewer bytes for fewer leaves', async () => {
  const bytesFor = async (pipeline: Pipeline<unknown>) => {
    const reports: number[] = [];
    await pipeline.toArray({ onProgress: (stats) => void reports.push(stats.bytesRead) });
    return reports.at(-1)!;
  };
  const large = join(folder, 'large.parquet');
  await duckdb.connection.run(
    `COPY (SELECT [{note: sha256(i::VARCHAR), flag: i % 2 = 0}] AS lines FROM range(40000) AS r(i)) TO '${large}'`,
  );
  const source = scanParquet(large, { read: { smallFile: 0 } });
  const whole = await bytesFor(source.agg({ last: col('lines').get(0).field('note').max() }));
  expect(await bytesFor(source.agg({ items: col('lines').size().sum() }))).toBeLessThan(whole / 5);
  expect(await bytesFor(source.filter(col('lines').get(0).field('flag')).agg({ rows: count() }))).toBeLessThan(
    whole / 5,
  );
});

describe.each(Object.entries(SETTINGS))('variants: %s', (_, options) => {
  const v = col('v');
  const valuesOf = async (value: typeof v | ReturnType<typeof v.size> | ReturnType<typeof v.isNull>) =>
    (await scanParquet(variantPath).select({ value }).toArray(options)).map((row) => row.value);

  it('gives their parts', async () => {
    expect(await valuesOf(v.field('b').get('c'))).toEqual(['x', 'y', null, null, null]);
    expect(await valuesOf(v.field('b'))).toEqual([{ c: 'x' }, { c: 'y', d: true }, null, null, null]);
    expect(await valuesOf(v.field('list').get(-1).cast('int32'))).toEqual([3, null, null, null, null]);
    expect(await valuesOf(v.get(col('id').sub(2)).cast('int32'))).toEqual([null, null, null, 8, null]);
    expect(await valuesOf(v.field('list').size())).toEqual([3, 0, null, null, null]);
  });

  it('takes one that holds null for null', async () => {
    const b = v.field('b');
    expect(await valuesOf(b.isNull())).toEqual([false, false, true, true, true]);
    expect(await valuesOf(coalesce(b.field('d'), v.field('list').get(0), v.field('a')).cast('string'))).toEqual([
      '1',
      'true',
      'many',
      null,
      null,
    ]);
    expect(await valuesOf(coalesce(b, v.field('a')).eq('many'))).toEqual([false, false, true, null, null]);
    expect(await scanParquet(variantPath).agg({ values: b.count() }).toArray(options)).toEqual([{ values: 2 }]);
  });

  it('converts and compares them', async () => {
    const a = v.field('a');
    expect(await valuesOf(a.tryCast('float64'))).toEqual([5, 5.25, null, null, null]);
    expect(await valuesOf(a.gt(5))).toEqual([false, true, null, null, null]);
    expect(await valuesOf(a.isIn(['many']))).toEqual([false, false, true, null, null]);
    expect(await valuesOf(col('five').cast('float64').eq(a))).toEqual([true, false, null, null, null]);
    await expect(valuesOf(a.cast('float64'))).rejects.toEqual(failure('many', 'INVALID_VALUE'));
  });
});
