import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type DuckDB, openDuckDB } from '../../bench/duckdb.js';
import { col, count, desc, fromRows, grouping, type RunStats, range, scanParquet } from '../../src/index.js';
import * as ops from '../../src/pipeline/transforms/ops.js';
import { numberedFile } from '../support/numbered-files.js';
import { SETTINGS } from '../support/settings.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const path = join(temporaryFolder(), 'sales.parquet');
const sales = scanParquet(path);
const numbers = scanParquet(numberedFile({ groups: 6, groupRows: 100 }), { schema: { id: 'int32!' } });
const [id, region, shop, qty, price] = [col('id'), col('region'), col('shop'), col('qty'), col('price')];
let duckdb: DuckDB;

beforeAll(async () => {
  duckdb = await openDuckDB({ threads: '1' });
  await duckdb.connection.run(`
    CREATE TABLE sales AS SELECT
      i::INT AS id, ['north', 'süd', NULL][i % 3 + 1] AS region, nullif(i % 4, 0)::INT AS shop,
      nullif(i % 7, 0)::INT AS qty, (i / 4)::DECIMAL(12, 2) AS price,
      CASE WHEN i % 5 > 0 THEN [{ n: nullif(j, 1)::INT, tag: 't' || j } FOR j IN range(i % 4 * 3)] END AS lines,
      CASE i % 3 WHEN 0 THEN MAP { 'a': i::INT, 'b': NULL } WHEN 1 THEN MAP {} END AS labels
    FROM range(60) AS numbers(i);
    COPY sales TO '${path}'`);
});
afterAll(() => duckdb.close());

const answer = async (sql: string) => (await duckdb.connection.runAndReadAll(sql)).getRowObjectsJS();

const asText = (rows: readonly object[]): string[] =>
  rows.map((row) =>
    JSON.stringify(row, (_, value) =>
      typeof value === 'number' || typeof value === 'bigint' ? Number(Number(value).toPrecision(12)) : value,
    ),
  );

describe.each(Object.entries(SETTINGS))('under %s', (_, settings) => {
  const rowsOf = async (pipeline) => asText(await pipeline.toArray({ ...settings, decimal: 'number' }));
  const expectRows = async (pipeline, sql: string) => expect(await rowsOf(pipeline)).toEqual(asText(await answer(sql)));
  const expectGroups = async (pipeline, sql: string) =>
    expect((await rowsOf(pipeline)).sort()).toEqual(asText(await answer(sql)).sort());

  it.each([0, 1000])('subtotals of the rows from %d on are those of DuckDB', async (first) => {
    const input = sales.filter(id.gte(first));
    const from = `FROM sales WHERE id >= ${first}`;
    await expectGroups(
      input.rollup('region', 'shop').agg({
        n: count(),
        big: count().where(qty.gt(3)),
        total: price.sum(),
        mean: qty.avg(),
        least: region.min(),
        shops: shop.sum(),
        level: grouping('region').add(grouping('shop')),
      }),
      `SELECT region, shop, count(*) n, count(*) FILTER (qty > 3) big, sum(price) total, avg(qty) mean,
        min(region) AS least, sum(shop) shops, grouping(region) + grouping(shop) AS level ${from} GROUP BY ROLLUP (region, shop)`,
    );
    await expectGroups(
      input.cube('region', 'shop').agg({
        kinds: shop.countDistinct(),
        middle: qty.median(),
        spread: qty.stddev(),
        latest: qty.last(),
        ids: id.list(),
      }),
      `SELECT region, shop, count(DISTINCT shop) kinds, median(qty) middle, stddev(qty) spread,
        last(qty ORDER BY id) latest, list(id ORDER BY id) ids ${from} GROUP BY CUBE (region, shop)`,
    );
    await expectGroups(
      input
        .groupingSets(['region'], ['shop'], [], [])
        .agg({ most: qty.max(), n: count() })
        .filter(region.isNull())
        .drop('n'),
      `SELECT * FROM (SELECT region, shop, max(qty) most ${from} GROUP BY GROUPING SETS (region, shop, (), ()))
        WHERE region IS NULL`,
    );
  });

  it('pivot makes a column of each value', async () => {
    await expectGroups(
      sales.groupBy('shop').pivot('region', ['süd', null, 'west'], qty.sum().add(count())),
      `SELECT shop, sum(qty) FILTER (region = 'süd') + count(*) FILTER (region = 'süd') "süd",
        sum(qty) FILTER (region IS NULL) + count(*) FILTER (region IS NULL) "null", NULL west FROM sales GROUP BY shop`,
    );
  });

  it('explode keeps the order of rows and items', async () => {
    await expectRows(
      sales.select('lines', 'region').explode('lines', { position: 'place' }),
      'SELECT unnest(lines) AS lines, region, generate_subscripts(lines, 1) - 1 place FROM sales',
    );
    await expectRows(
      sales
        .explode('lines', { outer: true })
        .filter(qty.gt(2))
        .select({ id, tag: col('lines').field('tag') }),
      'SELECT id, unnest(if(len(lines) > 0, lines, [NULL])).tag AS tag FROM sales WHERE qty > 2',
    );
    await expectRows(
      sales.select('id', 'labels').explode('labels'),
      'SELECT id, unnest(map_entries(labels)) labels FROM sales',
    );
  });

  it('a seed gives the same sample, whatever follows it', async () => {
    const sampled = numbers.sample(0.3, { seed: 7 });
    const rows = await range(0, 600).sample(0.3, { seed: 7 }).toArray({ threads: 1 });
    expect(await sampled.toArray(settings)).toEqual(rows);
    expect(await sampled.filter((c) => c.id.gte(350)).toArray(settings)).toEqual(rows.filter((row) => row.id >= 350));
    expect(await numbers.groupBy('id').agg({}).sample(0.3, { seed: 7 }).toArray(settings)).toEqual(rows);
  });
});

