import { beforeEach, describe, expect, it } from 'vitest';
import type { Fault, LoopbackS3 } from '../../../../examples/support/loopback-s3.js';
import { Engine } from '../../../../src/exec/run/engine.js';
import { MemoryBudget, scanParquet } from '../../../../src/index.js';
import { openFolder } from '../../../../src/io/store/open/open-folder.js';
import { MOST_PARTS, PartMemory, partSizeAt } from '../../../../src/io/store/s3/upload/part-memory.js';
import { checkWriteOptions } from '../../../../src/io/store/s3/upload/write-options.js';
import { joinBudget } from '../../../../src/memory/budget.js';
import { NUMBERED, numberedFile, sequence } from '../../../support/numbered-files.js';
import { failure, MiB, sampleBytes, withUploader, write } from '../store-fixtures.js';
import { clientFor, inTurn, operations, startServer } from './s3-fixtures.js';

const large = sampleBytes(16 * MiB);
const twoParts = large.subarray(0, 5 * MiB + 10);
const reason = new Error('stop');
const denied: Fault = { type: 'status', status: 403 };
const lost: Fault = { type: 'cut', afterBytes: 0 };

let server: LoopbackS3;
beforeEach(async () => {
  server = await startServer();
});

const upload = (bytes: Uint8Array, options = {}) => write('s3://b/out', bytes, { s3: server.clientConfig, ...options });

async function expectOnly(bytes: Buffer): Promise<void> {
  expect((await server.get('b', 'out'))?.equals(bytes)).toBe(true);
  expect(server.uploads.size).toBe(0);
}

function expectNothing(): void {
  expect([server.keys('b'), server.uploads.size]).toEqual([[], 0]);
}

describe('an upload', () => {
  it.each([
    [10, '1MiB'],
    [5 * MiB, '8MiB'],
  ])('of %i bytes is one PUT, within %s', async (length, limit) => {
    await upload(large.subarray(0, length), { memory: new MemoryBudget(limit) });
    expect(operations(server)).toEqual(['PUT']);
    await expectOnly(large.subarray(0, length));
  });

  it('sends parts side by side under 32 MiB, and holds them in the budget', async () => {
    const memory = new MemoryBudget('32MiB');
    const until = server.until(() => operations(server).filter((operation) => operation === 'PART').length === 2);
    server.fault = inTurn('PART', { type: 'wait', until });
    expect(await upload(large, { memory })).toMatchObject({ requests: 6, retries: 0 });
    expect(operations(server)).toEqual(['CREATE', 'PART', 'PART', 'PART', 'PART', 'COMPLETE']);
    expect(memory.peak).toBeGreaterThan(10 * MiB);
    expect(memory.peak).toBeLessThan(11 * MiB);
    await expectOnly(large);
  });

  it('follows partSize and concurrency', async () => {
    await upload(large, { memory: new MemoryBudget('256MiB'), write: { partSize: '6MiB', concurrency: 1 } });
    const sizes = server.requests.slice(1, -1).map(({ headers }) => Number(headers['content-length']) / MiB);
    expect([sizes, server.peakInFlight]).toEqual([[6, 6, 4], 1]);
  });

  it.each([
    [32, 70],
    [256, 380],
    [3584, 2500],
  ])('under %i MiB has parts for %i GiB, equal for the first 24', (budget, gibibytes) => {
    const sizes = sequence(MOST_PARTS).map((index) => partSizeAt(index, (budget * MiB) / 3));
    expect(sizes.reduce((sum, size) => sum + size) / 2 ** 30).toBeGreaterThan(gibibytes);
    expect(new Set(sizes.slice(0, Math.ceil((24 * 2 ** 30) / sizes[0]!))).size).toBe(1);
    expect(Math.min(...sizes)).toBeGreaterThanOrEqual(5 * MiB);
    expect(Math.max(...sizes)).toBeLessThanOrEqual((budget * MiB) / 3);
  });

  it('says so if the budget cannot hold a part', async () => {
    await expect(upload(large, { memory: new MemoryBudget('4MiB') })).rejects.toMatchObject(
      failure('OUT_OF_MEMORY', '5 MiB'),
    );
    expectNothing();
  });
});

