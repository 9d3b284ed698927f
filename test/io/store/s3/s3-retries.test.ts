import { inspect } from 'node:util';
import { GetObjectCommand } from '@aws-sdk/client-s3';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import type { Fault, LoopbackS3 } from '../../../../examples/support/loopback-s3.js';
import { failure, open, read, readTail, sampleBytes, write } from '../store-fixtures.js';
import { clientFor, operations, startServer } from './s3-fixtures.js';

const bytes = sampleBytes(100);
const reason = new Error('stop');
const status = (status: number, code?: string): Fault => ({ type: 'status', status, code });

let server: LoopbackS3;
beforeEach(async () => {
  server = await startServer();
  server.put('b', 't/a', bytes);
});

/** Opens the object by a listing, which leaves the log empty and no tail at hand. */
async function listed(options = {}) {
  const opened = await open('s3://b/t/', { s3: server.clientConfig, ...options });
  server.reset();
  return opened;
}

describe('retries', () => {
  it.each<Fault>([
    status(500),
    status(503),
    status(200),
    status(400, 'RequestTimeout'),
    { type: 'reset' },
    { type: 'stall' },
    { type: 'cut', afterBytes: 0 },
  ])('get a listing, a first GET and a range past %j', async (fault) => {
    const options = { s3: server.clientConfig, read: { timeout: fault.type === 'stall' ? 100 : 10_000 } };
    const seen = new Set<string>();
    server.fault = () => (seen.size < seen.add(server.log.at(-1)!).size ? fault : undefined);
    const { files, counters } = await open(['s3://b/t/', 's3://b/t/a'], options);
    for (const file of files) expect(await readTail(file, 100)).toEqual(bytes);
    expect(counters.retries).toBeGreaterThanOrEqual(3);
    expect(counters.requests).toBe(3 + counters.retries);
  });

  it('resume from the last byte, and do not run out while bytes arrive', async () => {
    const { file, counters } = await listed({ read: { retries: 1 } });
    server.fault = () => ({ type: 'cut', afterBytes: 30 });
    expect(await read(file, 5, 95)).toEqual(bytes.subarray(5));
    expect(server.log).toEqual([5, 35, 65, 95].map((start) => `GET b/t/a bytes=${start}-99`));
    expect(counters).toMatchObject({ retries: 3, bytesRead: 95 });
  });

  it('resume a first GET too, and only from the same version', async () => {
    server.fault = () =>
      server.requests.length === 1 ? { type: 'cut', afterBytes: 40 } : void server.put('b', 't/a', sampleBytes(100, 1));
    const opening = open('s3://b/t/a', { s3: server.clientConfig });
    await expect(opening).rejects.toMatchObject(failure('OBJECT_CHANGED'));
    expect(server.log.at(-1)).toBe('GET b/t/a bytes=40-99');
  });

  it("are ours alone, whatever the client's are, and leave those as they were", async () => {
    const { s3 } = clientFor(server, { maxAttempts: 2 });
    const { file } = await listed({ s3, read: { retries: 2 } });
    server.fault = () => status(500);
    await expect(read(file, 0, 10)).rejects.toMatchObject(
      failure('IO', '(500 InternalError). Gave up after 3 attempts'),
    );
    expect(server.requests).toHaveLength(3);
    await expect(s3.send(new GetObjectCommand({ Bucket: 'b', Key: 't/a' }))).rejects.toThrow();
    expect(server.requests).toHaveLength(3 + 2);
  });

  it('end in an error that names the silence', async () => {
    const { file } = await listed({ read: { timeout: 200, retries: 0 } });
    server.fault = () => ({ type: 'stall', afterBytes: 1 });
    await expect(read(file, 0, 10)).rejects.toMatchObject(failure('IO', 'silent for 200 ms'));
    await server.until(() => server.inFlight === 0);
  });

  it('are not needed for a body that is slow but moving', async () => {
    const slow = await startServer({ bytesPerSecond: 8 * 2 ** 20 });
    slow.put('b', 't/a', Buffer.alloc(6 * 2 ** 20));
    const { file } = await open('s3://b/t/', { s3: slow.clientConfig, read: { timeout: 400, retries: 0 } });
    expect(await readTail(file, Infinity)).toHaveLength(6 * 2 ** 20);
  });

  it('stop waiting for Retry-After on an abort', async () => {
    const { file, controller } = await listed();
    server.fault = () => ({ type: 'status', status: 429, headers: { 'retry-after': '3600' } });
    const reading = read(file, 0, 10);
    setTimeout(() => controller.abort(reason), 300);
    await expect(reading).rejects.toBe(reason);
    expect(server.requests.length).toBeLessThanOrEqual(1);
  });

  it.each([
    ['s3://none/t/', undefined, 'NOT_FOUND', ['LIST']],
    ['s3://b/missing', undefined, 'NOT_FOUND', ['GET', 'LIST']],
    ['s3://b/t/', status(403), 'ACCESS_DENIED', ['LIST']],
    ['s3://b/t/a', status(403, 'InvalidAccessKeyId'), 'ACCESS_DENIED', ['GET']],
  ])('are not spent on %s with %j', async (location, fault, code, log) => {
    server.fault = () => fault;
    await expect(open(location, { s3: server.clientConfig })).rejects.toMatchObject(failure(code, location));
    expect(operations(server)).toEqual(log);
  });
});

