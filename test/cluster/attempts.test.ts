// Operations are attempted twice, by workers that share nothing but scratch and the outputs.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { requestFor } from '../../src/cluster/client.js';
import { JobWorker } from '../../src/cluster/index.js';
import { Coordinator } from '../../src/cluster/protocol/coordinator.js';
import { col, count, range, scanCsv, scanParquet } from '../../src/index.js';
import { filesBelow, newFolders, numbersIn, tableSite, upTo } from '../io/lakehouse/tables.js';
import { failure } from '../support/output.js';

const newFolder = newFolders();
const CALL = { signal: new AbortController().signal, attempt: 1 };
const throughJson = (value) => JSON.parse(JSON.stringify(value));
const rows = range(0, 600)
  .select((c) => ({ id: c.id.mod(300) }))
  .groupBy('id')
  .agg({ n: count() });

/** Each call is to a new worker. */
function workers(job, scratch = newFolder()) {
  const attempt = async (operation, order, options = {}) => {
    const worker = new JobWorker({ jobs: { job }, scratch, threads: 1, ...options.worker }, options.version ?? 'v1');
    onTestFinished(() => worker.close());
    return throughJson(await worker[operation](throughJson(order), CALL));
  };
  const { request } = requestFor('job', 'v1', undefined, { taskSize: 1600 });
  return { attempt, request, scratch };
}

/** Runs a job, and has `perform` carry out each operation. */
async function coordinate(request, perform) {
  const operations = ['plan', 'seal', 'commit', 'cleanUp'].map((name) => [name, (order) => perform(name, order)]);
  const runner = {
    ...Object.fromEntries(operations),
    async runTasks(run, { id, tasks }) {
      const receipts = [];
      for (const index of upTo(tasks)) receipts.push((await perform('runTask', { ...run, stage: id, index })).receipt);
      return receipts;
    },
    isUndone: () => false,
    throwIfCancelled() {},
  };
  const coordinator = new Coordinator(runner, { request, started: 0 });
  await coordinator.run();
  return coordinator.stats;
}

function folderSite(store) {
  const site = tableSite('delta', store);
  return {
    table() {
      const { folder, options, files } = site.table();
      return {
        files,
        scan: () => scanParquet(`${folder}/`, options),
        output: (input, more) => input.output('parquet', `${folder}/`, { ...options, ...more }),
        write: (input) => input.writeParquet(`${folder}/`, options),
      };
    },
  };
}

describe.each(['disk', 'S3'].flatMap((store) => ['folder', 'delta', 'iceberg'].map((kind) => [kind, store])))(
  'a %s on %s',
  (kind, store) => {
    const site = kind === 'folder' ? folderSite(store) : tableSite(kind, store);

    it.each(['append', 'overwrite'])(
      'gets each row of an %s once, though every operation is attempted twice',
      async (mode) => {
        const table = site.table();
        await table.write(rows.filter(col('id').eq(0)).derive({ id: col('id').sub(1) }));
        const { attempt, request, scratch } = workers(() => table.output(rows, { mode }));
        const late = [];
        const stats = await coordinate(request, async (operation, order) => {
          late.push([operation, order]);
          const both = await Promise.allSettled([attempt(operation, order), attempt(operation, order)]);
          return both.findLast(({ value }) => value)?.value ?? Promise.reject(both[0].reason);
        });
        const expected = upTo(300, mode === 'append' ? -1 : 0);
        expect(await numbersIn(table.scan())).toEqual(expected);
        const files = table.files();
        const old = kind === 'folder' && mode === 'overwrite' ? 0 : 1;
        expect(files.filter((name) => name.endsWith('.parquet'))).toHaveLength(stats.files + old);

        // And once more after the job has ended.
        for (const [operation, order] of late.slice(1)) await attempt(operation, order).catch(() => {});
        expect(table.files()).toEqual(files);
        expect(filesBelow(scratch)).toEqual([]);
      },
    );

    it('commits once, if the first attempt succeeded unheard', async () => {
      const table = site.table();
      const { attempt, request } = workers(() => table.output(rows));
      await coordinate(request, (operation, order) => attempt(operation, order).then(() => attempt(operation, order)));
      expect(await numbersIn(table.scan())).toEqual(upTo(300));
    });
  },
);

it('takes an append to a folder back, if it is not known what became of its commit', async () => {
  const output = `${newFolder()}/`;
  await range(0, 2).writeParquet(output);
  const { attempt, request } = workers(() => rows.output('parquet', output, { mode: 'append' }));
  const unheard = (operation, order) =>
    attempt(operation, order).then((result) => (operation === 'commit' ? Promise.reject(new Error('lost')) : result));
  await expect(coordinate(request, unheard)).rejects.toThrow('lost');
  expect(await numbersIn(scanParquet(output))).toEqual([0, 1]);
});

describe('planning fixes', () => {
  it('the list of files', async () => {
    const [input, output] = [newFolder(), `${newFolder()}/`];
    mkdirSync(input);
    const add = (number) => writeFileSync(`${input}/${number}.csv`, `id\n${`${number}\n`.repeat(800)}`);
    upTo(3).forEach(add);
    const { attempt, request } = workers(() => scanCsv(`${input}/`).distinct().output('parquet', output));
    await coordinate(request, (operation, order) =>
      attempt(operation, order).finally(() => add(readdirSync(input).length)),
    );
    expect(await numbersIn(scanParquet(output))).toEqual(upTo(3));
  });

  describe.each(['delta', 'iceberg'])('the snapshot of a %s table', (format) => {
    const site = tableSite(format, 'disk');

    it('whatever is written to it meanwhile', async () => {
      const [table, output] = [site.table(), `${newFolder()}/`];
      await table.write(range(0, 900).derive({ part: col('id').mod(3) }), { partitionBy: 'part' });
      const { attempt, request } = workers(() => table.scan().sort('id').output('parquet', output));
      const overwrite = () => table.write(range(0, 1).derive({ part: col('id') }), { mode: 'overwrite' });
      await coordinate(request, (operation, order) => attempt(operation, order).finally(overwrite));
      expect(await numbersIn(scanParquet(output))).toEqual(upTo(900));
    });
  });

  it('the seed of a sample', async () => {
    const output = `${newFolder()}/`;
    const { attempt, request } = workers(() => {
      const some = range(0, 600).sample(0.5);
      return some.union(some).groupBy('id').agg({ n: count() }).distinct('n').output('parquet', output);
    });
    await coordinate(request, attempt);
    expect(await numbersIn(scanParquet(output), 'n')).toEqual([2]);
  });
});

describe('a worker refuses a task', () => {
  async function firstTask(job) {
    const { attempt, request } = workers(job);
    const { next } = await attempt('plan', request);
    return (options) => attempt('runTask', { run: request.run, version: 'v1', stage: next.id, index: 0 }, options);
  }
  const output = `${newFolder()}/`;

  it('of another version', async () => {
    const runTask = await firstTask(() => rows.output('csv', output));
    await expect(runTask({ version: 'v2' })).rejects.toThrow(failure('INVALID_PLAN', /version "v2".*"v1"/));
  });

  it('of another plan', async () => {
    let calls = 0;
    const runTask = await firstTask(() => rows.filter(col('id').gt(calls++)).output('csv', output));
    await expect(runTask()).rejects.toThrow(failure('INVALID_PLAN', /other pipelines.*as an argument/));
  });

  it('from a scratch that it does not share', async () => {
    const runTask = await firstTask(() => rows.output('csv', output));
    await expect(runTask({ worker: { scratch: newFolder() } })).rejects.toThrow(failure('NOT_FOUND', /same scratch/));
  });
});