describe('an upload through faults', () => {
  it.each<[string, Fault]>([
    ['CREATE', lost],
    ['PART', { type: 'reset' }],
    ['PART', { type: 'status', status: 200 }],
    ['COMPLETE', { type: 'status', status: 200 }],
    ['COMPLETE', lost],
  ])('gets past a %s with %j', async (operation, fault) => {
    server.fault = inTurn(operation, fault);
    expect(await upload(twoParts)).toMatchObject({ retries: 1 });
    await expectOnly(twoParts);
  });

  it("spares another writer's upload of the key when it looks for its own", async () => {
    const other = { bucket: 'b', key: 'out', initiated: new Date(), metadata: {} };
    server.uploads.set('busy', { ...other, parts: new Map([[1, { etag: '', bytes: twoParts }]]) });
    server.uploads.set('old', { ...other, initiated: new Date(0), parts: new Map() });
    server.fault = inTurn('CREATE', lost);
    await upload(twoParts);
    expect([...server.uploads.keys()]).toEqual(['busy', 'old']);
  });

  it('does not take an older object for its own when the upload has vanished', async () => {
    server.put('b', 'out', twoParts);
    server.fault = inTurn('COMPLETE', { type: 'reset' }, { type: 'status', status: 404, code: 'NoSuchUpload' });
    await expect(upload(twoParts)).rejects.toMatchObject(failure('NOT_FOUND', 'NoSuchUpload'));
  });

  it.each(['CREATE', 'PART', 'COMPLETE'])(
    'leaves nothing when %s is refused, and does not insist',
    async (operation) => {
      const faults = [inTurn(operation, denied), inTurn('ABORT', { type: 'reset' })];
      server.fault = (request) => faults[0]!(request) ?? faults[1]!(request);
      await expect(upload(twoParts)).rejects.toMatchObject(failure('ACCESS_DENIED', 'write "s3://b/out"'));
      expectNothing();
    },
  );

  it('names an upload that it may not abort', async () => {
    server.fault = ({ operation }) => (operation === 'ABORT' ? denied : undefined);
    const error = await upload(large, { beforeEnd: () => Promise.reject(reason) }).catch((error) => error);
    const leftBehind = [...server.uploads.keys()].map((id) => `s3://b/out?uploadId=${id}`);
    expect(leftBehind).toHaveLength(1);
    expect(error).toMatchObject({ ...failure('IO', leftBehind[0]), leftBehind, cause: reason });
  });

  it('fails at once on a missing bucket', async () => {
    const writing = write('s3://none/out', twoParts, { s3: server.clientConfig });
    await expect(writing).rejects.toMatchObject(failure('NOT_FOUND', 's3://none/out'));
    expect(operations(server)).toEqual(['CREATE']);
  });

  it.each(['CREATE', 'PART'])('leaves nothing when it is aborted during %s', async (chosen) => {
    const controller = new AbortController();
    const { s3, busySockets } = clientFor(server);
    server.fault = ({ operation }) => void (operation === chosen && controller.abort(reason));
    await expect(upload(large, { s3, signal: controller.signal })).rejects.toBe(reason);
    expectNothing();
    await expect.poll(busySockets).toBe(0);
  });

  it('succeeds if an abort comes too late to stop the object', async () => {
    const controller = new AbortController();
    server.fault = ({ operation }) => void (operation === 'COMPLETE' && controller.abort(reason));
    await upload(twoParts, { signal: controller.signal });
    await expectOnly(twoParts);
  });
});

describe('the writers', () => {
  const rows = 600_000;
  const file = numberedFile({ groups: 6, groupRows: rows / 6, pageRows: 10_000 });
  const numbers = () => scanParquet(file, { schema: NUMBERED });

  it('copy Parquet from S3 to S3 under 32 MiB, with every request in the stats', async () => {
    server.put('b', 'in', file);
    const [s3, memory] = [server.clientConfig, new MemoryBudget('32MiB')];
    const stats = await scanParquet('s3://b/in', { s3 }).writeParquet('s3://b/out', {
      s3,
      memory,
      compression: 'none',
      threads: 1,
    });
    expect(stats).toMatchObject({ rows, requests: server.requests.length });
    expect(operations(server).at(-1)).toBe('COMPLETE');
    expect([memory.used, memory.peak <= memory.limit]).toEqual([0, true]);
    const sums = scanParquet('s3://b/out', { schema: NUMBERED, s3 }).agg((c) => ({ twice: c.twice.sum() }));
    expect(await sums.toArray({ threads: 1 })).toEqual([{ twice: rows * (rows - 1) }]);
  });

  it.each([
    [2, 'id,half,twice\n0,0,0\n1,0.5,2\n'],
    [0, 'id,half,twice\n'],
  ])('write %i rows of CSV', async (count, text) => {
    await numbers().limit(count).writeCsv('s3://b/out', { s3: server.clientConfig });
    expect(
      String(await server.get('b', 'out'))
        .replaceAll('\r', '')
        .replaceAll('.0', ''),
    ).toBe(text);
  });

  it('leave the other steps to divide what the parts have not taken', () => {
    const memory = new MemoryBudget('32MiB');
    const budget = joinBudget(memory, Engine.current().allocator);
    const parts = new PartMemory(budget, checkWriteOptions());
    expect(budget.fairShare() + memory.used).toBe(memory.limit);
    budget.leave();
    parts.close();
    expect(memory.used).toBe(0);
  });

  it('stop their run when a part is refused', async () => {
    server.fault = inTurn('PART', denied);
    const memory = new MemoryBudget('32MiB');
    const writing = numbers().writeCsv('s3://b/out', { s3: server.clientConfig, memory, threads: 1 });
    await expect(writing).rejects.toMatchObject(failure('ACCESS_DENIED'));
    expectNothing();
    expect(memory.used).toBe(0);
  });

  it.each([
    [{ partSize: '1MiB' }, 'write.partSize must be from 5 MiB'],
    [{ timeout: '10s' }, 'write.timeout'],
    [{ retries: -1 }, 'write.retries'],
    [{ parts: 1 }, 'not "parts"'],
  ])('refuse write: %j', async (write, text) => {
    const writing = numbers().writeCsv('s3://b/out', { s3: server.clientConfig, write });
    await expect(writing).rejects.toMatchObject(failure('INVALID_PLAN', text));
  });
});

it('a folder deletes a thousand keys at a time, also after an abort', async () => {
  const paths = sequence(1001).map(String);
  for (const path of paths) server.put('b', `t/${path}`, new Uint8Array(0));
  server.fault = inTurn('DELETE', { type: 'status', status: 200 });
  await withUploader({ s3: server.clientConfig }, (uploader) =>
    openFolder('s3://b/t', uploader, AbortSignal.abort()).then((folder) => folder.delete(paths)),
  );
  expect(operations(server)).toEqual(['DELETE', 'DELETE', 'DELETE']);
  expectNothing();
});
