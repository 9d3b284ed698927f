import { inspect } from 'node:util';
import { FetchHttpHandler } from '@smithy/fetch-http-handler';
import { beforeEach, describe, expect, it } from 'vitest';
import type { Fault, LoopbackS3 } from '../../../../examples/support/loopback-s3.js';
import { range, scanCsv } from '../../../../src/index.js';
import { refusal } from '../../../../src/io/store/remote/failure.js';
import { failure, MiB, open, readTail, sampleBytes, write } from '../store-fixtures.js';
import { clientFor, inTurn, operations, startServer } from './s3-fixtures.js';

const twoParts = sampleBytes(5 * MiB + 10);
const small = twoParts.subarray(0, 100);
const lost: Fault = { type: 'cut', afterBytes: 0 };

let server: LoopbackS3;
beforeEach(async () => {
  server = await startServer();
});

const upload = (bytes: Uint8Array, options = {}) => write('s3://b/out', bytes, { s3: server.clientConfig, ...options });
const isStored = async (bytes: Buffer) => (await server.get('b', 'out'))?.equals(bytes);
/** The operations of the requests that had a header. */
const sentWith = (header: string) =>
  [...new Set(server.requests.filter(({ headers }) => header in headers).map(({ operation }) => operation))].sort();

describe('a client with FetchHttpHandler', () => {
  it.each([0, small.length, twoParts.length])('writes and reads %i bytes through faults', async (length) => {
    const { s3 } = clientFor(server, { requestHandler: new FetchHttpHandler() });
    const faults = [
      inTurn('PUT', { type: 'reset' }),
      inTurn('PART', { type: 'status', status: 500 }),
      inTurn('GET', { type: 'cut', afterBytes: 10 }),
    ];
    server.fault = (request) => faults.map((fault) => fault(request)).find(Boolean);
    const bytes = twoParts.subarray(0, length);
    await upload(bytes, { s3 });
    expect((await readTail((await open('s3://b/', { s3 })).file, Infinity)).equals(bytes)).toBe(true);
  });

  it('aborts an upload, whose reply has no body', async () => {
    const { s3 } = clientFor(server, { requestHandler: new FetchHttpHandler() });
    server.fault = inTurn('COMPLETE', { type: 'status', status: 403 });
    await expect(upload(twoParts, { s3 })).rejects.toMatchObject(failure('ACCESS_DENIED'));
    expect([server.uploads.size, operations(server).at(-1)]).toEqual([0, 'ABORT']);
  });
});

describe('a clock that is an hour off', () => {
  const serverTime = () => new Date(Date.now() + 3_600_000);
  const reply = (status: number, code: string): Fault => {
    return { type: 'status', status, code, headers: { date: serverTime().toUTCString() } };
  };

  it('leaves a busy server its retries and pauses', async () => {
    server.fault = inTurn('PUT', ...Array(5).fill(reply(500, 'InternalError')));
    expect(await upload(small)).toMatchObject({ requests: 6, retries: 5 });
  });

  it('is set right for a refused signature, and excuses no later refusal', async () => {
    server.fault = inTurn('PUT', reply(403, 'RequestTimeTooSkewed'), reply(403, 'AccessDenied'));
    await expect(upload(small)).rejects.toMatchObject(failure('ACCESS_DENIED', 'AccessDenied'));
    expect(server.requests).toHaveLength(2);
  });

  it('does not change the wait that Retry-After asks for', () => {
    const at = (second: number) => `Mon, 01 Jan 2001 00:00:0${second} GMT`;
    expect(refusal(503, '', 'SlowDown', at(5), at(2)).retryAfterMs).toBe(3000);
  });
});

it.each(['ThrottlingException', 'KMS.ThrottlingException', 'RequestLimitExceeded', 'RequestTimeoutException'])(
  '%s is retried under status 400',
  async (code) => {
    server.fault = inTurn('PUT', { type: 'status', status: 400, code });
    expect(await upload(small)).toMatchObject({ retries: 1 });
  },
);

it('a bucket with Object Lock gets checksums once it has asked for one', async () => {
  const message =
    'Content-MD5 OR x-amz-checksum- HTTP header is required for Put Part requests with Object Lock parameters';
  server.fault = ({ operation, headers }) =>
    /PUT|PART/.test(operation) && !headers['content-md5']
      ? { type: 'status', status: 400, code: 'InvalidRequest', message }
      : undefined;
  const { s3 } = clientFor(server);
  await upload(twoParts, { s3 });
  expect(await isStored(twoParts)).toBe(true);
  expect(await upload(small, { s3 })).toMatchObject({ requests: 1 });
});

