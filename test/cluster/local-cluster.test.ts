import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { defineJobs, localCluster } from '../../src/cluster/index.js';
import { count, desc, range, rowNumber, scanCsv } from '../../src/index.js';
import { filesBelow, newFolders, numbersIn, upTo } from '../io/lakehouse/tables.js';
import { runJob } from '../support/cluster.js';
import { failure } from '../support/output.js';

const newFolder = newFolders();
const TINY = { taskSize: 800 };

const jobs = defineJobs({
  numbers: ({ end, folder }) => range(0, end).output('csv', folder),
  ranked: ({ folder }) =>
    range(0, 1000)
      .groupBy({ key: (c) => c.id.mod(50) })
      .agg({ n: count() })
      .derive({ place: rowNumber().over({ orderBy: 'key' }) })
      .output('csv', folder),
});
const newCluster = () => localCluster({ jobs, scratch: newFolder(), threads: 1 });

it('gives a job its arguments, and the run its id', async () => {
  const folder = `${newFolder()}/`;
  const run = await newCluster().start('numbers', { end: 250, folder }, { ...TINY, id: 'first' });
  expect(run.id).toBe('first');
  expect((await run.progress()).done).toBe(false);
  expect(await run.result()).toMatchObject({
    done: true,
    tasks: 3,
    rows: 250,
    stages: [{ name: 'scan range, write', tasks: 3, tasksDone: 3 }],
  });
  expect(await numbersIn(scanCsv(folder))).toEqual(upTo(250));
});

it('explains the stages, and writes nothing', async () => {
  const [scratch, folder] = [newFolder(), `${newFolder()}/`];
  const text = await localCluster({ jobs, scratch }).explain('ranked', { folder }, TINY);
  expect(text).toMatch(/^Stage 1: 10 tasks.*\nShuffle into \d+ partitions by hash of key/);
  expect(text).toMatch(/Stage \d: 1 task.*\nnote: one task, since a window over all rows cannot be divided/);
  expect([...filesBelow(scratch), ...filesBelow(folder)]).toEqual([]);
});

it('stops a cancelled job, and removes its files', async () => {
  const [scratch, folder] = [newFolder(), `${newFolder()}/`];
  let run;
  const cancelling = ({ id }) => id !== 700 || run.cancel();
  const job = () => range(0, 1000).sort(desc('id')).filterRows(cancelling).output('csv', folder);
  run = await localCluster({ jobs: { job }, scratch }).start('job', undefined, TINY);
  await expect(run.result()).rejects.toMatchObject({ name: 'AbortError' });
  expect([...readdirSync(scratch), ...filesBelow(folder)]).toEqual([]);
});

it("fails with a callback's own error", async () => {
  const error = new RangeError('No such customer.');
  const rows = range(0, 1000).filterRows(({ id }) => id < 900 || Promise.reject(error));
  await expect(runJob(() => rows.output('csv', `${newFolder()}/`), TINY)).rejects.toBe(error);
});

it.each([
  ['a pipeline', () => range(0, 1), 'INVALID_PLAN', /must return an output/],
  [
    'one file',
    () => range(0, 1).output('csv', `${newFolder()}.csv`),
    'INVALID_PLAN',
    /End the destination with a slash/,
  ],
  ['too many tasks', () => range(0, 1e9).output('csv', `${newFolder()}/`), 'LIMIT_EXCEEDED', /Raise taskSize/],
])('refuses a job that gives %s', (_, job, code, message) =>
  expect(runJob(job, TINY)).rejects.toThrow(failure(code, message)),
);

it('refuses what is not a job, its arguments or its options', async () => {
  const cluster = newCluster();
  await expect((await cluster.start('number')).result()).rejects.toThrow(
    failure('INVALID_PLAN', /No job "number".*"numbers"/),
  );
  await expect(cluster.start('numbers', { end: new Date() })).rejects.toThrow(
    failure('INVALID_PLAN', /"end" is .*Pass it as text/),
  );
  await expect(cluster.start('numbers', 'x'.repeat(70_000))).rejects.toThrow(failure('LIMIT_EXCEEDED', /64 KiB/));
  await expect(cluster.start('numbers', {}, { tasksize: 1 })).rejects.toThrow(/taskSize/);
  expect(() => localCluster({ jobs })).toThrow(/scratch/);
});
