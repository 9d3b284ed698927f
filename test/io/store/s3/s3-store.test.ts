import { writeFile } from 'node:fs/promises';
import { Agent } from 'node:http';
import { join } from 'node:path';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { type Fault, LoopbackS3 } from '../../../../examples/support/loopback-s3.js';
import type { Location } from '../../../../src/io/store/open/locations.js';
import { failure, MiB, open, read, readTail, sampleBytes, temporaryFolder } from '../store-fixtures.js';

const large = sampleBytes(2 * MiB);
const small = sampleBytes(100);
const reason = new Error('stop');

let server: LoopbackS3;
beforeEach(async () => {
  server = await LoopbackS3.start({ pageSize: 2 });
  server.put('b', 'large', large);
  server.put('b', 'data/small', small);
});
afterEach(() => server.close());

const openS3 = (location: Location) => open(location, { s3: server.clientConfig, read: { retries: 0 } });

function callersClient(maxSockets: number) {
  const httpAgent = new Agent({ keepAlive: true, maxSockets });
  const s3 = new S3Client({ ...server.clientConfig, requestHandler: { httpAgent } });
  onTestFinished(() => s3.destroy());
  return s3;
}

describe('requests', () => {
  it('gets the size and the tail of a named object in one GET, and pins later reads to it', async () => {
    const { file, counters } = await openS3('s3://b/large');
    await readTail(file, MiB);
    await read(file, 10, 20);
    expect(server.log).toEqual(['GET b/large bytes=-1048576', 'GET b/large bytes=10-29']);
    expect(server.requests.map(({ ifMatch }) => ifMatch)).toEqual([undefined, expect.stringMatching(/^".+"$/)]);
    expect(counters).toEqual({ requests: 2, retries: 0, bytesRead: MiB + 20 });
    expect(server.openConnections).toBe(1);
  });

  it('fetches only what the first GET left out', async () => {
    const { file } = await openS3('s3://b/large');
    expect((await read(file, 0, large.length)).equals(large)).toBe(true);
    expect(server.log).toEqual(['GET b/large bytes=-1048576', 'GET b/large bytes=0-1048575']);
  });

  it('holds only a few tails for a long list of objects', async () => {
    const { files, counters } = await openS3(Array(20).fill('s3://b/large'));
    expect(counters).toMatchObject({ requests: 20, bytesRead: 4 * MiB + 16 });
    expect(await readTail(files.at(-1)!, 8)).toEqual(large.subarray(-8));
  });

  it.each([
    ['s3://b/data/', ['LIST b/data/']],
    ['s3://b/data', ['GET b/data bytes=-1048576', 'LIST b/data/']],
    ['s3://b/data/sm*', ['LIST b/data/sm']],
    ['s3://b', ['LIST b/']],
  ])('opens %s with %j', async (location, log) => {
    await openS3(location);
    expect(server.log).toEqual(log);
  });

  it('does not list the folders that a glob cannot reach', async () => {
    for (const name of 'abcdef') server.put('b', `data/${name}`, small);
    expect((await openS3('s3://b/*')).files.map(({ name }) => name)).toEqual(['s3://b/large']);
    expect(server.log).toEqual(['LIST b/']);
  });

  it('lists whole folders in a directory bucket', async () => {
    server.put('b--x-s3', 'data/small', small);
    await open('s3://b--x-s3/data/sm*', { s3: { ...server.clientConfig, disableS3ExpressSessionAuth: true } });
    expect(server.log).toEqual(['LIST b--x-s3/data/']);
  });

  it('pages through a listing, past folder markers, and reads no empty object', async () => {
    for (const key of ['t/', 't/a/', 't/a/empty', 't/b/', 't/b_$folder$']) server.put('b', key, new Uint8Array(0));
    const { files, file } = await openS3('s3://b/t/');
    expect(files.map(({ name }) => name)).toEqual(['s3://b/t/a/empty']);
    expect(await readTail(file, MiB)).toHaveLength(0);
    expect(server.log).toEqual(Array(3).fill('LIST b/t/'));
  });

  it('takes an empty object with the name of a folder for its marker', async () => {
    for (const key of ['t', 't/k=1', 't/k=1.csv', 'alone']) server.put('b', key, new Uint8Array(0));
    server.put('b', 't/k=1/a', small);
    const namesAt = async (key: string) => (await openS3(`s3://b/${key}`)).files.map(({ name }) => name.slice(7));
    expect(await namesAt('t')).toEqual(['t/k=1.csv', 't/k=1/a']);
    expect(await namesAt('t/*')).toEqual(['t/k=1.csv']);
    expect(await namesAt('alone')).toEqual(['alone']);
  });

  it('counts retries', async () => {
    server.fault = () => (server.requests.length === 1 ? { type: 'status', status: 500 } : undefined);
    const { counters } = await open('s3://b/data/small', { s3: server.clientConfig });
    expect(counters).toEqual({ requests: 2, retries: 1, bytesRead: 100 });
  });

  it('reads objects that were uploaded, or are served from disk', async () => {
    const path = join(await temporaryFolder(), 'file');
    await writeFile(path, large);
    server.putFile('new', 'disk', path);
    await callersClient(1).send(new PutObjectCommand({ Bucket: 'new', Key: 'uploaded', Body: small }));
    const { files } = await openS3('s3://new/');
    const bytes = await Promise.all(files.map((file) => read(file, 5, 50)));
    expect(bytes).toEqual([large.subarray(5, 55), small.subarray(5, 55)]);
  });
});

