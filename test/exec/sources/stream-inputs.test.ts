import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { from, fromRows, range, scanArrow, scanCsv, scanNdjson } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();

it.each([scanCsv, scanNdjson, scanArrow, fromRows, from])(
  '%o keeps an early error of its stream for the run',
  async (scan) => {
    const pipeline = scan(createReadStream(join(folder, 'missing')));
    await delay(20);
    await expect(pipeline.count()).rejects.toMatchObject({ code: 'ENOENT' });
  },
);

it.each([
  ['is aborted already', (pipeline) => pipeline.toArray({ signal: AbortSignal.abort() })],
  ['has no destination', (pipeline) => pipeline.writeCsv(join(folder, 'no/such/folder'))],
  ['fails at another source', (pipeline) => scanCsv(join(folder, 'missing')).union(pipeline).count()],
  ['is dropped unread', (pipeline) => once(pipeline.toReadable('csv').destroy(), 'close')],
])('a run that %s closes its stream', async (_, run) => {
  const stream = new PassThrough();
  const pipeline = scanCsv(stream);
  await run(pipeline).catch(() => {});
  expect(stream.destroyed).toBe(true);
  await expect(range(0, 1).union(pipeline).count()).rejects.toMatchObject({ code: 'INVALID_PLAN' });
});

it('a server can still answer a request that it has stopped reading', async () => {
  const server = createServer(async (request, response) => {
    response.end(JSON.stringify(await scanCsv(request, { sampleSize: 1 }).limit(1).toArray()));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const reply = await fetch(`http://127.0.0.1:${server.address().port}`, {
    method: 'POST',
    body: `a\n${'1\n'.repeat(2e6)}`,
  });
  expect(await reply.json()).toEqual([{ a: 1 }]);
});
