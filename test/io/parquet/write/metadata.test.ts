import { readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { col, from, scanParquet } from '../../../../src/index.js';
import { statsOf } from '../reading.js';
import { chunksOf, column, dissect, duckFile, EVERY_TYPE, generated, sql, written } from './writing.js';

const ORDER = { unordered: 0, ascending: 1, descending: 2 };

async function onlyChunk(values, type) {
  const [[chunk]] = dissect(await written(column(values, type))).chunks;
  const { statistics } = chunk;
  return {
    ...chunk,
    min: statistics.bytes(6),
    max: statistics.bytes(5),
    exact: [statistics.bool(8), statistics.bool(7)],
  };
}

describe('statistics', () => {
  it('are those that DuckDB computes', async () => {
    const source = await duckFile(
      `SELECT * EXCLUDE (text, span) FROM (SELECT ${EVERY_TYPE} FROM range(3000) AS numbers(i))`,
    );
    const path = await written(scanParquet(source));
    const summaries = async (file) =>
      (await chunksOf(file))
        .filter(({ path_in_schema }) => !path_in_schema.includes(','))
        .map((chunk) => [
          chunk.path_in_schema,
          chunk.stats_min_value?.replace(/^-0\.0$/, '0.0'),
          chunk.stats_max_value,
          chunk.stats_null_count,
        ]);
    expect(await summaries(path)).toEqual(await summaries(source));
    const { footer, chunks } = dissect(path);
    expect(footer.structs(7).map(({ member }) => member)).toEqual(chunks[0].map(() => 1));
    expect(footer.int(1)).toBe(1);
    expect(footer.text(6)).toBe(`spillway version ${JSON.parse(readFileSync('package.json', 'utf8')).version}`);
  });

  it.each([
    [new arrow.Float64(), '0000000000000080', '0000000000000000'],
    [new arrow.Float32(), '00000080', '00000000'],
    [new arrow.Float16(), '0080', '0000'],
  ])('leave NaN out and take in both zeros: %s', async (type, negativeZero, zero) => {
    for (const value of [0, -0]) {
      const { min, max, statistics, columnIndex } = await onlyChunk([Number.NaN, value, null, Number.NaN], type);
      expect([min.toString('hex'), max.toString('hex')]).toEqual([negativeZero, zero]);
      expect([statistics.int(3), statistics.int(9), columnIndex.ints(8)]).toEqual([1, 2, [2]]);
    }
    const { min, max, statistics, columnIndex } = await onlyChunk([Number.NaN], type);
    expect([min, max, columnIndex, statistics.int(9)]).toEqual([undefined, undefined, undefined, 1]);
    expect((await onlyChunk([1], type)).statistics.int(9)).toBe(0);
  });

  it('keep the bounds of a chunk, but no column index, if one page is all NaN', async () => {
    const { min, max, columnIndex, offsetIndex } = await onlyChunk(
      [...Array(30_000).fill(Number.NaN), -1, 2],
      new arrow.Float64(),
    );
    expect([min.readDoubleLE(), max.readDoubleLE(), columnIndex]).toEqual([-1, 2, undefined]);
    expect(offsetIndex.structs(1).length).toBeGreaterThan(1);
  });

  it('order text by its bytes', async () => {
    const bounds = async (values) => {
      const { min, max, exact } = await onlyChunk(values, new arrow.Utf8());
      return [min.toString(), max.toString(), ...exact];
    };
    expect(await bounds(['😀', '～', 'é'])).toEqual(['é', '😀', true, true]);
    expect(await bounds(['abcd', 'abc', 'abce', 'abc\0', 'ab\0', 'ab'])).toEqual(['ab', 'abce', true, true]);
    expect(await bounds(['a', '', '\0'])).toEqual(['', 'a', true, true]);
  });

  it.each([
    ['a'.repeat(65), 'a'.repeat(64), `${'a'.repeat(63)}b`],
    [`a${'😀'.repeat(20)}`, `a${'😀'.repeat(15)}`, `a${'😀'.repeat(14)}😁`],
    ['\ud7ff'.repeat(30), '\ud7ff'.repeat(21), `${'\ud7ff'.repeat(20)}\ue000`],
    [`z${'\u{10ffff}'.repeat(20)}`, `z${'\u{10ffff}'.repeat(15)}`, '{'],
  ])('cut long text at a character, and round the maximum up: %#', async (value, least, greatest) => {
    const { min, max, exact } = await onlyChunk([value], new arrow.Utf8());
    expect([min.toString(), max.toString(), exact]).toEqual([least, greatest, [false, false]]);
  });

  it('have no bounds for a type without an order', async () => {
    const [[{ statistics, columnIndex }]] = dissect(
      await written(await generated('to_days(nullif(i, 1)::INT)', 3)),
    ).chunks;
    expect([statistics.bytes(5), statistics.bytes(6), columnIndex, statistics.int(3)]).toEqual([
      undefined,
      undefined,
      undefined,
      1,
    ]);
  });

  it('have no bounds where nothing short is above the values', async () => {
    const { min, max, columnIndex } = await onlyChunk([new Uint8Array(70).fill(255)], new arrow.Binary());
    expect([min, max, columnIndex]).toEqual([undefined, undefined, undefined]);
  });
});

describe('pages', async () => {
  const columns = `i::INT AS up, -i::INT AS down, (i * 7919 % 100003)::INT AS mixed,
    CASE WHEN i > 50000 THEN i::INT END AS late, range(i % 3) AS list`;
  const path = await written(await generated(columns, 100_000));
  const [chunks] = dissect(path).chunks;
  const rows = await sql(`SELECT * EXCLUDE (list), len(list)::INT AS items FROM '${path}'`);

  it('have checksums', () => {
    for (const { header, body } of chunks.flatMap(({ pages }) => pages)) expect(header.int(4)).toBe(crc32(body) | 0);
  });

  const rowsOfPages = ({ offsetIndex }) =>
    offsetIndex.structs(1).map((page, index, all) => rows.slice(page.int(3), all[index + 1]?.int(3)));

  it('are where the offset index says, and start at rows', () => {
    for (const chunk of chunks) {
      const places = chunk.offsetIndex.structs(1).map((page) => [page.int(1), page.int(1) + page.int(2)]);
      expect(places).toEqual(chunk.dataPages.map(({ start, end }) => [start, end]));
      const entries = ({ items }) => (chunk === chunks.at(-1) ? Math.max(1, items) : 1);
      const pages = rowsOfPages(chunk);
      expect(chunk.dataPages.map(({ header }) => header.struct(5).int(1))).toEqual(
        pages.map((page) => page.reduce((sum, row) => sum + entries(row), 0)),
      );
      expect(Math.max(...pages.map(({ length }) => length))).toBeLessThanOrEqual(20_000);
      expect(pages.length).toBeLessThan(12);
    }
  });

  it.each([
    ['up', 0, ORDER.ascending],
    ['down', 1, ORDER.descending],
    ['mixed', 2, ORDER.unordered],
    ['late', 3, ORDER.ascending],
  ])('have their bounds in the column index: %s', (name, leaf, order) => {
    const { columnIndex } = chunks[leaf];
    const pages = rowsOfPages(chunks[leaf]).map((page) => page.map((row) => row[name]));
    const values = pages.map((page) => page.filter((value) => value !== null));
    const bounds = (field) => columnIndex.byteStrings(field).map((bytes) => bytes.length && bytes.readInt32LE());
    expect(columnIndex.bools(1)).toEqual(values.map(({ length }) => length === 0));
    expect(bounds(2)).toEqual(values.map((page) => page.length && Math.min(...page)));
    expect(bounds(3)).toEqual(values.map((page) => page.length && Math.max(...page)));
    expect(columnIndex.int(4)).toBe(order);
    expect(columnIndex.ints(5)).toEqual(pages.map((page, index) => page.length - values[index].length));
  });

  it('let a lookup skip the others', async () => {
    const { result, pagesSkipped } = await statsOf(
      scanParquet(path, { read: { smallFile: 0, mergeGap: 0 } })
        .filter(col('up').eq(77_777))
        .select('down'),
    );
    expect(result).toEqual([{ down: -77_777 }]);
    expect(pagesSkipped).toBeGreaterThan(0);
  });

  it('stay near 1 MiB, however large a dictionary makes its rows, unless one row is larger', async () => {
    const long = await generated(
      "repeat('x', 3000) || i % 500 AS text, [repeat('y', CASE i WHEN 9 THEN 2000000 ELSE 900 END) || i] AS list",
      3000,
    );
    const sizes = dissect(await written(long))
      .chunks.flat()
      .flatMap(({ pages }) => pages.map(({ header }) => header.int(2)));
    expect(sizes.filter((size) => size > 1.01 * 2 ** 20)).toEqual([expect.closeTo(2_000_000, -3)]);
  });
});

describe('bloom filters', async () => {
  const columns = `2 * i AS id, (2 * (i % 50) + i // 5000 * 100)::INT AS few, 'key ' || 2 * i AS text, i / 2 AS half, i AS none`;
  const options = { rowGroupSize: 5000, bloomFilters: ['id', 'few', 'text', 'half'] };
  const path = await written(await generated(columns, 10_000), options);
  const excludes = async (file, name, value) =>
    (await sql(`FROM parquet_bloom_probe('${file}', '${name}', ${value}) ORDER BY row_group_id`)).map(
      (group) => group.bloom_filter_excludes,
    );

  it.each([
    ['id', '4242', '4243'],
    ['few', '42', '43'],
    ['text', "'key 4242'", "'key 4243'"],
    ['half', '20.5', '20.25'],
  ])('tell DuckDB which row groups lack a value: %s', async (name, present, absent) => {
    expect(await excludes(path, name, present)).toEqual([false, true]);
    expect(await excludes(path, name, absent)).toEqual([true, true]);
  });

  it('are written only where asked, at one to three bytes for a distinct value', async () => {
    const lengths = (await chunksOf(path)).slice(0, 5).map((chunk) => chunk.bloom_filter_length);
    expect(lengths).toEqual([8209n, 144n, 8209n, 8209n, null]);
  });

  it('hold the values from before and after a dictionary was given up', async () => {
    const late = await generated("CASE WHEN i < 40000 THEN 'early' || i % 2 ELSE md5(i::VARCHAR) END AS x", 90_000);
    const file = await written(late, { bloomFilters: ['x'] });
    for (const value of ["'early1'", "md5('40001')", "md5('89999')"])
      expect(await excludes(file, 'x', value)).toEqual([false]);
    expect(await excludes(file, 'x', "'early2'")).toEqual([true]);
  });
});

it("puts the caller's metadata and the Arrow schema in the footer", async () => {
  const table = arrow.tableFromArrays({ x: Int32Array.of(1) });
  const path = await written(from(table), { metadata: { clé: '😀', empty: '' } });
  const entries = await sql(`SELECT decode(key) AS key, decode(value) AS value FROM parquet_kv_metadata('${path}')`);
  expect(entries).toEqual([
    { key: 'clé', value: '😀' },
    { key: 'empty', value: '' },
    { key: 'ARROW:schema', value: expect.any(String) },
  ]);
  const message = Buffer.from(entries[2].value, 'base64');
  expect([message.readInt32LE(0), message.readInt32LE(4)]).toEqual([-1, message.length - 8]);
  expect(String(arrow.RecordBatchReader.from(message).open().schema)).toBe(String(table.schema));
});
