import { createServer, type OutgoingHttpHeaders, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Fault, LoopbackS3 } from '../../../examples/support/loopback-s3.js';
import { count, scanCsv, scanNdjson, scanParquet } from '../../../src/index.js';
import { numberedFile } from '../../support/numbered-files.js';
import { inTurn, startServer } from './s3/s3-fixtures.js';
import { failure, MiB, open, read, readTail, sampleBytes, temporaryFolder } from './store-fixtures.js';

const bytes = sampleBytes(MiB + 100);
const QUERY = '?X-Amz-Credential=SECRET%2Fs3&X-Amz-Signature=SECRET';
const redirect = (location: string): Fault => ({ type: 'status', status: 302, headers: { location } });
const headers = (headers: Record<string, string | undefined>): Fault => ({ type: 'headers', headers });

let server: LoopbackS3;
let url: string;
beforeEach(async () => {
  server = await startServer();
  server.put('b', 'a', bytes);
  url = `${server.endpoint}/b/a${QUERY}`;
});

describe('a URL', () => {
  it('is read by GET alone, with its query as it is, pinned to its ETag', async () => {
    const { file } = await open(url);
    expect(await read(file, 10, 20)).toEqual(bytes.subarray(10, 30));
    expect(server.log).toEqual(['GET b/a bytes=-1048576', 'GET b/a bytes=10-29']);
    expect(server.requests.map(({ query }) => `?${query}`)).toEqual([QUERY, QUERY]);
    server.put('b', 'a', bytes);
    await expect(read(file, 0, 1)).rejects.toMatchObject(failure('OBJECT_CHANGED'));
    expect(server.requests.at(-1)!.ifMatch).toMatch(/^".+"$/);
  });

  it.each([undefined, 'W/"weak"'])('with the ETag %s is pinned to its Last-Modified', async (etag) => {
    const [monday, tuesday] = ['Mon, 05 Jan 2026 00:00:00 GMT', 'Tue, 06 Jan 2026 00:00:00 GMT'];
    server.fault = () => headers({ etag, 'last-modified': monday });
    const { file } = await open(url);
    expect(await read(file, 0, 5)).toEqual(bytes.subarray(0, 5));
    expect(server.requests[1]).toMatchObject({ ifMatch: undefined, headers: { 'if-unmodified-since': monday } });
    server.fault = () => headers({ etag: etag && 'W/"other"', 'last-modified': tuesday });
    await expect(read(file, 0, 5)).rejects.toMatchObject(failure('OBJECT_CHANGED'));
  });

  it.each<Fault>([{ type: 'ignore-range' }, { type: 'status', status: 416 }])(
    'whose server answers a suffix with %j costs no download',
    async (fault) => {
      server.fault = ({ range }) => (range!.startsWith('bytes=-') ? fault : undefined);
      const { file, counters } = await open(url);
      expect(await readTail(file, 10)).toEqual(bytes.subarray(-10));
      expect(counters.bytesRead).toBe(10);
    },
  );

  it('whose server gives neither ranges nor a length is measured', async () => {
    server.fault = (request) => {
      Object.assign(request, { range: undefined });
      return headers({ 'content-length': undefined });
    };
    const { file } = await open(url);
    expect((await readTail(file, Infinity)).equals(bytes)).toBe(true);
  });

  it('whose server sends less than was asked for is asked for the rest', async () => {
    const { file, counters } = await open(url);
    server.fault = (request) =>
      void Object.assign(request, { range: request.range!.replace(/^bytes=0-.*/, 'bytes=0-3') });
    expect(await read(file, 0, 10)).toEqual(bytes.subarray(0, 10));
    expect([server.log.at(-1), counters.retries]).toEqual(['GET b/a bytes=4-9', 0]);
  });

  it('gives Hive keys, and shows no secret in rows, stats or plans', async () => {
    server.put('b', 'k=a%2Fb/f', numberedFile({ groups: 1, groupRows: 1 }));
    const shown = `${server.endpoint}/b/k%3Da%252Fb/f`;
    const scan = scanParquet(shown.replace('//', '//user:SECRET@') + QUERY, { fileColumn: 'file' });
    const stats: unknown[] = [];
    expect(await scan.toArray({ onProgress: (latest) => stats.push(latest) })).toMatchObject([
      { k: 'a/b', file: shown },
    ]);
    expect(JSON.stringify([stats, await scan.explain(), await scan.explain({ format: 'mermaid' })])).not.toMatch(
      /SECRET|X-Amz/,
    );
    expect(server.requests[0]!.headers.authorization).toBe(`Basic ${btoa('user:SECRET')}`);
  });
});

