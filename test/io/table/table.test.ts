import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { describe, expect, it } from 'vitest';
import { col, fromRows, Pipeline, range, scanArrow, scanCsv, scanParquet } from '../../../src/index.js';
import * as ops from '../../../src/pipeline/transforms/ops.js';
import { sequence } from '../../support/numbered-files.js';
import { failure } from '../../support/output.js';
import { withStats } from '../../support/stats.js';
import { ARROW, CSV, FORMATS, NDJSON, PARQUET } from '../../support/table-formats.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { writeTable } from '../parquet/table-files.js';
import { clientFor, startServer } from '../store/s3/s3-fixtures.js';

const parent = temporaryFolder();
const year = col('year');
const throughJson = ({ plan }: Pipeline) => new Pipeline(JSON.parse(JSON.stringify(plan)));

describe.each(FORMATS)('a table of $name', ({ scan, encode }) => {
  const fileWith = (id: number) => encode(fromRows([{ id }]));
  const years = async () =>
    writeTable(parent, {
      'year=1/a': await fileWith(10),
      'year=2/a': await fileWith(20),
      'year=3/a': await fileWith(30),
    });

  it('gives the same rows once its plan has been through JSON', async () => {
    const options = {
      schema: { id: 'float64' },
      partitions: { year: 'int32' },
      fileColumn: 'file',
      read: { retries: 1 },
    };
    const folder = await years();
    for (const rows of [scan(folder), scan(folder, options)].map((table) => table.filter(year.gt(1)))) {
      expect(await rows.count()).toBe(2);
      expect(await throughJson(rows).toArray()).toEqual(await rows.toArray());
    }
  });

  it('is pruned by filters that the optimiser moves to the scan', async () => {
    const renamed = scan(await years()).rename({ year: 'y' });
    for (const [condition, ids] of [
      [col('y').gt(1), [20, 30]],
      [col('y').eq(1), [10]],
      [col('y').eq(9), []],
    ] as const) {
      const { rows, stats } = await withStats(renamed.filter(condition), {});
      expect(rows.map(({ id }) => id)).toEqual(ids);
      expect(stats).toMatchObject({ filesRead: ids.length, filesSkipped: 3 - ids.length });
    }
  });

  it("is pruned by the keys of a join's other side", async () => {
    const joined = scan(await years()).join(range(2, 3).select({ year: col('id') }), { on: 'year' });
    expect(await withStats(joined, {})).toMatchObject({ rows: [{ id: 20, year: 2 }], stats: { filesSkipped: 2 } });
  });

  it('is listed on S3 without the folders that a filter rules out', async () => {
    const server = await startServer({ pageSize: 70 });
    const file = await fileWith(1);
    for (const key of sequence(4 * 150)) server.put('b', `t/year=${key % 4}/${key}`, file);
    // The sample of text is made to end within the first page of the listing, as it does with files of a usual size.
    const sample = scan === CSV.scan || scan === NDJSON.scan ? { sampleSize: 64 * file.length } : {};
    const table = scan('s3://b/t/', { s3: clientFor(server).s3, ...sample });
    expect(await table.filter(year.eq(2)).select('id', 'year').limit(1).toArray()).toEqual([{ id: 1, year: 2 }]);
    const listed = server.requests.filter(({ operation }) => operation === 'LIST').map(({ key }) => key);
    expect(listed).toEqual(['t/', 't/', ...Array(3).fill('t/year=2/')]);
  });
});

it('defaults of any kind and field ids survive JSON', async () => {
  const folder = writeTable(parent, { a: { 'old#1': [1] } });
  const defaults = { big: 2n ** 60n, at: new Date(5), raw: Uint8Array.of(7), ratio: Number.NaN };
  const rows = await throughJson(scanParquet(folder, { defaults, fieldIds: { id: 1 } })).toArray();
  expect(rows).toEqual([{ id: 1, ...defaults }]);
});

it('text is listed in full if its sample would have come from a folder that the listing skips', async () => {
  const server = await startServer({ pageSize: 10 });
  const zips = { 1: '1', 2: '007', 3: '12' };
  for (const [key, zip] of Object.entries(zips))
    for (const index of sequence(25)) server.put('b', `t/year=${key}/${index}`, Buffer.from(`zip\n${zip}\n`));
  const table = scanCsv('s3://b/t/', { s3: clientFor(server).s3 });
  expect(await table.filter(year.eq(3)).select('zip', 'year').limit(1).toArray()).toEqual([{ zip: '12', year: 3 }]);
});

it.each([CSV, NDJSON, ARROW])('$name on S3 has a column for a key that only ruled-out folders have', async (format) => {
  const server = await startServer({ pageSize: 70 });
  const file = await format.encode(fromRows([{ id: 1 }]));
  for (const folder of ['year=1', 'year=2', 'year=3/region=north'])
    for (const index of sequence(80)) server.put('b', `t/${folder}/${index}`, file);
  const table = format.scan('s3://b/t/', { s3: clientFor(server).s3 });
  expect(await table.filter(year.eq(2)).limit(1).toArray()).toEqual([{ id: 1, year: 2, region: null }]);
});

