import { once } from 'node:events';
import { gunzipSync } from 'node:zlib';
import { serve } from '@hono/node-server';
import Fastify from 'fastify';
import { Hono } from 'hono';
import { describe, expect, it, onTestFinished } from 'vitest';
import { fromRows, range, scanParquet } from '../../../src/index.js';
import { deferred } from '../../../src/streams/deferred.js';
import { bytesOf, failure } from '../../support/output.js';

/** Each serves `respond(signal)` on a port of its own, the way that its users would, and gives the URL. */
const SERVERS = {
  async Hono(respond) {
    const app = new Hono().all('/', (c) => respond(c.req.raw.signal));
    app.onError((error, c) => c.text(error.message, 500));
    const server = serve({ fetch: app.fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false });
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}/`;
  },
  Fastify(respond) {
    const app = Fastify({ forceCloseConnections: true }).all('/', (_, reply) => {
      const client = new AbortController();
      reply.raw.once('close', () => client.abort());
      return respond(client.signal);
    });
    onTestFinished(() => app.close());
    return app.listen({ port: 0, host: '127.0.0.1' });
  },
};

/** Rows without end, after `ready`. */
function endless(ready?: Promise<void>) {
  const [started, closed] = [deferred(), deferred()];
  const page = Array.from({ length: 1000 }, (_, id) => ({ id }));
  const pages = {
    [Symbol.asyncIterator]: () => ({
      async next() {
        started.resolve();
        await ready;
        return { value: page };
      },
      async return() {
        closed.resolve();
        return { done: true };
      },
    }),
  };
  return { rows: fromRows(pages, { schema: { id: 'int32' } }), started: started.promise, closed: closed.promise };
}

describe.each(Object.entries(SERVERS))('toResponse in %s', (_, start) => {
  it('serves the file with its type and its name', async () => {
    const rows = range(0, 100_000);
    const response = await fetch(await start((signal) => rows.toResponse('csv', { filename: 'ids.csv', signal })));
    expect(response.headers.get('content-type')).toBe('text/csv; charset=utf-8');
    expect(response.headers.get('content-disposition')).toBe('attachment; filename="ids.csv"');
    expect(await response.text()).toBe(String(await bytesOf(rows, 'writeCsv')));
  });

  it('answers a request that has a body', async () => {
    const url = await start((signal) => range(0, 1).toResponse('csv', { signal }));
    const response = await fetch(url, { method: 'POST', body: '{}', headers: { 'content-type': 'application/json' } });
    expect(await response.text()).toBe('id\n0\n');
  });

  it('lets the server answer an early failure with its own error', async () => {
    const response = await fetch(await start(() => range(0, 1).select('missing').toResponse('xlsx')));
    expect([response.status, await response.text()]).toEqual([500, expect.stringContaining('No column')]);
  });

  it('never passes a file that fails midway for a whole one', async () => {
    const rows = range(0, 1e6).derive((c) => ({
      small: c.id.sub(960_000).cast('int32').mul(c.id.gt(900_000).cast('int32')).cast('int8'),
    }));
    const response = await fetch(await start(() => rows.toResponse('csv', { memory: '4MiB' })));
    expect(response.status).toBe(200);
    await expect(response.text()).rejects.toThrow();
  });

  it('cancels the run when the client leaves midway, without a signal', async () => {
    const { rows, closed } = endless();
    const response = await fetch(await start(() => rows.toResponse('ndjson')));
    await response.body.cancel();
    await expect(closed).resolves.toBeUndefined();
  });

  it('cancels the run when the client leaves before the first bytes', async () => {
    const { rows, started, closed } = endless(new Promise(() => {}));
    const client = new AbortController();
    const response = fetch(await start((signal) => rows.toResponse('csv', { signal })), { signal: client.signal });
    await started;
    client.abort();
    await expect(response).rejects.toThrow(/abort/);
    await closed;
  });
});

describe('toResponse in a handler from Request to Response', () => {
  const GET = (request: Request) => {
    const { format, filename } = Object.fromEntries(new URL(request.url).searchParams);
    return range(0, 3).toResponse(format, {
      filename,
      signal: request.signal,
      headers: { 'cache-control': 'no-store' },
    });
  };
  const get = (query) => GET(new Request(`http://127.0.0.1/?${new URLSearchParams(query)}`));

  it.each([
    ['ndjson', 'application/x-ndjson'],
    ['arrow', 'application/vnd.apache.arrow.stream'],
    ['xlsx', 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'],
  ])('gives %s its type', async (format, type) => {
    const response = await get({ format });
    expect(Object.fromEntries(response.headers)).toEqual({ 'content-type': type, 'cache-control': 'no-store' });
    expect((await response.arrayBuffer()).byteLength).toBeGreaterThan(20);
  });

  it('gives bytes that read back, and follows the extension of the name', async () => {
    const parquet = new Uint8Array(await (await get({ format: 'parquet' })).arrayBuffer());
    expect(await scanParquet(parquet).count()).toBe(3);
    const zipped = await get({ format: 'csv', filename: 'ids.csv.gz' });
    expect(zipped.headers.get('content-type')).toBe('application/gzip');
    expect(String(gunzipSync(await zipped.arrayBuffer()))).toBe('id\n0\n1\n2\n');
    expect(await (await range(0, 0).toResponse('ndjson')).text()).toBe('');
  });

  it('keeps any name a name', async () => {
    const response = await get({ format: 'csv', filename: '../März "1"\r\nSet-Cookie: 5%(a).csv' });
    expect(response.headers.get('content-disposition')).toBe(
      `attachment; filename=".._M_rz _1___Set-Cookie: 5_(a).csv"; filename*=UTF-8''.._M%C3%A4rz%20%221%22__Set-Cookie%3A%205%25%28a%29.csv`,
    );
    await response.body.cancel();
  });

  it('refuses a format or a name that is none', async () => {
    await expect(get({ format: 'pdf' })).rejects.toEqual(failure('INVALID_PLAN', /No format "pdf"/));
    await expect(get({ format: 'csv', filename: '' })).rejects.toEqual(failure('INVALID_PLAN', /filename must be/));
  });

  it('cancels the run when its body is cancelled during a read', async () => {
    const { rows, closed } = endless();
    const reader = (await rows.toResponse('csv')).body.getReader();
    await reader.read();
    const reading = reader.read();
    await reader.cancel();
    await Promise.all([closed, expect(reading).resolves.toMatchObject({ done: true })]);
  });
});
