import { setTimeout as delay } from 'node:timers/promises';
import { afterEach, beforeAll, expect, it, vi } from 'vitest';
import { concat, count, desc, range, scanDelta, scanParquet } from '../../src/index.js';
import { failure } from '../support/output.js';
import { payloadsIn, temporalSite } from './temporal-site.js';

const site = temporalSite();
const { minio } = site;
const SIZES = { taskSize: '48KiB', broadcastSize: 0 };
const PATIENTLY = { timeout: 30_000, interval: 100 };

const sales = range(0, 30_000).derive((c) => ({ customer: c.id.mul(7919).mod(3000) }));
const customers = range(0, 3000).select((c) => ({ customer: c.id, name: concat('private-', c.id.cast('string')) }));
let expected;
let outputs = 0;

beforeAll(async () => {
  for (const [name, rows] of Object.entries({ sales, customers }))
    await rows.writeParquet(minio.location(`in/${name}/`), { ...minio.options, maxFileSize: '32KiB' });
  const totals = await sales
    .join(customers, { on: 'customer' })
    .groupBy('name')
    .agg((c) => ({ sales: count(), total: c.id.sum() }))
    .sort(desc('total'))
    .toArray();
  expected = totals.map((row) => ({ ...row, initial: row.name.at(-1) }));
});

afterEach(() => vi.waitFor(async () => expect(await site.keys('scratch/')).toEqual([]), PATIENTLY));

const newOutput = () => minio.location(`out${++outputs}/`);

/** Starts the job that has every kind of stage. `check` compares its output with that of one machine. */
async function startReport(format, cluster) {
  const output = newOutput();
  const prefix = `out${outputs}/`;
  const run = await (cluster ?? (await site.connect({ heartbeatTimeout: 3000 }))).start(
    'report',
    { input: minio.location('in/'), format, output },
    SIZES,
  );
  async function check({ files }) {
    const rows =
      format === 'delta' ? scanDelta(output, minio.options).sort(desc('total')) : scanParquet(output, minio.options);
    const written = await rows.toArray();
    expect(written.map((row) => ({ ...row, sales: Number(row.sales), total: Number(row.total) }))).toEqual(
      expected.map((row) => ({ ...row, sales: Number(row.sales), total: Number(row.total) })),
    );
    expect(await site.keys(prefix)).toHaveLength(format === 'delta' ? files + 1 : files);
  }
  return { run, check };
}

const textOf = (histories) => JSON.stringify(histories) + payloadsIn(histories).join();

it('runs a job on three workers, names its stages, and keeps rows and credentials out of the history', async () => {
  const workers = new Set();
  site.intercept = (_, worker) => void workers.add(worker);
  const { run, check } = await startReport('parquet');
  const stats = await run.result();
  await check(stats);
  expect(stats).toMatchObject({ done: true, rows: 3000, isClean: true });
  expect(await run.progress()).toEqual(stats);
  expect(workers.size).toBeGreaterThan(1);
  const histories = await site.histories(run.id);
  const summaries = payloadsIn(histories[0].events.map(({ userMetadata }) => userMetadata)).map(String);
  expect(summaries).toContain('"Stage 1: scan customers, shuffle"');
  expect(textOf(histories)).not.toMatch(/private-/);
  expect(textOf(histories)).not.toContain(minio.options.s3.credentials.secretAccessKey);
});

it('gives the exact output, though a worker is killed in planning, in each stage and in the commit', {
  timeout: 240_000,
}, async () => {
  const killed = new Set();
  site.intercept = async (line, worker) => {
    const [, ...points] =
      /^after PUT .*(?:\/data\/(\w+)-\d+-\d+\.report|\/tasks\/(request)|\.(index)|(_delta_log))/.exec(line) ?? [];
    const point = points.find(Boolean);
    if (!point || killed.has(point)) return;
    killed.add(point);
    await worker.replace('SIGKILL');
  };
  const { run, check } = await startReport('delta');
  const stats = await run.result();
  await check(stats);
  expect(stats.stages.length).toBeGreaterThan(4);
  expect(killed.size).toBe(stats.stages.length + 3);
  expect(stats.retries).toBeGreaterThanOrEqual(killed.size);
});