describe('a slow completion', () => {
  const busy: Fault = { type: 'status', status: 500, message: 'This multipart completion is already in progress' };
  const write = { timeout: 200, retries: 1 };
  const completions = () => operations(server).filter((operation) => operation === 'COMPLETE').length;

  it('is waited for past the timeout, while the store refuses to begin it again', async () => {
    const until = server.until(() => completions() === 4);
    const first = inTurn('COMPLETE', { type: 'wait', until });
    server.fault = (request) => first(request) ?? (request.operation === 'COMPLETE' ? busy : undefined);
    await upload(twoParts, { write });
    expect([await isStored(twoParts), operations(server).includes('ABORT')]).toEqual([true, false]);
  });

  it.each<[string, Fault[]]>([
    ['was lost', [{ type: 'stall' }]],
    ['a proxy ended', [{ type: 'status', status: 504 }, busy, busy]],
  ])('succeeds after a first request that %s', async (_, faults) => {
    server.fault = inTurn('COMPLETE', ...faults);
    await upload(twoParts, { write });
    expect(await isStored(twoParts)).toBe(true);
  });

  it('says that the object may exist if its reply is lost and it may not be read', async () => {
    const first = inTurn('COMPLETE', lost);
    server.fault = (request) => (request.operation === 'GET' ? { type: 'status', status: 403 } : first(request));
    await expect(upload(twoParts)).rejects.toThrow('may have been written');
  });
});

describe('objects', () => {
  it.each([
    ['writeCsv', 'a', 'text/csv; charset=utf-8'],
    ['writeCsv', 'a.csv.gz', 'application/gzip'],
    ['writeNdjson', 'a', 'application/x-ndjson'],
    ['writeParquet', 'a.csv', 'application/vnd.apache.parquet'],
    ['writeArrow', 'a.arrow', 'application/vnd.apache.arrow.file'],
    ['writeArrow', 'a', 'application/vnd.apache.arrow.stream'],
    ['writeXlsx', 'a', 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'],
  ])('of %s named %s are %s', async (writer, key, type) => {
    await range(0, 1)[writer](`s3://b/${key}`, { s3: server.clientConfig });
    expect(server.requests[0]!.headers['content-type']).toBe(type);
  });

  const key = Buffer.alloc(32, 'k');
  const objectOptions = {
    SSECustomerAlgorithm: 'AES256',
    SSECustomerKey: key,
    RequestPayer: 'requester',
    ExpectedBucketOwner: '123',
    StorageClass: 'STANDARD_IA',
    ContentType: 'text/plain',
    Metadata: { team: 'sales' },
  };

  it('get their options on every request that takes them', async () => {
    const s3 = server.clientConfig;
    const faults = [inTurn('CREATE', lost), inTurn('COMPLETE', lost)];
    server.fault = (request) => faults[0]!(request) ?? faults[1]!(request);
    await upload(twoParts, { write: { objectOptions } });
    const options = { s3, maxFileSize: '1MiB', mode: 'overwrite', write: { objectOptions } } as const;
    for (const rows of [1, 2]) await range(0, rows).writeCsv('s3://b/t/', options);
    expect(await scanCsv('s3://b/t/', { s3, read: { objectOptions } }).count()).toBe(2);

    expect(new Set(operations(server)).size).toBe(10);
    for (const { headers } of server.requests) {
      expect(headers).toMatchObject({ 'x-amz-request-payer': 'requester', 'x-amz-expected-bucket-owner': '123' });
    }
    const withKey = sentWith('x-amz-server-side-encryption-customer-key-md5');
    expect(withKey).toEqual(['COMPLETE', 'CREATE', 'GET', 'PART', 'PARTS', 'PUT']);
    for (const header of ['x-amz-storage-class', 'x-amz-meta-team'])
      expect(sentWith(header)).toEqual(['CREATE', 'PUT']);
    expect(server.requests[0]!.headers['content-type']).toBe('text/plain');
    expect(server.requests.find(({ operation }) => operation === 'PUT')!.headers['content-type']).toBe('text/plain');
  });

  it("show a customer's key in no error or plan", async () => {
    const message = `Bad key ${key.toString('base64')}`;
    const scan = scanCsv('s3://b/out', { s3: server.clientConfig, read: { objectOptions } });
    server.put('b', 'out', Buffer.from('v\n1\n'));
    const plan = await scan.explain();
    server.fault = () => ({ type: 'status', status: 400, message });
    const error = inspect(await scan.count().catch((error: unknown) => error), { depth: 20 });
    expect(error).toContain('Bad key');
    expect(plan + error).not.toMatch(/a2tr|kkkk|107, ?107/);
  });

  it.each([
    [{ SSEKmsKeyId: 'a' }, 'Did you mean "SSEKMSKeyId"'],
    [{ Key: 'other' }, 'no option "Key"'],
    [{ ContentDisposition: 'a\r\nx-amz-acl: public-read' }, 'printable ASCII'],
    [{ Metadata: { 'a: b': '' } }, 'objectOptions.Metadata'],
    ['requester', 'must be an object'],
  ])('refuse the options %j', async (objectOptions, text) => {
    const writing = range(0, 1).writeCsv('s3://b/out', { s3: server.clientConfig, write: { objectOptions } });
    await expect(writing).rejects.toMatchObject(failure('INVALID_PLAN', text));
    expect(server.requests).toEqual([]);
  });
});