describe('redirects', () => {
  it('are remembered until their target expires, and take no password to another server', async () => {
    const mirror = await startServer();
    mirror.put('b', 'a', bytes);
    server.fault = () => redirect(`${mirror.endpoint}/b/a?lease=${server.requests.length}`);
    const { file } = await open(url.replace('//', '//user:SECRET@'));
    await read(file, 0, 5);
    mirror.fault = inTurn('GET', { type: 'status', status: 403 });
    expect(await read(file, 5, 5)).toEqual(bytes.subarray(5, 10));
    expect(mirror.requests.map(({ query }) => query.get('lease'))).toEqual(['1', '1', '1', '2']);
    expect(mirror.requests.some(({ signed }) => signed)).toBe(false);
  });
});

describe('failures', () => {
  it.each<[Fault, string, string, number]>([
    [{ type: 'status', status: 403, message: QUERY }, 'ACCESS_DENIED', '403 AccessDenied', 1],
    [{ type: 'status', status: 404 }, 'NOT_FOUND', '404 NoSuchKey', 1],
    [{ type: 'status', status: 500 }, 'IO', 'after 2 attempts', 2],
    [{ type: 'reset' }, 'IO', 'ECONNRESET', 2],
    [redirect(`/b/a${QUERY}`), 'IO', 'more than 10 times', 11],
    [redirect(`ftp://127.0.0.1/${QUERY}`), 'IO', 'not an http(s) URL', 1],
  ])('turn %j into %s without the query', async (fault, code, text, requests) => {
    server.fault = () => fault;
    const error = await open(url, { read: { retries: 1 } }).catch((error: unknown) => error);
    expect(error).toMatchObject(failure(code, text));
    expect(error).toMatchObject(failure(code, `"${server.endpoint}/b/a"`));
    expect(inspect(error, { depth: 20, showHidden: true })).not.toMatch(/SECRET|X-Amz/);
    expect(server.requests).toHaveLength(requests);
  });

  it('do not repeat a URL that is not valid', async () => {
    const error = await open(`http://127.0.0.1:port/a${QUERY}`).catch((error: unknown) => error);
    expect(error).toMatchObject(failure('INVALID_PLAN', 'not a valid URL'));
    expect(inspect(error)).not.toContain('SECRET');
  });
});

/** The URL of a web server that answers as `handle` does, until the end of the test. */
async function serve(handle: RequestListener): Promise<string> {
  const web = createServer(handle);
  await new Promise<void>((resolve) => web.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void web.close().closeAllConnections());
  return `http://127.0.0.1:${(web.address() as AddressInfo).port}`;
}

