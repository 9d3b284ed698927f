import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parquetMetadata } from 'hyparquet';
import { afterAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { LoopbackS3 } from '../../../../examples/support/loopback-s3.js';
import { col, MemoryBudget, type ReadOptions, type RunStats, scanParquet } from '../../../../src/index.js';
import { KIB, MIB } from '../../../../src/memory/sizes.js';
import { NUMBERED, numberedFile, writeSales } from '../../../support/numbered-files.js';
import { SETTINGS } from '../../../support/settings.js';
import { backends } from '../../../support/stores.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';

const small = numberedFile({ groups: 2, groupRows: 10_000 });
// Each row group has 400 kB of `id`, then 800 kB of `half` and of `twice`: gaps on either side of the default 512 KiB.
const large = numberedFile({ groups: 3, groupRows: 100_000, pageRows: 5000 });
const [ID, HALF, TWICE] = [0, 1, 2];

const s3 = await LoopbackS3.start();
for (const key of ['small/a', 'small/b']) s3.put('test', key, small);
s3.put('test', 'large/a', large);
beforeEach(() => s3.reset());
afterAll(() => s3.close());

const scan = (key: string, read: ReadOptions = {}) =>
  scanParquet(`s3://test/${key}`, { schema: NUMBERED, s3: s3.clientConfig, read });

const { row_groups: groups } = parquetMetadata(new Uint8Array(large).buffer);
const startOf = (group: number, column: number) => Number(groups[group]!.columns[column]!.meta_data!.data_page_offset);
const endOf = (group: number, column: number) =>
  startOf(group, column) + Number(groups[group]!.columns[column]!.meta_data!.total_compressed_size);
const get = (start: number, end: number, key = 'large/a') => `GET test/${key} bytes=${start}-${end - 1}`;
const chunk = (group: number, column: number) => get(startOf(group, column), endOf(group, column));
const SUFFIX = `GET test/large/a bytes=-${128 * KIB}`;

/** Requests that are sent together may arrive in any order. */
function expectRequests(...requests: string[]): void {
  expect(s3.log.toSorted()).toEqual(requests.toSorted());
}

describe('the requests of a scan', () => {
  it('a small object that is wanted whole: one GET', async () => {
    expect((await scan('small/a').toTable()).numRows).toBe(20_000);
    expectRequests(`GET test/small/a bytes=-${1536 * KIB}`);
  });

  it('a small object that is wanted in part: its end, which gives its size, then the rest', async () => {
    expect((await scan('small/a').select('id').toTable()).numRows).toBe(20_000);
    expectRequests(`GET test/small/a bytes=-${128 * KIB}`, get(0, small.length - 128 * KIB, 'small/a'));
  });

  it.each([NUMBERED, undefined])('small files: the listing and one GET each, with the schema %j', async (schema) => {
    const table = await scanParquet('s3://test/small/', { s3: s3.clientConfig, schema }).toTable();
    expect(table.numRows).toBe(40_000);
    expectRequests('LIST test/small/', get(0, small.length, 'small/a'), get(0, small.length, 'small/b'));
  });

  it('a large object: size and footer from one suffix, then neighbouring chunks as one', async () => {
    let stats: RunStats | undefined;
    await scan('large/a')
      .select('id', 'half', 'twice')
      .toTable({ onProgress: (latest) => (stats = latest) });
    expectRequests(SUFFIX, get(startOf(0, ID), endOf(2, TWICE)));
    expect(stats).toMatchObject({ requests: 2, retries: 0, bytesRead: 128 * KIB + endOf(2, TWICE) - startOf(0, ID) });
  });

  it('unused columns are not fetched', async () => {
    await scan('large/a').select('half').toTable();
    expectRequests(SUFFIX, chunk(0, HALF), chunk(1, HALF), chunk(2, HALF));
  });

  it('a small gap is read rather than skipped, unless mergeGap says otherwise', async () => {
    await scan('large/a').select('half', 'twice').toTable();
    expectRequests(SUFFIX, get(startOf(0, HALF), endOf(2, TWICE)));
    s3.reset();
    await scan('large/a', { mergeGap: 0 }).select('half', 'twice').toTable();
    expectRequests(SUFFIX, ...[0, 1, 2].map((group) => get(startOf(group, HALF), endOf(group, TWICE))));
  });

  it('pruned row groups are not fetched', async () => {
    const rows = await scan('large/a')
      .filter((c) => c.id.eq(150_000))
      .select('twice')
      .toArray();
    expect(rows).toEqual([{ twice: 300_000 }]);
    expectRequests(SUFFIX, chunk(1, ID), chunk(1, TWICE));
  });

  it('a long range is split into even parts', async () => {
    await scan('large/a', { targetSize: '1MiB' })
      .filter((c) => c.id.lt(100_000))
      .toTable();
    const middle = Math.ceil((startOf(0, ID) + endOf(0, TWICE)) / 2);
    expectRequests(SUFFIX, get(startOf(0, ID), middle), get(middle, endOf(0, TWICE)));
  });

  it('count() reads only footers', async () => {
    expect(await scan('large/').count()).toBe(300_000);
    expectRequests('LIST test/large/', get(large.length - 128 * KIB, large.length));
  });

  it('a few rows take one window of each column', async () => {
    // A server of its own, since a request that the limit cancels can still arrive during the next test.
    const s3 = await LoopbackS3.start();
    onTestFinished(() => s3.close());
    s3.put('test', 'large/a', large);
    await scanParquet('s3://test/large/a', { schema: NUMBERED, s3: s3.clientConfig }).select('half').limit(3).toArray();
    // The second window is on its way when the limit is reached, and may or may not have been sent.
    const [first, second] = [0, 1].map((index) => startOf(0, HALF) + index * 128 * KIB);
    expect(s3.log.filter((line) => line !== get(second!, second! + 128 * KIB))).toEqual([SUFFIX, get(first!, second!)]);
  });

  it('smallFile says which files are fetched whole', async () => {
    await scan('large/', { smallFile: '8MiB' }).toTable();
    expectRequests('LIST test/large/', get(0, large.length));
    s3.reset();
    await scan('large/a', { smallFile: 0 }).count();
    expectRequests(`GET test/large/a bytes=-${128 * KIB}`);
  });

  it.each([1, 3])('concurrency %d is the most in flight', async (concurrency) => {
    const slow = await LoopbackS3.start({ latencyMs: 5 });
    try {
      slow.put('test', 'a', large);
      const read = { concurrency, targetSize: '400KiB' };
      await scanParquet('s3://test/a', { s3: slow.clientConfig, read }).toTable();
      expect(slow.requests).toHaveLength(1 + 3 * 5);
      expect(slow.peakInFlight).toBeLessThanOrEqual(concurrency);
    } finally {
      await slow.close();
    }
  });
});

describe('a row group far larger than the budget', () => {
  const rows = 1_500_000;
  const huge = numberedFile({ groups: 1, groupRows: rows, pageRows: 7000 });
  s3.put('test', 'huge/a', huge);

  it.each(['one thread', 'workers only'] as const)('streams in windows on %s, each byte once', async (setting) => {
    const memory = new MemoryBudget('4MiB');
    const sums = scan('huge/').agg((c) => ({ id: c.id.sum(), half: c.half.sum(), twice: c.twice.sum() }));
    const sum = (rows * (rows - 1)) / 2;
    expect(await sums.toArray({ ...SETTINGS[setting], memory })).toEqual([{ id: sum, half: sum / 2, twice: 2 * sum }]);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);

    const windows = s3.requests
      .slice(2)
      .map(({ range }) => range!.match(/\d+/g)!.map(Number) as [number, number])
      .sort(([left], [right]) => left - right);
    expect(windows.length).toBeGreaterThan(huge.length / MIB);
    expect(windows.slice(1).map(([first]) => first)).toEqual(windows.slice(0, -1).map(([, last]) => last + 1));
  });
});

describe.each(backends)('the same scan of $name', async (backend) => {
  const path = join(temporaryFolder(), 'sales.parquet');
  const query = 'SELECT id, region, note, price::VARCHAR AS price FROM sales WHERE qty = 3 AND id > 5000 ORDER BY id';
  const expected = await writeSales(path, 'snappy', query);
  afterAll(() => backend.close());

  it.each(Object.entries(SETTINGS))("gives DuckDB's rows with %s", async (_, options) => {
    await backend.put('sales.parquet', await readFile(path));
    const read = { smallFile: 0, targetSize: '64KiB' };
    const sales = scanParquet(backend.location('sales.parquet'), { ...backend.options, read });
    const rows = sales.filter(col('qty').eq(3).and(col('id').gt(5000))).drop('qty');
    expect(await rows.toArray(options)).toEqual(expected);
  });
});
