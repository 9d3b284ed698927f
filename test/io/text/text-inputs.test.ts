import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { col, count, scanCsv, scanNdjson } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';
import { backends } from '../../support/stores.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

const ROWS = 30_000;
const CSV = Buffer.from(
  `id,note\r\n${Array.from({ length: ROWS }, (_, id) => `${id},"é ""${id % 7}""\n${'x'.repeat(id % 50)}"\r\n`).join('')}`,
);
const GZIP = gzipSync(CSV, { level: 1 });
const TOTALS = [{ rows: ROWS, sum: (ROWS * (ROWS - 1)) / 2, most: `é "6"\n${'x'.repeat(49)}` }];
const totals = (input, options = {}) =>
  scanCsv(input, { sampleSize: 1, ...options }).agg({ rows: count(), sum: col('id').sum(), most: col('note').max() });

const root = temporaryFolder();
function folderOf(name: string, files: Record<string, string | Buffer>): string {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name, path)), { recursive: true });
    writeFileSync(join(root, name, path), text);
  }
  return join(root, name);
}

describe.each(backends)('text from $name', (backend) => {
  beforeAll(() => Promise.all([backend.put('plain', CSV), backend.put('packed', GZIP)]));
  afterAll(() => backend.close());

  it.each(['plain', 'packed'])('reads a %s file larger than the budget, each byte once', async (key) => {
    const run = { memory: '1MiB', onProgress: vi.fn() };
    expect(await totals(backend.location(key), backend.options).toArray(run)).toEqual(TOTALS);
    const [stats] = run.onProgress.mock.lastCall!;
    expect(stats).toMatchObject({ filesRead: 1 });
    expect(stats.bytesRead).toBeLessThanOrEqual((key === 'plain' ? CSV : GZIP).length + 2 ** 16);
  });

  it('reads only the start for a limit', async () => {
    const onProgress = vi.fn();
    const first = scanCsv(backend.location('plain'), { ...backend.options, sampleSize: 1 }).limit(1);
    expect(await first.toArray({ onProgress })).toMatchObject([{ id: 0 }]);
    expect(onProgress.mock.lastCall![0].bytesRead).toBeLessThanOrEqual(2 ** 20 + 2 ** 16);
  });
});

it.each(Object.entries(SETTINGS).filter(([name]) => !/tiny batches/.test(name)))(
  'gives the same with %s',
  async (_, run) => expect(await totals(CSV).toArray(run)).toEqual(TOTALS),
);

describe('gzip', () => {
  it('may have several members and padding, and come a byte at a time', async () => {
    const bytes = Buffer.concat([gzipSync('a\n1\n'), gzipSync('2\n'), Buffer.alloc(9)]);
    expect(await scanCsv(inChunks(bytes, 1)).toArray()).toEqual([{ a: 1 }, { a: 2 }]);
    expect(await scanCsv([bytes, bytes]).count()).toBe(4);
  });

  it.each([1, 7, 2 ** 20])('reads on after zeros between members, in chunks of %i', async (size) => {
    const parts = [gzipSync('a\n1\n'), Buffer.alloc(1), gzipSync('2\n'), gzipSync(''), Buffer.alloc(50), gzipSync('3')];
    expect(await scanCsv(inChunks(Buffer.concat(parts), size)).toArray()).toEqual([{ a: 1 }, { a: 2 }, { a: 3 }]);
  });

  it('reads on after zeros that follow a large member', async () => {
    const bytes = Buffer.concat([GZIP, Buffer.alloc(600_000), gzipSync('-1,x\r\n')]);
    expect(await scanCsv(bytes).count({ memory: '1MiB' })).toBe(ROWS + 1);
  });

  it.each([
    ['text', Buffer.from('more')],
    ['text after zeros', Buffer.from('\0\0more')],
    ['one byte after zeros', Buffer.from([0, 0x1f])],
    ['a member whose first byte is zeroed', gzipSync('2\n').fill(0, 0, 1)],
    ['zeros and a member that is cut short', Buffer.concat([Buffer.alloc(3), gzipSync('2\n').subarray(0, -1)])],
  ])('is refused when %s follows a member', async (_, tail) => {
    const bytes = Buffer.concat([gzipSync('a\n1\n'), tail]);
    for (const input of [bytes, inChunks(bytes, 1)])
      await expectFailure(scanCsv(input).toArray(), 'CORRUPT_DATA', /gzip that is damaged or cut short/);
  });

  it('is never taken for whole when it is cut short', () =>
    expectFailure(totals(GZIP.subarray(0, -4)).toArray(), 'CORRUPT_DATA', /gzip that is damaged or cut short/));
});