describe('concurrency', () => {
  it("needs no reply to fill a new client's pool, and stays below it", async () => {
    const { s3 } = clientFor(server, {}, 10);
    server.fault = () => ({ type: 'stall' });
    const controller = new AbortController();
    const opening = open(Array(20).fill('s3://b/t/a'), { s3 }, controller);
    await server.until(() => server.inFlight === 8);
    controller.abort(reason);
    await expect(opening).rejects.toBe(reason);
    expect(server.requests).toHaveLength(8);
  });

  it('halves once for a wave of SlowDown, and recovers', async () => {
    const { file, counters } = await listed({ s3: clientFor(server, {}, 10).s3 });
    const readMany = (count: number) => Promise.all(Array.from({ length: count }, (_, start) => read(file, start, 1)));
    let release!: () => void;
    const until = new Promise<void>((resolve) => (release = resolve));
    const seen = new Set<unknown>();
    server.fault = ({ range }) => (seen.size < seen.add(range).size ? status(503) : { type: 'wait', until });
    const reading = readMany(8);
    await vi.waitUntil(() => counters.retries === 8 && server.inFlight >= 4, { timeout: 30_000 });
    expect(counters.requests).toBe(1 + 8 + 4);
    release();
    await reading;

    server.reset();
    await readMany(16);
    server.reset();
    server.fault = () => ({ type: 'wait', until: server.until(() => server.peakInFlight === 8) });
    await readMany(8);
    expect(counters.retries).toBe(8);
  });
});

describe('credentials', () => {
  const expiredUnless = (valid: string) => () =>
    server.requests.at(-1)!.accessKeyId === valid ? undefined : status(400, 'ExpiredToken');

  it('are renewed when the server says that they have expired', async () => {
    let issued = 0;
    const credentials = async () => ({ accessKeyId: `key${++issued}`, secretAccessKey: 'loopback' });
    const { file } = await listed({ s3: clientFor(server, { credentials }).s3, read: { retries: 0 } });
    server.fault = expiredUnless('key2');
    const reads = await Promise.all([0, 1, 2, 3].map((start) => read(file, start, 1)));
    expect(Buffer.concat(reads)).toEqual(bytes.subarray(0, 4));
    expect(issued).toBe(2);
  });

  it('that cannot be renewed fail at once', async () => {
    server.fault = expiredUnless('none');
    await expect(listed()).rejects.toMatchObject(failure('ACCESS_DENIED', 'ExpiredToken'));
    expect(server.requests).toHaveLength(1);
  });

  it('that never come yield to an abort, and to the timeout', async () => {
    const controller = new AbortController();
    const credentials = vi.fn(() => new Promise<never>(() => {}));
    const s3 = { ...server.clientConfig, credentials };
    const opening = open('s3://b/t/a', { s3 }, controller);
    const writing = write('s3://b/out', bytes, { s3, signal: controller.signal });
    await vi.waitUntil(() => credentials.mock.calls.length === 2, { timeout: 30_000 });
    controller.abort(reason);
    expect(await Promise.allSettled([opening, writing])).toEqual(Array(2).fill({ status: 'rejected', reason }));
    await expect(listed({ s3, read: { timeout: 20 } })).rejects.toMatchObject(failure('IO', 'credential provider'));
    expect(server.requests).toEqual([]);
  });

  it('appear in no error, even if the server quotes them', async () => {
    const credentials = { accessKeyId: 'SECRETID', secretAccessKey: 'SECRETKEY', sessionToken: 'SECRETTOKEN' };
    let signature = '';
    server.fault = ({ headers }) => {
      signature = headers.authorization!.split('Signature=')[1]!;
      const message = `${headers.authorization} ${headers['x-amz-security-token']}`;
      return { type: 'status', status: 403, code: 'SignatureDoesNotMatch', message };
    };
    const error = await listed({ s3: { ...server.clientConfig, credentials } }).catch((error: unknown) => error);
    expect(error).toMatchObject(failure('ACCESS_DENIED', 'SignatureDoesNotMatch'));
    expect(inspect(error, { depth: 20, showHidden: true })).not.toMatch(new RegExp(`SECRET|${signature}`));
  });
});

describe('a bucket in another region', () => {
  const headers = { 'x-amz-bucket-region': 'eu-west-1' };

  it.each([
    [301, 'PermanentRedirect', false],
    [301, 'PermanentRedirect', true],
    [400, 'AuthorizationHeaderMalformed', false],
  ])(
    "is found from a %i %s, and remembered beside the caller's client",
    async (status, code, followRegionRedirects) => {
      const { s3 } = clientFor(server, { followRegionRedirects });
      server.put('home', 'a', bytes);
      server.fault = ({ bucket, region }) =>
        bucket === 'b' && region !== 'eu-west-1' ? { type: 'status', status, code, headers } : undefined;
      const { file } = await open('s3://b/t/', { s3, read: { retries: 0 } });
      expect(await readTail(file, 100)).toEqual(bytes);
      await write('s3://b/out', bytes, { s3 });
      await open('s3://home/a', { s3 });
      expect(server.requests.map(({ region }) => region)).toEqual([
        'us-east-1',
        ...Array(3).fill('eu-west-1'),
        'us-east-1',
      ]);
      expect(await s3.config.region()).toBe('us-east-1');
    },
  );

  it('is not chased in circles', async () => {
    server.fault = () => ({ type: 'status', status: 301, code: 'PermanentRedirect', headers });
    await expect(listed()).rejects.toMatchObject(failure('IO', 'PermanentRedirect'));
    expect(server.requests).toHaveLength(2);
  });
});
