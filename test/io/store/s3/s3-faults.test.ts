import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { MemoryBudget, scanParquet } from '../../../../src/index.js';
import { NUMBERED, numberedFile, sequence } from '../../../support/numbered-files.js';
import { MiB, sampleBytes, write } from '../store-fixtures.js';
import { clientFor, seededFaults, startServer } from './s3-fixtures.js';

const FILE_ROWS = 12_000;
const files = sequence(6).map((index) =>
  numberedFile({ first: index * FILE_ROWS, groups: 3, groupRows: FILE_ROWS / 3 }),
);
const ids = new Int32Array(sequence(files.length * FILE_ROWS));

async function startTable(options = {}) {
  const server = await startServer(options);
  for (const [index, file] of files.entries()) server.put('b', `t/${index}`, file);
  return server;
}

describe('with one request in five failing', () => {
  it.each([
    ['s3', 1],
    ['s3', 2],
    ['http', 3],
  ])('a scan over %s gives every row, with seed %i', async (scheme, seed) => {
    const server = await startTable({ pageSize: 2 });
    const faults = seededFaults(seed);
    server.fault = faults.next;
    const location = scheme === 's3' ? 's3://b/t/' : files.map((_, index) => `${server.endpoint}/b/t/${index}`);
    const read = { smallFile: 0, targetSize: '20KiB', timeout: 300 };
    const table = await scanParquet(location, { s3: server.clientConfig, read }).toTable({ threads: 1 });
    const column = (name: string) => Buffer.from(table.getChild(name)!.toArray().buffer);
    const scaled = (factor: number) => Buffer.from(Float64Array.from(ids, (id) => id * factor).buffer);
    expect(column('id').equals(Buffer.from(ids.buffer))).toBe(true);
    expect([column('half').equals(scaled(0.5)), column('twice').equals(scaled(2))]).toEqual([true, true]);
    expect(faults.injected).toBeGreaterThanOrEqual(faults.kinds);
  });

  it.each([4, 5])('every written object is exact, with seed %i', async (seed) => {
    const server = await startServer();
    const faults = seededFaults(seed);
    server.fault = faults.next;
    const source = sampleBytes(11 * MiB);
    const objects = sequence(40).map((index) => source.subarray(index, index < 4 ? source.length : 1000 * index));
    const options = { s3: clientFor(server).s3, write: { timeout: 1000 } };
    await Promise.all(objects.map((bytes, index) => write(`s3://b/${index}`, bytes, options)));
    for (const [index, bytes] of objects.entries())
      expect((await server.get('b', `${index}`))?.equals(bytes)).toBe(true);
    expect(server.uploads.size).toBe(0);
    expect(faults.injected).toBeGreaterThanOrEqual(faults.kinds);
  });
});

it('200 runs that are abandoned midway leave no socket in use', async () => {
  const server = await startServer();
  const file = numberedFile({ groups: 1, groupRows: 100 });
  for (const key of ['t/0', 't/1', 't/2']) server.put('b', key, file);
  const { s3, busySockets } = clientFor(server, {}, 8);
  const numbers = scanParquet('s3://b/t/', { schema: NUMBERED, s3 });
  const stalls = [{ type: 'stall' }, { type: 'stall', afterBytes: 10 }] as const;
  for (const run of sequence(200)) {
    server.fault = ({ key }) => (key === 't/2' ? stalls[run % 2] : undefined);
    const controller = new AbortController();
    const consume = async () => {
      for await (const _ of numbers.batches({ threads: 1, signal: controller.signal })) {
        await server.until(() => server.log.some((line) => line.startsWith('GET b/t/2')));
        if (run % 3 > 0) return 'left';
        controller.abort('aborted');
      }
    };
    expect(await consume().catch(String)).toBe(run % 3 > 0 ? 'left' : 'aborted');
    server.reset();
  }
  await expect.poll(busySockets).toBe(0);
  await server.until(() => server.inFlight === 0);
  expect(await numbers.count()).toBe(300);
});

it("a consumer that pauses for longer than the server's idle limit and our timeout carries on", async () => {
  const server = await startServer({ idleLimitMs: 200 });
  for (const index of sequence(24)) server.put('b', `t/${index}`, files[0]!);
  const numbers = scanParquet('s3://b/t/', { schema: NUMBERED, s3: clientFor(server).s3, read: { timeout: 200 } });
  let [rows, requestsBefore] = [0, 0];
  for await (const batch of numbers.batches({ threads: 1, memory: '4MiB' })) {
    if (rows === 0) {
      await Promise.all([delay(300), server.until(() => server.openConnections === 0)]);
      requestsBefore = server.requests.length;
    }
    rows += batch.numRows;
  }
  expect(rows).toBe(24 * FILE_ROWS);
  expect(server.requests.length).toBeGreaterThan(requestsBefore);
});

describe('a server that ignores Range', () => {
  async function sumUp(rows: number) {
    const server = await startServer();
    const file = numberedFile({ groups: 2, groupRows: rows / 2, pageRows: 5000 });
    server.put('b', 'a', file);
    server.fault = () => ({ type: 'ignore-range' });
    const memory = new MemoryBudget('3MiB');
    let bytesRead = 0;
    const sums = await scanParquet('s3://b/a', { schema: NUMBERED, s3: server.clientConfig })
      .agg((c) => ({ id: c.id.sum(), twice: c.twice.sum() }))
      .toArray({ memory, threads: 1, onProgress: (stats) => ({ bytesRead } = stats) });
    expect(sums).toEqual([{ id: (rows * (rows - 1)) / 2, twice: rows * (rows - 1) }]);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
    return bytesRead / file.length;
  }

  it('gives right rows within the budget, for two downloads', async () => {
    expect(await sumUp(400_000)).toBeLessThanOrEqual(2);
  });

  it('gives right rows without a temporary folder too', async () => {
    vi.stubEnv('TMPDIR', '/nonexistent');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await sumUp(100_000)).toBeGreaterThan(2);
  });
});
