import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { openDuckDB } from '../../../bench/duckdb.js';
import { col, fromRows, range, scanArrow, scanCsv, scanNdjson, scanParquet, when } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';
import { seededFaults, startServer } from '../store/s3/s3-fixtures.js';

let root: string;
let out: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'spillway-folders-'));
  out = join(root, 'out');
});
afterEach(() => rmSync(root, { recursive: true }));

const filesIn = (folder) =>
  existsSync(folder)
    ? readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((path) => statSync(join(folder, path)).isFile())
        .sort()
    : [];
const numbers = (count) => range(0, count).rename({ id: 'n' });
const sales = (...pairs) => fromRows(pairs.map(([month, n]) => ({ month: BigInt(month), n })));

it.each(Object.entries(SETTINGS))(
  'writes each line of text to its own partition, in order, with %s',
  async (_, options) => {
    await numbers(400)
      .derive({ k: col('n').mul(col('n')).mod(7) })
      .writeCsv(out, { ...options, partitionBy: 'k' });
    const rows = Array.from({ length: 400 }, (_, n) => ({ n, k: (n * n) % 7 }));
    expect(await scanCsv(out).toArray()).toEqual(rows.toSorted((left, right) => left.k - right.k));
    expect(filesIn(out)).toHaveLength(4);
  },
);

describe.each(['disk', 'S3'])('a folder on %s', (store) => {
  let location: string;
  let s3: object;
  let list: () => string[];
  beforeEach(async () => {
    const server = store === 'S3' ? await startServer() : undefined;
    location = server ? 's3://b/out/' : out;
    s3 = server ? { s3: server.clientConfig } : {};
    list = () => (server ? [...server.keys('b'), ...server.uploads.keys()].sort() : filesIn(root));
  });
  const write = (pipeline, options = {}) =>
    pipeline.writeParquet(location, { partitionBy: 'month', ...s3, ...options });
  const read = async () => (await scanParquet(location, s3).sort('n').toArray()).map(({ n }) => n);

  it('gives back any key, and keeps every file inside', async () => {
    const keys = [
      '../x',
      '..',
      'a/b',
      'a\\b',
      'a=b',
      '100%',
      '%2F',
      'é +',
      ' ',
      null,
      '__HIVE_DEFAULT_PARTITION__',
      '\n',
    ];
    const rows = [...keys, ...keys].map((key, n) => ({ n, '.key': key }));
    await write(fromRows(rows), { partitionBy: ['.key'] });
    expect(await scanParquet(location, s3).sort('n').toArray()).toEqual(rows);
    expect(list()).toEqual(keys.map(() => expect.stringMatching(/^out\/%2Ekey=[^/]*\/part-[^/]+\.parquet$/)));
  });

  it.each([
    ['append', [1, 2, 3, 4]],
    ['overwritePartitions', [1, 3, 4]],
    ['overwrite', [3, 4]],
  ])('in the mode %s ends with %j', async (mode, expected) => {
    await write(sales([1, 1], [2, 2]));
    await write(sales([2, 3], [3, 4]), { mode });
    expect(await read()).toEqual(expected);
  });

  it('is refused if it holds data, or data in another layout', async () => {
    await write(sales([1, 1]));
    await expect(write(sales([2, 2]))).rejects.toMatchObject({ code: 'ALREADY_EXISTS' });
    await expect(write(sales([2, 2]), { mode: 'append', partitionBy: 'n' })).rejects.toMatchObject({
      code: 'SCHEMA_MISMATCH',
    });
    expect(await read()).toEqual([1]);
  });

  it('refuses empty text as a key, and names a remedy that works', async () => {
    const rows = fromRows(['a', ''].map((key, n) => ({ n, month: 1, key })));
    const options = { partitionBy: ['month', 'key'] };
    const error = await write(rows, options).catch((error) => error);
    expect([error.code, list()]).toEqual(['INVALID_VALUE', []]);
    const remedy = new Function('rows', 'when', 'col', `return rows${/\.derive\(.*\)/.exec(error.message)![0]}`);
    await write(remedy(rows, when, col), options);
    expect(await scanParquet(location, s3).sort('n').select('key').toArray()).toEqual([{ key: 'a' }, { key: null }]);
  });

  it('replaces a partition that is spelt another way', async () => {
    await write(fromRows([{ month: '01', n: 1 }]));
    await write(sales([1, 2]), { mode: 'overwritePartitions' });
    expect(await read()).toEqual([2]);
  });

  it('is not asked to choose between two partitions that only text tells apart', async () => {
    await write(
      fromRows([
        { month: '01', n: 1 },
        { month: '1', n: 2 },
      ]),
    );
    await expect(write(sales([1, 3]), { mode: 'overwritePartitions' })).rejects.toThrow(/different partitions as text/);
    expect(await read()).toEqual([1, 2]);
  });

  it('cannot have the name of a file', async () => {
    location = location.replace(/\/$/, '');
    await sales([1, 1]).writeParquet(location, s3);
    await expect(write(sales([2, 2]), { mode: 'overwrite' })).rejects.toMatchObject({ code: 'ALREADY_EXISTS' });
    expect(list()).toEqual(['out']);
  });

  it('is complete by the last report of progress', async () => {
    const seen: number[] = [];
    await write(sales([1, 1], [2, 2]), { onProgress: async ({ done }) => done && seen.push(...(await read())) });
    expect(seen).toEqual([1, 2]);
  });

  it('can be rewritten from itself', async () => {
    await write(sales([1, 1], [2, 2], [2, 3]));
    await write(
      scanParquet(location, s3).filter((c) => c.n.gt(1)),
      { mode: 'overwrite' },
    );
    expect(await read()).toEqual([2, 3]);
  });

  it('is as it was after a write that fails when some files are complete', async () => {
    await write(sales([1, 1]));
    const before = list();
    const reason = new Error('stop');
    async function* rows() {
      for (let n = 0; list().length < before.length + 3; n++) {
        yield { n, text: String(n).padEnd(100) };
        if (n % 1000 === 0) await new Promise(setImmediate);
      }
      throw reason;
    }
    const options = { maxFileSize: '16KiB', mode: 'overwrite', ...s3 } as const;
    await expect(fromRows(rows()).writeCsv(location, options)).rejects.toBe(reason);
    expect(list()).toEqual(before);
  });
});