it('a sample keeps about its fraction, and is the same in each use', async () => {
  const all = range(0, 100_000);
  expect(Math.abs((await all.sample(0.1, { seed: 1 }).count()) - 10_000)).toBeLessThan(400);
  expect([await all.sample(0).count(), await all.sample(1).count()]).toEqual([0, 100_000]);
  expect(await numbers.sample(0.5, { seed: 1 }).toArray()).not.toEqual(
    await numbers.sample(0.5, { seed: 2 }).toArray(),
  );
  const some = numbers.sample(0.5);
  expect(await some.join(some, { on: 'id', type: 'anti' }).count()).toBe(0);
});

it('one huge list beside a wide value explodes within a small budget', async () => {
  const row = { text: 'x'.repeat(2000), items: Array.from({ length: 30_000 }, (_, index) => index) };
  const exploded = fromRows([row], { schema: { text: 'string', items: ['int32'] } }).explode('items', {
    position: 'at',
  });
  const totals = exploded.agg((c) => ({ text: c.text.max(), inPlace: count().where(c.items.eq(c.at)) }));
  expect(await totals.toArray({ memory: '8MiB' })).toEqual([{ text: row.text, inPlace: 30_000 }]);
});

it('a rollup makes its totals from groups, unless an aggregate needs the rows', async () => {
  const steps = async (aggregate) =>
    (await sales.rollup('region').agg({ aggregate }).explain()).match(/Aggregate|Expand|Scan/g);
  expect(await steps(qty.avg())).toEqual(['Aggregate', 'Scan', 'Aggregate']);
  expect(await steps(qty.first())).toEqual(['Aggregate', 'Expand', 'Scan']);
});

it('filters and fields reach the scan through explode', async () => {
  const plan = await sales
    .explode('lines')
    .filter(qty.gt(2))
    .select({ tag: col('lines').field('tag') })
    .explain();
  expect(plan).toMatch(/columns: lines\[\]\.tag\n\s+filter: qty > 2/);
});

it('the steps are transforms too', async () => {
  const totals = sales
    .pipe(ops.explode('labels'))
    .pipe(ops.sample(1))
    .pipe(ops.rollup(['shop'], { n: count() }));
  expect(await totals.sort(desc('n')).limit(1).toArray()).toEqual([{ shop: null, n: 40 }]);
});

it.each([
  ['at least one column', () => sales.rollup().agg({})],
  ['the limit is 4096', () => sales.cube(...'abcdefghijklm').agg({})],
  ['needs a group key', () => sales.rollup('shop').agg({ total: grouping('qty') })],
  ['describes a group', () => sales.derive({ total: grouping('qty') })],
  ['needs an aggregate', () => sales.groupBy('shop').pivot('region', ['north'], qty)],
  ['twice', () => sales.groupBy('shop').pivot('qty', [1, 1], count())],
  ['a list or a map', () => sales.explode('qty')],
  ['already a column', () => sales.explode('lines', { position: 'id' })],
  ['from 0 to 1', () => sales.sample(10)],
  ['whole number', () => sales.sample(0.5, { seed: 0.5 })],
])('a mistake is named: %s', async (message, build) => {
  await expect(async () => build().schema()).rejects.toThrow(message);
});

describe('analysis', () => {
  const late = numbers.filter((c) => c.id.gte(250));
  const joined = late.join(range(300, 310).sample(1), { on: 'id' }).sort('id');

  it('shows what each operator did, and what each scan fetched and skipped', async () => {
    const text = await late.union(numbers).sort('id').explain({ analyze: true });
    expect(text).toMatch(/merge: 950 rows, [\d.]+ ms, peak [\d.]+ \w+, spilled 0 B/);
    expect(text.match(/skipped: .*/g)).toEqual([
      'skipped: 0 files, 2 row groups, 0 pages',
      'skipped: 0 files, 0 row groups, 0 pages',
    ]);
    expect(text).toMatch(/filter: id >= 250\n.*fetched: [\d.]+ \w+, 1 file, 4 row groups/);
  });

  it('follows probe sides, shared steps and callbacks', async () => {
    const chart = await joined.explain({ analyze: true, format: 'mermaid' });
    expect(chart).toMatch(/^flowchart TD/);
    expect(chart).toMatch(/Join inner.*join#58; 10 rows/);
    const some = numbers.filterRows((row) => row.id < 5).sample(1);
    const text = await some.union(some).explain({ analyze: true });
    expect(text.match(/replay: 5 rows/g)).toHaveLength(2);
    expect(chart + text).not.toContain('never started');
  });

  it('lists operators in plan order, each with its own time', async () => {
    let stats!: RunStats;
    await joined.toArray({ threads: 1, onProgress: (latest) => (stats = latest) });
    expect(stats.operators.map(({ name }) => name).join()).toMatch(
      /^read-ahead,scan,.*scan,sample,.*join build,join,.*merge/,
    );
    expect(stats.operators.find(({ name }) => name === 'join')!.elapsedMs).toBeGreaterThan(0);
  });
});