it.each([
  ['a shuffle', 'parquet', /^before PUT .*\.rows/],
  ['sealing a stage', 'parquet', /^before PUT .*\.index/],
  ['writing a file', 'parquet', /^before PUT .*\/out\d+\/.*partNumber/],
  ['the commit of a folder', 'parquet', /^before POST .*\/out\d+\/.*uploadId/],
  ['the commit of a table', 'delta', /^before PUT .*_delta_log/],
])('gives the exact output, though an attempt stalls in %s and wakes after the job', async (_, format, point) => {
  let [stalled, wake, lastRequest] = [undefined, undefined, 0];
  const woken = new Promise((resolve) => (wake = resolve));
  site.intercept = async (line, worker) => {
    if (!stalled && point.test(line) && worker.child.kill('SIGSTOP')) stalled = worker;
    if (worker === stalled) await woken;
    lastRequest = Date.now();
  };
  const { run, check } = await startReport(format);
  const stats = await run.result().finally(() => stalled.child.kill('SIGCONT'));
  wake();
  expect(stats.retries).toBeGreaterThan(0);
  await delay(500);
  await vi.waitFor(() => expect(Date.now() - lastRequest).toBeGreaterThan(1500), PATIENTLY);
  await check(stats);
});

it.each(['parquet', 'delta'])('writes %s exactly, though one S3 request in five fails', async (format) => {
  const faults = { before: [500, 503, 'reset'], after: [500, 'reset'] };
  let [requests, failed] = [0, 0];
  const losing = new Set();
  site.intercept = (line) => {
    const [when, ...request] = line.split(' ');
    if (when === 'after') return losing.delete(request.join()) && faults.after[failed % 2];
    if (++requests % 5 > 0) return undefined;
    // Half of them take effect, and only their replies are lost.
    return ++failed % 2 ? faults.before[failed % 3] : void losing.add(request.join());
  };
  const { run, check } = await startReport(format);
  await check(await run.result());
  expect(failed).toBeGreaterThan(40);
});

it('goes on without its client, and another can follow it', async () => {
  const first = await site.connect();
  const { run, check } = await startReport('parquet', first);
  const second = await site.connect();
  await expect(second.start('report', {}, { id: run.id })).rejects.toThrow(failure('ALREADY_EXISTS', /attach/));
  await first.close();
  await check(await (await second.attach(run.id)).result());
  await expect(second.attach('other')).rejects.toThrow(failure('NOT_FOUND', /"other"/));
});

it('waits for a worker of its own version', async () => {
  const run = await (await site.connect({ version: 'v2' })).start('numbers', { count: 1, output: newOutput() });
  await delay(500);
  expect(await run.progress()).toMatchObject({ done: false, stages: [] });
  await run.cancel();
  await expect(run.result()).rejects.toMatchObject({ name: 'AbortError' });
});

it('keeps to its own run when an id is used again', async () => {
  const cluster = await site.connect();
  const start = (count) => cluster.start('numbers', { count, output: newOutput() }, { id: 'again', taskSize: 8 });
  const stats = await (await start(1)).result();
  const first = await cluster.attach('again');
  const second = await start(5);
  await first.cancel();
  expect(await first.progress()).toEqual(stats);
  expect(await second.result()).toMatchObject({ done: true, tasks: 6 });
});

it('cancels a job whose function never returns', async () => {
  const run = await (await site.connect()).start('stuck');
  await delay(1000);
  await run.cancel();
  await expect(run.result()).rejects.toMatchObject({ name: 'AbortError' });
});

it('leaves a folder as it was if every attempt at its commit fails, and the first at the clean-up', async () => {
  const output = newOutput();
  await range(0, 5).writeParquet(output, minio.options);
  const before = await site.keys(`out${outputs}/`);
  let [refused, refusals] = [undefined, 0];
  site.intercept = (line) => {
    if (/^before POST .*\/out\d+\/.*uploadId/.test(line)) refused ??= line;
    if (line === refused) return ++refusals && 400;
    if (refusals === 2 && /^before GET .*\.report/.test(line)) return ++refusals && 400;
  };
  const run = await (await site.connect({ attempts: 2 })).start('replace', { output }, { taskSize: 80 });
  await expect(run.result()).rejects.toThrow(failure('IO', /^(?!.*Output 1)/));
  expect(refusals).toBe(3);
  expect(await site.keys(`out${outputs}/`)).toEqual(before);
});