describe('many files', () => {
  it('matches columns by name, whatever each file looks like', async () => {
    const folder = folderOf('mixed', { 'a.csv': 'x,y\n1,a', 'b.csv': '', 'c.csv': gzipSync('Y;x\r\nb;2.5\r\n') });
    expect(await scanCsv(folder, { fileColumn: 'file' }).toArray()).toEqual([
      { x: 1, y: 'a', file: join(folder, 'a.csv') },
      { x: 2.5, y: 'b', file: join(folder, 'c.csv') },
    ]);
  });

  it('takes a missing or a late column only when told to', async () => {
    const folder = folderOf('drift', { 'a.csv': 'x\n1\n', 'b.csv': 'x,y\n2,b\n' });
    const rows = [
      { x: 1, y: null },
      { x: 2, y: 'b' },
    ];
    await expectFailure(scanCsv(folder).toArray(), 'SCHEMA_MISMATCH', /a\.csv", line 1: .*"y".*allowMissingColumns/);
    expect(await scanCsv(folder, { allowMissingColumns: true }).toArray()).toEqual(rows);
    await expectFailure(scanCsv(folder, { sampleSize: 1 }).toArray(), 'SCHEMA_MISMATCH', /b\.csv", line 1: column "y"/);
    expect(await scanCsv(folder, { sampleSize: 1 }).select('x').toArray()).toEqual([{ x: 1 }, { x: 2 }]);
    const told = { sampleSize: 1, schema: { y: 'string' }, allowMissingColumns: true } as const;
    expect(await scanCsv(folder, told).toArray()).toEqual(rows);
  });

  it.each([
    [scanCsv, 'x\n1\n'],
    [scanNdjson, '{"x":1}'],
  ])('reads Hive keys, and opens no file that they rule out', async (scan: typeof scanNdjson, text) => {
    const folder = folderOf(scan.name, { 'year=2025/part': Buffer.from([0xff]), 'year=2026/part': text });
    expect(await scan(folder).filter(col('year').eq(2026)).toArray()).toEqual([{ x: 1, year: 2026 }]);
    expect(await scan(folder).filter(col('year').eq(1)).toArray()).toEqual([]);
    const schema = { year: 'string' } as const;
    expect(await scan(folder, { schema }).filter(col('year').eq('2026')).toArray()).toEqual([{ x: 1, year: '2026' }]);
    expect(await scan(join(folder, 'year=2026'), { schema }).toArray()).toEqual([{ x: 1, year: '2026' }]);
  });
});

describe('streams', () => {
  it('may be Node or web streams, of bytes or of strings', async () => {
    expect(await totals(Readable.from([GZIP])).toArray()).toEqual(TOTALS);
    expect(await totals(new Response(CSV).body).toArray()).toEqual(TOTALS);
    expect(await scanCsv(Readable.from(['a\n\ud83d', '\ude00'])).toArray()).toEqual([{ a: '😀' }]);
  });

  it('are read once, however often their schema is asked for', async () => {
    const pipeline = totals(inChunks(GZIP, 1000));
    await pipeline.schema();
    await pipeline.explain();
    expect(await pipeline.toArray()).toEqual(TOTALS);
    await expectFailure(pipeline.toArray(), 'INVALID_PLAN', /earlier run/);
  });

  it.each([CSV, GZIP])('pass their own error through', async (bytes) => {
    const error = new Error('mine');
    async function* failing() {
      yield bytes.subarray(0, bytes.length / 2);
      throw error;
    }
    await expect(totals(failing()).toArray()).rejects.toBe(error);
  });

  it('are destroyed by an abort while they are silent', async () => {
    const stream = new PassThrough();
    await expect(scanCsv(stream).count({ signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
      name: 'TimeoutError',
    });
    await vi.waitFor(() => expect(stream.destroyed).toBe(true));
  });

  it.each([
    [scanCsv, 'a\n1\n', '2\n'],
    [scanNdjson, '{"a":1}\n', '{"a":2}\n'],
  ])(
    'give rows that trickle in, and are destroyed when the reader leaves',
    async (scan: typeof scanNdjson, first, next) => {
      const stream = new PassThrough();
      stream.write(first);
      const seen: unknown[] = [];
      for await (const { a } of scan(stream).rows()) {
        if (seen.push(a) === 2) break;
        stream.write(next);
      }
      expect(seen).toEqual([1, 2]);
      expect(stream.destroyed).toBe(true);
    },
  );
});

it.each([
  [scanCsv, 'a.csv', 'x\n1\n', 'README.md', '# Data\n\nAsk Ann.\n', /README\.md" is a note/],
  [scanCsv, 'a.csv', 'x\n1\n', 'meta.json', '{"rows":1}\n', /meta\.json" is JSON, not CSV/],
  [scanNdjson, 'a.json', '{"x":1}\n', 'b.csv', 'x\n1\n', /b\.csv" is CSV, not JSON/],
])(
  'names text of another kind beside the data (%#)',
  async (scan: typeof scanNdjson, name, data, other, text, message) => {
    const folder = folderOf(`beside-${other}`, { [name]: data, [other]: text });
    const error = await scan(folder, { onInvalid: 'skip' })
      .count()
      .catch((error) => error);
    expect(error).toMatchObject({ code: 'CORRUPT_DATA', message: expect.stringMatching(message) });
    const glob = JSON.parse(/such as (".*")\.$/.exec(error.message)![1]!);
    expect(await scan(glob).toArray()).toEqual([{ x: 1 }]);
  },
);

it('reads a gzip stream that stalls between the pieces that it is inflated to', async () => {
  const text = Buffer.from(`id\n${'12345678\n'.repeat(200_000)}`);
  async function* stalling() {
    for await (const chunk of inChunks(gzipSync(text, { level: 0 }), 300_000)) {
      yield chunk;
      await setTimeout(40);
    }
  }
  expect(await scanCsv(stalling(), { sampleSize: 1 }).count()).toBe(200_000);
});