it('text below a join is listed once', async () => {
  const server = await startServer({ pageSize: 10 });
  for (const key of sequence(40)) server.put('b', `t/year=${key % 2}/${key}`, Buffer.from('id\n1\n'));
  const table = scanCsv('s3://b/t/', { s3: clientFor(server).s3 }).filter(year.eq(1));
  await table
    .join(fromRows([{ id: 1, name: 'Ann' }]), { on: 'id' })
    .select('name')
    .schema();
  expect(server.requests.filter(({ operation }) => operation === 'LIST')).toHaveLength(4);
});

describe('columns that drift', () => {
  const tableOf = async ({ scan, encode }: typeof CSV, rows: object[], options?: object) =>
    scan(await Promise.all(rows.map((row) => encode(fromRows([row])))), options);

  it.each([PARQUET, CSV, NDJSON, ARROW])('are null where a file of $name lacks them', async (format) => {
    const options = format === CSV ? { allowMissingColumns: true } : {};
    const files = [{ a: 1, b: 'x' }, { a: 2 }];
    expect(await (await tableOf(format, files, options)).toArray()).toEqual([files[0], { a: 2, b: null }]);
    const required = await tableOf(format, files, { ...options, schema: { b: 'string!' } });
    await expect(required.toArray()).rejects.toEqual(failure('SCHEMA_MISMATCH', /"b"|\bb\b/));
  });

  it.each([PARQUET, CSV, ARROW])('match in any order and letter case in $name', async (format) => {
    const table = await tableOf(format, [
      { a: 1, b: 'x' },
      { B: 'y', A: 2 },
    ]);
    expect(await table.toArray()).toEqual([
      { a: 1, b: 'x' },
      { a: 2, b: 'y' },
    ]);
  });

  it('may turn up in a later Arrow file if the run names the columns that it needs', async () => {
    const table = await tableOf(ARROW, [{ a: 1 }, { late: true, a: 2 }]);
    expect(await table.select('a').toArray()).toEqual([{ a: 1 }, { a: 2 }]);
    await expect(table.toArray()).rejects.toEqual(failure('SCHEMA_MISMATCH', /"late", which/));
  });
});

describe('a stream', () => {
  it.each([CSV, NDJSON, ARROW])('of $name has a name for fileColumn', async ({ scan, encode }) => {
    const stream = Readable.from([await encode(range(0, 1))]);
    expect(await scan(stream, { fileColumn: 'file' }).toArray()).toEqual([{ id: 0, file: '<stream>' }]);
  });

  const rows = range(0, 200_000).derive({ root: col('id').sqrt() });
  const sumOf = async (bytes: Buffer, options: object) => {
    const sum = ops.transform((decoded) => decoded.agg({ sum: col('id').sum(), most: col('root').max() }));
    return pipeline([bytes], ops.decode('parquet'), sum, ops.toRows(options), (all) => Readable.from(all).toArray());
  };

  it('of Parquet that is larger than the budget goes through the spill file', async () => {
    const [bytes, directory] = [await PARQUET.encode(rows), writeTable(parent, {})];
    expect(bytes.length).toBeGreaterThan(2 ** 21);
    const sums = await sumOf(bytes, { memory: '1MiB', spill: { directory } });
    expect(sums).toEqual([{ sum: 100_000 * 199_999, most: Math.sqrt(199_999) }]);
    expect(readdirSync(directory)).toEqual([]);
  });

  it('of Parquet may take all of spill.maxBytes, and leaves as much to a sort', async () => {
    // The stream is made wider than what the sort spills, so that each fits the limit and both together do not.
    const filler = Object.fromEntries([3, 7, 11, 13, 17, 19].map((by) => [`by${by}`, col('root').div(by)]));
    const bytes = await PARQUET.encode(rows.derive(filler));
    const options = { memory: '2MiB', spill: { maxBytes: bytes.length + 2 ** 16 } };
    const sort = ops.transform((decoded) => decoded.select('root').sort('root'));
    const sorted = await pipeline([bytes], ops.decode('parquet'), sort, ops.toRows(options), (all) =>
      Readable.from(all).toArray(),
    );
    expect([sorted.length, sorted.at(-1)]).toEqual([200_000, { root: Math.sqrt(199_999) }]);
  });

  it('that is short needs no disk', async () => {
    const spill = { directory: join(parent, 'missing') };
    expect(await scanArrow(Readable.from([await ARROW.encode(range(0, 20_000))])).count({ spill })).toBe(20_000);
  });

  it('that is spooled must fit spill.maxBytes', async () => {
    const [spill, full] = [{ maxBytes: '512KiB' }, failure('SPILL_FULL', /spill.maxBytes/)];
    await expect(sumOf(await PARQUET.encode(rows), { spill })).rejects.toEqual(full);
    await expect(scanArrow(Readable.from([await ARROW.encode(rows)])).count({ spill })).rejects.toEqual(full);
  });
});