describe('files', () => {
  it('of 1,000 partitions are written within 8 MiB, in order, and DuckDB reads them', async () => {
    const rows = numbers(50_000).derive((c) => ({ a: c.n.mod(40), b: c.n.mod(1000).sub(c.n.mod(40)) }));
    const stats = await rows.writeParquet(out, { partitionBy: ['a', 'b'], memory: '8MiB' });
    expect([stats.rows, filesIn(out).length]).toEqual([50_000, 1000]);
    expect(stats.peakMemory).toBeLessThanOrEqual(8 * 2 ** 20);
    const duck = await openDuckDB();
    const sql = `SELECT count(*)::INT FROM read_parquet('${out}/**/*.parquet', file_row_number = true)
      WHERE n = 1000 * file_row_number + a + b`;
    expect((await duck.connection.runAndReadAll(sql)).getRows()).toEqual([[50_000]]);
    duck.close();
  });

  it.each(['writeParquet', 'writeCsv', 'writeNdjson', 'writeArrow'])('of %s stay near maxFileSize', async (writer) => {
    const limit = 128 * 1024;
    await numbers(100_000)
      .derive((c) => ({ scattered: c.n.mul(2_654_435_761).mod(4_294_967_291) }))
      [writer](out, { maxFileSize: limit });
    const sizes = filesIn(out).map((path) => statSync(join(out, path)).size);
    expect(sizes.length).toBeGreaterThan(3);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(limit);
    expect(Math.min(...sizes.slice(0, -1))).toBeGreaterThan(limit / 2);
  });

  it.each([
    ['writeParquet', scanParquet],
    ['writeCsv', scanCsv],
    ['writeNdjson', scanNdjson],
    ['writeArrow', scanArrow],
  ])('of %s give their keys back, and filters on those skip them', async (writer, scan) => {
    const rows = ['a', 'b/c', null].map((key, n) => ({ text: n === 2 ? null : `row ${n}`, key, month: n }));
    await fromRows(rows)[writer](out, { partitionBy: ['key', 'month'] });
    const table = scan(out, { partitions: { month: 'int32' } });
    expect(await table.sort('text').toArray()).toEqual(rows);
    let stats;
    const second = table.filter((c) => c.month.eq(1)).select('key');
    expect(await second.toArray({ onProgress: (latest) => (stats = latest) })).toEqual([{ key: 'b/c' }]);
    expect(stats).toMatchObject({ filesRead: 1, filesSkipped: 2 });
    expect(await table.filter((c) => c.month.eq(7)).count()).toBe(0);
    await expect(scan(out, { fileColumn: 'month' }).toArray()).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' });
  });

  it.each([6, 7])('are exact on S3 with one request in five failing, with seed %i', async (seed) => {
    const server = await startServer();
    const faults = seededFaults(seed);
    server.fault = faults.next;
    const s3 = server.clientConfig;
    const rows = numbers(400).derive((c) => ({ key: c.n.mod(40) }));
    const options = { s3, partitionBy: 'key', mode: 'overwrite', write: { timeout: 300 } } as const;
    await rows.limit(100).writeParquet('s3://b/out/', options);
    await rows.writeParquet('s3://b/out/', options);
    expect(faults.injected).toBeGreaterThanOrEqual(faults.kinds);
    server.fault = () => undefined;
    const written = scanParquet('s3://b/out/', { s3, partitions: { key: 'integer' } });
    expect(await written.sort('n').toArray()).toEqual(await rows.toArray());
    expect([server.keys('b').length, server.uploads.size]).toEqual([40, 0]);
  });

  it('hold the rows in order', async () => {
    await numbers(40_000).writeParquet(out, { maxFileSize: '32KiB' });
    expect(await scanParquet(out).toArray()).toEqual(await numbers(40_000).toArray());
  });

  it('of an empty result keep its schema', async () => {
    await numbers(0).writeParquet(out, { maxFileSize: '1MiB' });
    expect((await scanParquet(out).schema()).names).toEqual(['n']);
  });

  it('that are not data survive an overwrite', async () => {
    mkdirSync(out);
    writeFileSync(join(out, '_SUCCESS'), '');
    await sales([1, 1]).writeCsv(out, { partitionBy: 'month', mode: 'overwrite', compression: 'gzip' });
    expect(filesIn(out)).toEqual(['_SUCCESS', expect.stringMatching(/^month=1\/part-.*\.csv\.gz$/)]);
  });
});