it('goes on after the server is killed and started again', async () => {
  let restarting;
  site.intercept = (line) => {
    if (/\.index/.test(line)) restarting ??= site.server.restart();
    return restarting;
  };
  const { run, check } = await startReport('delta');
  await check(await run.result());
  expect(restarting).toBeDefined();
});

it('gives the task of a worker that is told to stop to another', async () => {
  let stopping;
  site.intercept = (line, worker) => {
    if (/^after GET .*\/tasks\/\w+-0/.test(line)) stopping ??= worker.replace('SIGTERM');
  };
  const run = await (await site.connect({ heartbeatTimeout: 600_000 })).start(
    'slow',
    { output: newOutput() },
    { taskSize: 80 },
  );
  expect(await run.result()).toMatchObject({ rows: 60 });
  expect(await stopping).toBe(0);
});

it('stops all work within five seconds of being cancelled', async () => {
  const output = newOutput();
  const workers = new Set();
  site.intercept = (line, worker) => void (/\/tasks\/\w+-\d/.test(line) && workers.add(worker));
  const run = await (await site.connect()).start('busy', { output }, { taskSize: '2048GiB' });
  await vi.waitFor(() => expect(workers.size).toBe(3), PATIENTLY).finally(run.cancel);
  // A worker runs one task at a time, and the result waits for those that run and for the clean-up.
  await expect(Promise.race([run.result(), delay(5000)])).rejects.toMatchObject({ name: 'AbortError' });
  expect(await site.keys('scratch/')).toEqual([]);
  expect(await site.keys(`out${outputs}/`)).toEqual([]);
});

it('fails at once on bad data, and tells the row only to the client that started the job', async () => {
  await minio.put('bad.csv', Buffer.from(`id\n${'1\n'.repeat(50_000)}private-value\n`));
  const run = await (await site.connect()).start('typed', { input: minio.location('bad.csv'), output: newOutput() });
  await expect(run.result()).rejects.toThrow(failure('SCHEMA_MISMATCH', /private-value/));
  expect(site.errors).toEqual([expect.stringContaining('private-value')]);
  expect(textOf(await site.histories(run.id))).not.toMatch(/private-/);
  await expect((await (await site.connect()).attach(run.id)).result()).rejects.toThrow(
    failure('SCHEMA_MISMATCH', /may quote rows/),
  );
});

const TASKS = Number(process.env.SPILLWAY_TEST_TASKS ?? 1100);

it(`keeps the history of ${TASKS} tasks below the sizes that Temporal warns of`, { timeout: 200 * TASKS }, async () => {
  const output = newOutput();
  const run = await (await site.connect()).start('numbers', { count: TASKS, output }, { taskSize: 8 });
  const stats = await run.result();
  expect(stats.stages[0]).toMatchObject({ tasks: TASKS, tasksDone: TASKS });
  const [{ total, rows }] = await scanParquet(output, minio.options).toArray();
  expect([Number(total), Number(rows)]).toEqual([(TASKS * (TASKS - 1)) / 2, TASKS]);
  const histories = await site.histories(run.id);
  const most = {
    events: Math.max(...histories.map(({ events }) => events.length)),
    bytes: Math.max(...histories.map(({ bytes }) => bytes)),
    payload: payloadsIn(histories).reduce((longest, { length }) => Math.max(longest, length), 0),
  };
  console.log(most, {
    histories: histories.length,
    allEvents: histories.flatMap(({ events }) => events).length,
    ms: stats.elapsedMs,
  });
  expect(most.events).toBeLessThan(10_240);
  expect(most.bytes).toBeLessThan(10 * 2 ** 20);
  expect(most.payload).toBeLessThan(512 * 2 ** 10);
});
