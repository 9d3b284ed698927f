import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer, get, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { strFromU8, unzipSync } from 'fflate';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { addCountries } from '../../examples/enrich-rows.js';
import { createReportServer } from '../../examples/report-server.js';
import { archiveEvents } from '../../examples/sort-in-stream-job.js';
import { LoopbackS3 } from '../../examples/support/loopback-s3.js';
import { Engine } from '../../src/exec/run/engine.js';
import { fromRows, type RunStats } from '../../src/index.js';
import { temporaryFolder } from '../support/temporary-folder.js';

const folder = temporaryFolder();

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const linesOf = (text: string) => text.trimEnd().split(/\r?\n/);

describe('the report server', () => {
  async function start() {
    const s3 = await LoopbackS3.start();
    onTestFinished(() => s3.close());
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    const sales = [
      { region: 'north', price: '1.50', qty: 2 },
      { region: 'south', price: '10.00', qty: 1 },
      { region: 'north', price: '0.25', qty: 1 },
    ];
    s3.createBucket('shop');
    await fromRows(sales, { schema: { price: 'decimal(12,2)', qty: 'int32' } }).writeParquet(
      's3://shop/sales/1.parquet',
      { s3: s3.clientConfig },
    );
    s3.reset();
    return { s3, logged, url: await listen(createReportServer(s3.clientConfig)) };
  }

  it('serves CSV and XLSX, and nothing else', async () => {
    const { url } = await start();

    const csv = await fetch(`${url}/revenue.csv`);
    expect(csv.headers.get('content-type')).toContain('text/csv');
    expect(linesOf(await csv.text())).toEqual(['region,revenue,orders', 'south,10.00,1', 'north,3.25,2']);

    const xlsx = await fetch(`${url}/revenue.xlsx`);
    const parts = unzipSync(new Uint8Array(await xlsx.arrayBuffer()));
    expect(strFromU8(parts['xl/worksheets/sheet1.xml']!)).toMatch(/south.*north.*<v>3\.25<\/v>/s);

    expect((await fetch(`${url}/revenue.pdf`)).status).toBe(404);
  });

  it('drops its requests to S3 and frees its memory when the client leaves', async () => {
    const { s3, logged, url } = await start();
    s3.fault = ({ operation }) => (operation === 'GET' ? { type: 'stall' } : undefined);

    const request = get(`${url}/revenue.csv`).on('error', () => {});
    await s3.until(() => s3.requests.some(({ operation }) => operation === 'GET'));
    request.destroy();

    await s3.until(() => s3.inFlight === 0);
    await expect.poll(() => Engine.current().allocator.charged, { timeout: 30_000 }).toBe(0);
    expect(s3.requests.map(({ operation }) => operation)).toEqual(['LIST', 'GET']);
    expect(logged).not.toHaveBeenCalled();
  });

  it('answers 500 when the sales cannot be read', async () => {
    const { s3, logged, url } = await start();
    s3.delete('shop', 'sales/1.parquet');

    expect((await fetch(`${url}/revenue.csv`)).status).toBe(500);
    expect(logged).toHaveBeenCalledWith(expect.objectContaining({ code: 'NOT_FOUND' }));
  });
});

it('the stream job sorts more than fits in its memory', async () => {
  const destination = join(folder, 'events.csv');
  const note = 'x'.repeat(500);
  const events = Array.from({ length: 10_000 }, (_, index) => ({ user: index % 97, time: 10_000 - index, note }));

  let stats: RunStats | undefined;
  await archiveEvents(Readable.from(events), destination, { memory: '4MiB', onProgress: (latest) => (stats = latest) });

  const sorted = events.toSorted((a, b) => a.user - b.user || a.time - b.time);
  const lines = sorted.map((event) => Object.values(event).join());
  expect(linesOf(await readFile(destination, 'utf8'))).toEqual(['user,time,note', ...lines]);
  expect(stats?.spilledBytes).toBeGreaterThan(0);
});

describe('the lookup', () => {
  const [orders, destination] = [join(folder, 'orders.csv'), join(folder, 'countries.csv')];

  it('runs its requests together, and keeps the order of the rows', async () => {
    await writeFile(orders, 'order,customer\n1,ada\n2,nobody\n3,a&b\n');
    const countries = new Map(Object.entries({ ada: 'GB', 'a&b': 'FR' }));
    const replies: (() => void)[] = [];
    const service = createServer((request, response) => {
      const country = countries.get(new URLSearchParams(request.url!.split('?')[1]).get('id')!);
      replies.unshift(() => response.writeHead(country ? 200 : 404).end(JSON.stringify({ country })));
      if (replies.length === 3) for (const reply of replies) reply();
    });

    await addCountries(orders, destination, await listen(service));

    const lines = linesOf(await readFile(destination, 'utf8'));
    expect(lines).toEqual(['order,customer,country', '1,ada,GB', '2,nobody,', '3,a&b,FR']);
  });

  it('fails when the service does', async () => {
    await writeFile(orders, 'order,customer\n1,ada\n');
    const service = await listen(createServer((_, response) => response.writeHead(503).end()));

    await expect(addCountries(orders, destination, service)).rejects.toThrow('ada failed with status 503');
  });
});
