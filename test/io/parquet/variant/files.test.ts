import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { openDuckDB } from '../../../../bench/duckdb.js';
import { col, SpillwayError, scanParquet } from '../../../../src/index.js';
import {
  buildParquet,
  group,
  int32s,
  leaf,
  OPTIONAL,
  REPEATED,
  REQUIRED,
  strings,
  TYPE,
} from '../../../support/parquet-builder.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';
import { hex } from '../../../support/variants.js';
import { expectFailure, rowsOf, valuesOf } from '../reading.js';

const folder = temporaryFolder();
const duck = await openDuckDB();
afterAll(() => duck.close());

const at = (keys) => keys.reduce((expression, key) => expression.field(key), col('x'));
const fieldsOf = async (file, ...keys) => (await rowsOf(scanParquet(file).select({ x: at(keys) }))).map(({ x }) => x);

describe('variants that DuckDB shreds', () => {
  const ROWS = 2500;
  const SHREDDING = 'STRUCT(id INTEGER, "user" STRUCT(name VARCHAR, age INTEGER), tags STRUCT(n INTEGER)[])';
  /** Each shape of row, in SQL and in JavaScript. */
  const SHAPES = [
    [
      "{id: i, user: {name: 'é' || i, age: i % 90}, tags: [{n: i}, {n: 2}]}",
      (i) => ({ id: i, user: { name: `é${i}`, age: i % 90 }, tags: [{ n: i }, { n: 2 }] }),
    ],
    [
      "{zone: true, id: 'text', user: {city: 'Oslo', age: NULL}, alias: [i]}",
      (i) => ({ zone: true, id: 'text', user: { city: 'Oslo', age: null }, alias: [i] }),
    ],
    ["{user: 7, tags: [{n: 'x', m: 1.50}, NULL]}", () => ({ user: 7, tags: [{ n: 'x', m: '1.50' }, null] })],
    [
      "{user: {name: repeat('n', i % 200)}, tags: []::INT[]}",
      (i) => ({ user: { name: 'n'.repeat(i % 200) }, tags: [] }),
    ],
    ["[DATE '1970-01-02']", () => [new Date(86_400_000)]],
    ['i::BIGINT', (i) => BigInt(i)],
    ['NULL', () => null],
  ];
  const values = Array.from({ length: ROWS }, (_, i) => SHAPES[i % SHAPES.length][1](i));
  const [shredded, inferred, small] = ['shredded', 'inferred', 'small'].map((name) => join(folder, `${name}.parquet`));

  beforeAll(async () => {
    const branches = SHAPES.map(([sql], index) => `WHEN ${index} THEN (${sql})::VARIANT`).join(' ');
    const shredding = `SHREDDING {x: '${SHREDDING}'}`;
    await duck.connection.run(`
      CREATE TABLE t AS SELECT i, CASE i % ${SHAPES.length} ${branches} END AS x FROM (SELECT range::INT AS i FROM range(${ROWS}));
      COPY (SELECT x FROM t) TO '${shredded}' (${shredding});
      COPY (SELECT x FROM t) TO '${inferred}';
      COPY (SELECT x FROM t LIMIT 14) TO '${small}' (${shredding}, COMPRESSION uncompressed)`);
  });

  it('come back whole', async () => {
    expect(await valuesOf(shredded)).toEqual(values);
    expect((await scanParquet(inferred).toArray()).map(({ x }) => x)).toEqual(values);
  });

  it('are rebuilt past the widths of counts, ids and offsets', async () => {
    const wide = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`k${index}`, 'x'.repeat(2 * index)]));
    const value = { ...wide, list: Array.from({ length: 300 }, (_, index) => `item ${index}`) };
    const path = join(folder, 'wide.parquet');
    await duck.connection.run(`
      COPY (SELECT '${JSON.stringify(value)}'::JSON::VARIANT AS x) TO '${path}'
      (SHREDDING {x: 'STRUCT(k7 VARCHAR, k299 VARCHAR, list VARCHAR[])'})`);
    expect(await scanParquet(path).toArray()).toEqual([{ x: value }]);
  });

  it('do not carry the keys of other fields along a path', async () => {
    const path = join(folder, 'long-keys.parquet');
    await duck.connection.run(
      `COPY (SELECT {id: range::INT, ${'k'.repeat(4000)}: 1}::VARIANT AS x FROM range(4000)) TO '${path}'`,
    );
    const total = scanParquet(path).agg({ sum: at(['id']).cast('int32').sum() });
    expect(await total.toArray({ memory: '8MiB', threads: 1 })).toEqual([{ sum: (3999 * 4000) / 2 }]);
  });

  it('give the same at a path as when read whole', async () => {
    const paths = [
      ['id'],
      ['user'],
      ['user', 'name'],
      ['user', 'city'],
      ['tags'],
      ['zone'],
      ['id', 'x'],
      ['tags', 'n'],
    ];
    const expected = (keys) => values.map((value) => keys.reduce((parent, key) => parent?.[key], value) ?? null);
    for (const chosen of [...paths.map((keys) => [keys]), paths.slice(2), [['user', 'age'], ['zone']]]) {
      const columns = Object.fromEntries(chosen.map((keys) => [keys.join(), at(keys)]));
      const rows = await scanParquet([shredded, inferred]).select(columns).toArray();
      for (const keys of chosen)
        expect(rows.map((row) => row[keys.join()])).toEqual([...expected(keys), ...expected(keys)]);
    }
  });

  it.each([
    [['user', 'name'], /^typed_value\.user\.typed_value\.name\./],
    [['user'], /^typed_value\.user\./],
    [['user', 'city'], /^typed_value\.user\.value$/],
    [['id', 'x'], /^typed_value\.id\.value$/],
    [['zone'], /^value$/],
  ])('have only the metadata and the columns of %j read', async (keys, needed) => {
    const chunks = await duck.connection.runAndReadAll(`
      SELECT replace(path_in_schema, ', ', '.')[3:], coalesce(dictionary_page_offset, data_page_offset)::INT, total_compressed_size::INT
      FROM parquet_metadata('${small}')`);
    const bytes = readFileSync(small);
    for (const [path, start, size] of chunks.getRows()) {
      if (path !== 'metadata' && !needed.test(path)) bytes.fill(0xff, start, start + size);
    }
    await expect(scanParquet(bytes).toArray()).rejects.toMatchObject({ code: 'CORRUPT_DATA' });
    const rows = await scanParquet(bytes)
      .select({ x: at(keys) })
      .toArray();
    expect(rows).toEqual(
      values.slice(0, 14).map((value) => ({ x: keys.reduce((parent, key) => parent?.[key], value) ?? null })),
    );
  });

  it('give rows or an error when their bytes change', async () => {
    const original = readFileSync(small);
    const pagesEnd = original.length - 8 - original.readUInt32LE(original.length - 8);
    const outcomes = new Set();
    for (const [place, byte] of fc.sample(fc.tuple(fc.integer({ min: 4, max: pagesEnd - 1 }), fc.nat(255)), {
      seed: 5,
      numRuns: 250,
      unbiased: true,
    })) {
      const bytes = Buffer.from(original);
      bytes[place] = byte;
      const outcome = await scanParquet(bytes)
        .derive({ text: col('x').tryCast('string') })
        .toArray({ threads: 1 })
        .catch((error) => error);
      if (Array.isArray(outcome)) expect(outcome).toHaveLength(14);
      else expect(outcome).toBeInstanceOf(SpillwayError);
      outcomes.add(outcome.code ?? 'rows');
    }
    expect([...outcomes]).toEqual(expect.arrayContaining(['rows', 'CORRUPT_DATA']));
    expect(outcomes).not.toContain('OUT_OF_MEMORY');
  });
});