describe('an export that is made for each request', () => {
  const ROWS = 150_000;
  const made = (version: number): Buffer => Buffer.from(`version\n${`${version}\n`.repeat(ROWS)}`);
  const versionsIn = (location: string | string[]) =>
    scanCsv(location).groupBy('version').agg({ rows: count() }).sort('version').toArray();

  it.each<[string, (version: number) => OutgoingHttpHeaders]>([
    ['no length', () => ({})],
    ['a length', (version) => ({ 'content-length': made(version).length })],
    ['the present time', () => ({ 'content-length': made(1).length, 'last-modified': new Date().toUTCString() })],
    ['a fixed date', () => ({ 'content-length': made(1).length, 'last-modified': new Date(0).toUTCString() })],
    ['an empty ETag', () => ({ 'content-length': made(1).length, etag: '' })],
    ['a weak ETag', (version) => ({ 'content-length': made(1).length, etag: `W/"${version}"` })],
  ])('and sent with %s comes from one download', async (_, headersOf) => {
    let version = 0;
    const origin = await serve((_, response) => response.writeHead(200, headersOf(++version)).end(made(version)));
    expect(await versionsIn(origin)).toEqual([{ version: 1, rows: ROWS }]);
    expect(version).toBe(1);
  });

  it('comes from one download though its server takes ranges', async () => {
    server.put('b', 'a', made(1));
    server.fault = () => {
      server.put('b', 'a', made(server.requests.length));
      return headers({ etag: undefined, 'last-modified': undefined });
    };
    expect(await versionsIn(url)).toMatchObject([{ rows: ROWS }]);
  });

  it('starts afresh when it breaks off, and stays apart from others', async () => {
    let broken = false;
    const origin = await serve(({ url }, response) => {
      if (broken) response.end(made(Number(url!.slice(1))));
      else response.write(made(9).subarray(0, 280_000), () => response.destroy());
      broken = true;
    });
    const versions = [1, 2, 3, 4, 5, 6];
    expect(await versionsIn(versions.map((version) => `${origin}/${version}`))).toEqual(
      versions.map((version) => ({ version, rows: ROWS })),
    );
  });

  it('says what to do when there is no room for it', async () => {
    const origin = await serve((_, response) => response.end(made(1)));
    vi.stubEnv('TMPDIR', join(await temporaryFolder(), 'missing'));
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(open([...Array(5).fill(origin)])).rejects.toMatchObject(failure('IO', 'TMPDIR'));
  });
});

describe('a web server', () => {
  const sending = (text: string, headers: OutgoingHttpHeaders, status = 200) =>
    serve((_, response) => response.writeHead(status, headers).end(text));

  it.each([
    ['<!DOCTYPE html>\n<title>Sign in</title>\n', 'text/plain'],
    ['\ufeff\n\n<!-- a -->\n<html lang="en">\n<body>\n', 'application/octet-stream'],
    ['<h1>Sign in</h1>\n<form>\n', 'text/html; charset=utf-8'],
  ])('that sends %j as %s is refused', async (page, type) => {
    const origin = await sending(page, { 'content-type': type });
    for (const scan of [scanCsv, scanNdjson])
      await expect(scan(origin).toArray()).rejects.toMatchObject(failure('CORRUPT_DATA', 'HTML page'));
  });

  it.each([
    ['v\n<html>\n', 'text/html', { v: '<html>' }],
    ['<b>\n1\n', 'text/csv', { '<b>': 1 }],
  ])('that sends %j as %s is read', async (text, type, row) => {
    expect(await scanCsv(await sending(text, { 'content-type': type })).toArray()).toEqual([row]);
  });

  it('may leave the size out of Content-Range', async () => {
    const origin = await serve(({ headers }, response) => {
      if (headers.range) response.writeHead(206, { etag: '"a"', 'content-range': 'bytes 2-5/*' }).end('1\n2\n');
      else response.end('v\n1\n2\n');
    });
    expect(await scanCsv(origin).count()).toBe(2);
  });

  it('gets the password again after a redirect to itself', async () => {
    const origin = await serve(({ url, headers }, response) => {
      if (headers.authorization !== `Basic ${btoa('ann:p@ss')}`) response.writeHead(401).end();
      else if (url === '/') response.writeHead(302, { location: `http://${headers.host}/2` }).end();
      else response.end('v\n1\n');
    });
    expect(await scanCsv(origin.replace('//', '//ann:p%40ss@')).count()).toBe(1);
  });

  it('that calls a token expired denies access', async () => {
    const origin = await sending('<Error><Code>ExpiredToken</Code></Error>', {}, 400);
    await expect(open(origin)).rejects.toMatchObject(failure('ACCESS_DENIED', 'ExpiredToken'));
  });

  it('that compresses with Brotli unasked is refused', async () => {
    const origin = await sending('v\n1\n', { 'content-encoding': 'br' });
    await expect(open(origin)).rejects.toMatchObject(failure('UNSUPPORTED', 'Content-Encoding: br'));
  });
});