it('takes a destination that ends in a slash for a folder', async () => {
  await numbers(2).writeCsv(`${out}/`);
  await numbers(3).writeCsv(`${out}/`, { mode: 'append' });
  expect(filesIn(out)).toEqual(Array(2).fill(expect.stringMatching(/^part-.*\.csv$/)));
  expect(await scanCsv(out).count()).toBe(5);
});

it.each([
  [{ mode: 'append' }, /needs partitionBy, maxFileSize or a destination that ends in a slash/],
  [{ partitionBy: 'month', mode: 'replace' }, /mode must be/],
  [{ maxFileSize: '1MiB', mode: 'overwritePartitions' }, /needs partitionBy/],
  [{ partitionBy: 'mnoth' }, /mnoth/],
  [{ partitionBy: ['month', 'n'] }, /every column/],
  [{ partitionBy: ['month', 'month'] }, /twice/],
  [{ partitionBy: [1] }, /column's name/],
])('refuses %j', async (options, message) => {
  await expect(sales([1, 1]).writeParquet(out, options)).rejects.toMatchObject({
    code: 'INVALID_PLAN',
    message: expect.stringMatching(message),
  });
  expect(filesIn(root)).toEqual([]);
});

it('refuses a column that differs from a key only in letter case', () =>
  expect(fromRows([{ k: 1, K: 2 }]).writeCsv(out, { partitionBy: 'k' })).rejects.toThrow(/column "K" for the key "k"/));

it('refuses to write a folder to a stream', async () => {
  await expect(sales([1, 1]).writeCsv(new PassThrough(), { partitionBy: 'month' })).rejects.toThrow(/need a path/);
});