describe('servers that differ', () => {
  it('gives the right bytes when Range is ignored', async () => {
    server.fault = () => ({ type: 'ignore-range' });
    const { file } = await openS3('s3://b/large');
    expect((await readTail(file, MiB)).equals(large.subarray(MiB))).toBe(true);
    expect((await read(file, 70_000, 200_000)).equals(large.subarray(70_000, 270_000))).toBe(true);
    await server.until(() => server.inFlight === 0);
  });

  it.each<Fault>([
    { type: 'status', status: 416 },
    { type: 'headers', headers: { 'content-range': 'bytes 0--1/0' } },
  ])('takes %j for the tail of an empty object', async (fault) => {
    server.put('b', 'empty', new Uint8Array(0));
    server.fault = () => fault;
    expect((await openS3('s3://b/empty')).file.size).toBe(0);
  });

  it("reads a range that comes with the whole object's checksum", async () => {
    server.fault = () => ({ type: 'headers', headers: { 'x-amz-checksum-crc32': 'AAAAAA==' } });
    expect(await read((await openS3('s3://b/large')).file, 0, 10)).toEqual(large.subarray(0, 10));
  });

  it('notices a new version when If-Match is ignored', async () => {
    const { file } = await openS3('s3://b/data/');
    server.put('b', 'data/small', sampleBytes(100, 1));
    server.fault = () => ({ type: 'ignore-if-match' });
    await expect(read(file, 0, 10)).rejects.toMatchObject(failure('OBJECT_CHANGED', file.name));
  });

  it('does not send a weak ETag in If-Match, which it never satisfies', async () => {
    server.fault = () => ({ type: 'headers', headers: { etag: 'W/"a"' } });
    expect(await read((await openS3('s3://b/large')).file, 0, 10)).toEqual(large.subarray(0, 10));
    expect(server.requests.map(({ ifMatch }) => ifMatch)).toEqual([undefined, undefined]);
  });

  it('asks for the stored bytes of a listed object that comes inflated', async () => {
    const { file } = await openS3('s3://b/data/');
    server.fault = (request) => {
      if (request.headers['accept-encoding'] === 'gzip') return undefined;
      Object.assign(request, { key: 'large', range: undefined, ifMatch: undefined });
      return { type: 'headers', headers: { etag: `W/${file.etag}` } };
    };
    expect(await read(file, 5, 10)).toEqual(small.subarray(5, 15));
  });

  it('lists a prefix whose own name may not be read', async () => {
    server.fault = ({ key }) => (key.startsWith('data/') ? undefined : { type: 'status', status: 403 });
    expect((await openS3('s3://b/data')).file.name).toBe('s3://b/data/small');
  });
});

describe('failures', () => {
  const headers = (headers: Record<string, string | undefined>): Fault => ({ type: 'headers', headers });

  it.each<[Fault, string, string]>([
    [{ type: 'status', status: 403 }, 'ACCESS_DENIED', 'AccessDenied'],
    [{ type: 'status', status: 404 }, 'NOT_FOUND', 'NoSuchKey'],
    [{ type: 'status', status: 416 }, 'OBJECT_CHANGED', 'changed'],
    [{ type: 'status', status: 500 }, 'IO', 'InternalError'],
    [{ type: 'cut', afterBytes: 4 }, 'IO', 'ECONNRESET'],
    [headers({ 'content-range': 'bytes 1-10/100' }), 'IO', 'sent bytes 1 to 11'],
    [headers({ 'content-range': undefined }), 'IO', 'Content-Range'],
    [headers({ 'content-range': 'bytes 0-9/101' }), 'OBJECT_CHANGED', 'changed'],
  ])('turns %j into %s, and frees the socket', async (fault, code, text) => {
    const { file } = await open('s3://b/data/', { s3: callersClient(1), read: { retries: 0 } });
    server.fault = () => fault;
    const error = await read(file, 0, 10).catch((error: unknown) => error);
    expect(error).toMatchObject(failure(code, text));
    expect(error).toMatchObject(failure(code, 's3://b/data/small'));
    server.reset();
    expect(await read(file, 0, 10)).toEqual(small.subarray(0, 10));
  });

  it.each([5, 15])('refuses a body of 10 bytes that announces itself as a range of %i', async (length) => {
    const { file } = await openS3('s3://b/data/');
    server.fault = (request) => {
      Object.assign(request, { range: 'bytes=0-9' });
      return headers({ 'content-range': `bytes 0-${length - 1}/100` });
    };
    await expect(read(file, 0, length)).rejects.toMatchObject(failure('IO', `10 bytes after announcing ${length}`));
  });

  it('fails at once on a missing bucket, with the cause', async () => {
    const expected = { ...failure('NOT_FOUND', 's3://none/key'), cause: { name: 'NoSuchBucket' } };
    await expect(openS3('s3://none/key')).rejects.toMatchObject(expected);
    expect(server.log).toEqual(['GET none/key bytes=-1048576']);
  });

  it.each(['GET', 'GET and LIST'])('names the object when %s is refused', async (denied) => {
    server.fault = ({ operation }) => (denied.includes(operation) ? { type: 'status', status: 403 } : undefined);
    await expect(openS3('s3://b/large')).rejects.toMatchObject(failure('ACCESS_DENIED', 'read "s3://b/large"'));
  });

  it('says how to go on without credentials', async () => {
    const credentials = () => Promise.reject(Object.assign(new Error('none'), { name: 'CredentialsProviderError' }));
    const opening = open('s3://b/large', { s3: { ...server.clientConfig, credentials } });
    await expect(opening).rejects.toMatchObject(failure('ACCESS_DENIED', '"anonymous"'));
  });

  it('does not wait for the other entries of an array once one has failed', async () => {
    server.fault = ({ key }) => (key === 'large' ? { type: 'stall' } : undefined);
    await expect(openS3(['s3://none/key', 's3://b/large'])).rejects.toMatchObject(failure('NOT_FOUND'));
    await server.until(() => server.openConnections === 0);
  });
});

