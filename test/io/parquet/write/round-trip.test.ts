import { deepStrictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import zlib from 'node:zlib';
import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { col, count, from, lit, scanParquet } from '../../../../src/index.js';
import { toArrowSchema } from '../../../../src/io/arrow/export.js';
import { parseType } from '../../../../src/types/type-names.js';
import { batchOf, Sampler } from '../../../support/nested-samples.js';
import { SETTINGS } from '../../../support/settings.js';
import { TYPE_NAMES } from '../../../support/typed-values.js';
import { rowsOf } from '../reading.js';
import { column, differences, dissect, duckFile, EVERY_TYPE, generated, sql, written } from './writing.js';

const source = await duckFile(`SELECT ${EVERY_TYPE} FROM range(600) AS numbers(i)`);
const expected = await scanParquet(source).toArray();

const describeField = ({ name, type, nullable, metadata }) => ({
  name,
  nullable,
  metadata,
  type: String(type),
  children: type.children?.map(describeField),
});
const schemaOf = async (pipeline) => (await pipeline.schema()).fields.map(describeField);
const hasEmptyStruct = ({ type, children }) => type.includes('Struct<{}>') || children?.some(hasEmptyStruct);

describe('a file of every type', () => {
  it.each(Object.entries(SETTINGS))('reads back in us and in DuckDB: %s', async (_, settings) => {
    const path = await written(scanParquet(source), { ...settings, rowGroupSize: 250, bloomFilters: ['pair', 'vast'] });
    deepStrictEqual(await scanParquet(path).toArray(settings), expected);
    expect(await differences(source, path)).toBe(0);
    expect(await sql(`DESCRIBE FROM '${path}'`)).toEqual(await sql(`DESCRIBE FROM '${source}'`));
  });

  const codecs = { none: 'UNCOMPRESSED', gzip: 'GZIP', ...('zstdCompressSync' in zlib && { zstd: 'ZSTD' }) };
  it.each(Object.entries(codecs))('reads back with compression %s', async (compression, name) => {
    const path = await written(scanParquet(source), { compression });
    expect(await sql(`SELECT DISTINCT compression FROM parquet_metadata('${path}')`)).toEqual([{ compression: name }]);
    deepStrictEqual(await scanParquet(path).toArray(), expected);
    expect(await differences(source, path)).toBe(0);
  });

  it('keeps its schema when it has no rows', async () => {
    const path = await written(scanParquet(source).filter(col('big').eq(1n)));
    expect(await rowsOf(scanParquet(path))).toEqual([]);
    expect(await schemaOf(scanParquet(path))).toEqual(await schemaOf(scanParquet(source)));
    expect(await sql(`DESCRIBE FROM '${path}'`)).toEqual(await sql(`DESCRIBE FROM '${source}'`));
    expect(await sql(`FROM '${path}'`)).toEqual([]);
  });

  it('has no byte that depends on what the heap held, or on which thread did what', async () => {
    const paths = [];
    for (const name of ['one thread', 'workers only']) paths.push(await written(scanParquet(source), SETTINGS[name]));
    expect(readFileSync(paths[0]).equals(readFileSync(paths[1]))).toBe(true);
    const untidy = arrow.makeData({
      type: new arrow.Utf8(),
      length: 2,
      nullBitmap: Uint8Array.of(1),
      valueOffsets: Int32Array.of(0, 4, 10),
      data: Buffer.from('openhidden'),
    });
    const bytes = readFileSync(await written(from(batchOf({ x: { data: untidy } })), { compression: 'none' }));
    expect([bytes.includes('open'), bytes.includes('hidden')]).toEqual([true, false]);
  });
});

it('gives back random columns of any type and depth', async () => {
  const settings = Object.values(SETTINGS);
  let refused = 0;
  for (let seed = 0; seed < 80; seed++) {
    const sampler = new Sampler(seed * 7919);
    const x = sampler.column(1 + sampler.below(60), seed % 4);
    const pipeline = from(batchOf({ x }));
    const schema = await schemaOf(pipeline);
    const writing = written(pipeline, { ...settings[seed % settings.length], rowGroupSize: 25 });
    if (schema.some(hasEmptyStruct)) {
      await expect(writing).rejects.toMatchObject({
        code: 'UNSUPPORTED',
        message: expect.stringMatching(/struct without fields/),
      });
      refused++;
      continue;
    }
    const back = scanParquet(await writing);
    deepStrictEqual(await back.toArray(), await pipeline.toArray(), `seed ${seed}`);
    expect(await schemaOf(back), `seed ${seed}`).toEqual(schema);
  }
  expect(refused).toBeLessThan(8);
});

describe('the schema', () => {
  it('keeps every type, annotation, id and `not null`', async () => {
    const annotated = [
      { kind: 'string', annotation: 'json' },
      { kind: 'string', annotation: 'enum' },
      { kind: 'binary', annotation: 'bson' },
      { kind: 'binary', annotation: 'geometry', crs: 'srid:3857' },
      { kind: 'binary', annotation: 'geography', edges: 2 },
      { kind: 'interval' },
      { kind: 'variant' },
    ];
    const types = [...TYPE_NAMES.map((name) => parseType(name)), ...annotated];
    const flat = types.map((type, id) => ({ name: `é ${id}`, type, id, nullable: id % 2 === 0 }));
    const item = {
      type: { kind: 'struct', fields: flat.map((field) => ({ ...field, id: field.id + 100 })) },
      nullable: false,
    };
    const fields = toArrowSchema([...flat, { name: 'all', type: { kind: 'list', item }, nullable: true }]);
    const path = await written(from(new arrow.Table(fields)));
    expect(await schemaOf(scanParquet(path))).toEqual(fields.fields.map(describeField));
    const ids = await sql(`SELECT field_id::INT AS id FROM parquet_schema('${path}') WHERE field_id < 100`);
    expect(ids).toEqual(flat.map(({ id }) => ({ id })));
  });

  it('keeps counts as numbers, and constants and nulls as columns', async () => {
    const report = (await generated('i % 2 AS odd', 5)).groupBy('odd').agg({ n: count() }).sort('odd');
    const path = await written(report.derive({ note: lit('a'), nothing: lit(null) }));
    expect(await rowsOf(scanParquet(path))).toEqual([
      { odd: 0n, n: 3, note: 'a', nothing: null },
      { odd: 1n, n: 2, note: 'a', nothing: null },
    ]);
  });

  it('writes variants that DuckDB reads', async () => {
    const value =
      "CASE i % 4 WHEN 0 THEN { a: i, b: ['x'] }::VARIANT WHEN 1 THEN i::VARIANT WHEN 2 THEN 'é'::VARIANT END";
    const original = await duckFile(`SELECT ${value} AS v FROM range(50) AS numbers(i)`);
    const path = await written(scanParquet(original));
    expect(await rowsOf(scanParquet(path))).toEqual(await scanParquet(original).toArray());
    const texts = (file) => sql(`SELECT typeof(v), v::VARCHAR AS v FROM '${file}'`);
    expect(await texts(path)).toEqual(await texts(original));
  });
});

describe('a dictionary', () => {
  const encodingsOf = ({ dataPages }) => [...new Set(dataPages.map(({ header }) => header.struct(5).int(2)))];
  const [PLAIN, RLE_DICTIONARY] = [0, 8];

  it('is kept where it pays, past 65,536 entries too, and given up when it is full or of no use', async () => {
    const columns = `i % 300 AS few, (i // 3 + i % 2)::INT AS many, hash(i) AS distinct_, i // 4 AS neighbours,
      CASE WHEN i < 60000 THEN 'same' || i % 2 ELSE md5(i::VARCHAR) END AS late`;
    const original = await duckFile(`SELECT ${columns} FROM range(210000) AS numbers(i)`);
    const path = await written(scanParquet(original), { rowGroupSize: 210_000 });
    const [[few, many, distinct, neighbours, late]] = dissect(path).chunks;
    expect([few, many, distinct, neighbours, late].map(encodingsOf)).toEqual([
      [RLE_DICTIONARY],
      [RLE_DICTIONARY],
      [PLAIN],
      [PLAIN],
      [RLE_DICTIONARY, PLAIN],
    ]);
    expect([few, many].map(({ pages }) => pages[0].header.struct(7).int(1))).toEqual([300, 70_001]);
    expect(distinct.pages).toEqual(distinct.dataPages);
    const counts = late.details.structs(13).map((count) => [count.int(1), count.int(2)]);
    expect(counts).toEqual([
      [2, PLAIN],
      [0, RLE_DICTIONARY],
      [0, PLAIN],
    ]);
    expect(await differences(original, path)).toBe(0);
  });

  it('tells the two zeros apart', async () => {
    const values = [0, -0, Number.NaN, 0, -0];
    const rows = await scanParquet(await written(column(values, new arrow.Float64()))).toArray();
    expect(rows.map(({ x }) => x)).toEqual(values);
  });
});