describe('layouts', () => {
  const metadata = leaf('metadata', TYPE.BYTE_ARRAY);
  const value = leaf('value', TYPE.BYTE_ARRAY, OPTIONAL);
  const typed = (type, more) => leaf('typed_value', type, OPTIONAL, more);
  const object = (...fields) => group('typed_value', OPTIONAL, fields);
  const field = (name) => group(name, REQUIRED, [typed(TYPE.INT32)]);
  const keys = (bytes) => ({ body: strings(hex(bytes)), count: 1 });
  const encoded = (bytes) => ({ body: strings(hex(bytes)), definitions: [1] });
  const integer = (number, level) => ({ body: int32s(number), definitions: [level] });
  const ABSENT = { body: Buffer.alloc(0), definitions: [0] };

  /** A file of one row, with a page for each leaf. */
  const file = (parts, pages) =>
    buildParquet({
      schema: [group('x', REQUIRED, parts, { 10: { 16: {} } })],
      rowGroups: [{ rows: 1, chunks: pages.map((page) => ({ pages: [page] })) }],
    });

  it('go by name, and merge shredded fields with the rest in order', async () => {
    const bytes = file(
      [object(field('d'), field('b')), value, metadata],
      [
        integer(4, 2),
        integer(2, 2),
        encoded('02 03 030201 00020406 0c01 0c09 0c03'),
        keys('01 04 0001020304 64636261'),
      ],
    );
    expect((await valuesOf(bytes)).map(Object.entries)).toEqual([
      [
        ['a', 1],
        ['b', 2],
        ['c', 3],
        ['d', 4],
      ],
    ]);
    expect(await fieldsOf(bytes, 'b')).toEqual([2]);
  });

  it('lie inside lists, and under structs that are null', async () => {
    const variant = (name) => group(name, REQUIRED, [metadata, typed(TYPE.INT32)], { 10: { 16: {} } });
    const many = group('many', REQUIRED, [group('list', REPEATED, [variant('element')])], { 6: 3 });
    const noKeys = (count) => strings(...new Array(count).fill(hex('010000')));
    const repetitions = [0, 0, 1, 0];
    const pages = [
      { body: noKeys(2), definitions: [0, 1, 1] },
      { body: int32s(5), definitions: [0, 2, 1] },
      { body: noKeys(2), definitions: [0, 2, 2, 1], repetitions },
      { body: int32s(6), definitions: [0, 2, 3, 1], repetitions },
    ];
    const bytes = buildParquet({
      schema: [group('x', OPTIONAL, [variant('one'), many])],
      rowGroups: [{ rows: 3, chunks: pages.map((page) => ({ pages: [page] })) }],
    });
    expect(await valuesOf(bytes)).toEqual([null, { one: 5, many: [null, 6] }, { one: null, many: [] }]);
  });

  it.each([
    ['no metadata', [value], [ABSENT], 'CORRUPT_DATA', /"x" has no metadata/],
    ['only metadata', [metadata], [keys('010000')], 'CORRUPT_DATA', /neither a value nor/],
    [
      'a value of numbers',
      [metadata, leaf('value', TYPE.INT32, OPTIONAL)],
      [keys('010000'), ABSENT],
      'CORRUPT_DATA',
      /int32, not binary/,
    ],
    [
      'an unknown part',
      [metadata, value, leaf('more', TYPE.INT32, OPTIONAL)],
      [keys('010000'), ABSENT, ABSENT],
      'UNSUPPORTED',
      /unknown part "more"/,
    ],
    ['INT96', [metadata, typed(TYPE.INT96)], [keys('010000'), ABSENT], 'UNSUPPORTED', /shredded as INT96/],
    [
      'a bare field',
      [metadata, object(leaf('a', TYPE.INT32))],
      [keys('010000'), ABSENT],
      'CORRUPT_DATA',
      /"x.a" is shredded as int32/,
    ],
    [
      'a field twice',
      [metadata, object(field('a'), field('a'))],
      [keys('010000'), ABSENT, ABSENT],
      'CORRUPT_DATA',
      /one name/,
    ],
    [
      'a field without a key',
      [metadata, value, object(field('a'))],
      [keys('010000'), ABSENT, integer(1, 2)],
      'CORRUPT_DATA',
      /column "x".*not in its metadata/,
    ],
    ['an empty value', [metadata, value], [keys('010000'), encoded('')], 'CORRUPT_DATA', /column "x".*cut short/],
    [
      'both halves',
      [metadata, value, typed(TYPE.INT32)],
      [keys('010000'), encoded('00'), integer(1, 1)],
      'CORRUPT_DATA',
      /both a value and/,
    ],
    [
      'an int8 of 300',
      [metadata, typed(TYPE.INT32, { 6: 15 })],
      [keys('010000'), integer(300, 1)],
      'CORRUPT_DATA',
      /range|int8/,
    ],
  ])('are refused with %s', async (_, parts, pages, code, message) => {
    await expectFailure(scanParquet(file(parts, pages)), code, message);
  });
});