describe('clients', () => {
  it.each<Fault>([{ type: 'stall' }, { type: 'stall', afterBytes: 4 }])('cancels a read stuck in %j', async (fault) => {
    const { file, controller, counters } = await openS3('s3://b/data/');
    server.fault = () => fault;
    const reading = read(file, 0, 10);
    const received = 'afterBytes' in fault ? fault.afterBytes : 0;
    await vi.waitUntil(() => server.requests.length === 2 && counters.bytesRead === received, { timeout: 30_000 });
    controller.abort(reason);
    await expect(reading).rejects.toBe(reason);
    await server.until(() => server.inFlight === 0);
  });

  it('keeps all runs on a client below its pool, and lets a queued one leave', async () => {
    const s3 = callersClient(5);
    const [first, second] = [await open('s3://b/data/', { s3 }), await open('s3://b/data/', { s3 })];
    server.reset();
    server.fault = () => ({ type: 'stall' });
    const readMany = ({ file }: typeof first) => Promise.allSettled([...Array(20)].map(() => read(file, 0, 10)));
    const allAborted = Array(20).fill({ status: 'rejected', reason });
    const [holding, queued] = [readMany(first), readMany(second)];
    await server.until(() => server.inFlight === 4);

    second.controller.abort(reason);
    expect(await queued).toEqual(allAborted);
    first.controller.abort(reason);
    expect(await holding).toEqual(allAborted);
    expect([first.counters.requests, second.counters.requests, server.peakInFlight]).toEqual([1 + 4, 1, 4]);
  });

  it('finishes more reads at once than the pool has sockets, without a warning', async () => {
    const onWarning = vi.fn();
    process.on('warning', onWarning);
    onTestFinished(() => void process.off('warning', onWarning));
    const { file } = await openS3('s3://b/data/');
    const bytes = await Promise.all([...small.keys()].map((offset) => read(file, offset, 1)));
    expect(Buffer.concat(bytes)).toEqual(small);
    expect(server.openConnections).toBeLessThan(50);
    expect(onWarning).not.toHaveBeenCalled();
  });

  it('destroys its own client on close, with what is in flight', async () => {
    const { file, close } = await open('s3://b/data/', { s3: server.clientConfig });
    server.fault = () => ({ type: 'stall' });
    const reading = read(file, 0, 10);
    await server.until(() => server.requests.length === 2);
    close();
    await expect(reading).rejects.toMatchObject(failure('IO', 'closed'));
    await server.until(() => server.openConnections === 0);
    expect(server.requests).toHaveLength(2);
  });

  it("never destroys the caller's client", async () => {
    const s3 = callersClient(5);
    const destroy = vi.spyOn(s3, 'destroy');
    (await open('s3://b/large', { s3 })).close();
    await expect(open('s3://b/missing', { s3 })).rejects.toMatchObject(failure('NOT_FOUND'));
    expect(destroy).not.toHaveBeenCalled();
  });

  it("signs unless anonymous, which cannot apply to the caller's client", async () => {
    await open('s3://b/large', { s3: server.clientConfig });
    await open('s3://b/large', { s3: server.clientConfig, anonymous: true });
    expect(server.requests.map(({ signed }) => signed)).toEqual([true, false]);
    const opening = open('s3://b/large', { s3: callersClient(1), anonymous: true });
    await expect(opening).rejects.toMatchObject(failure('INVALID_PLAN', 'anonymous'));
  });
});
