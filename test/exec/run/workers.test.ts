import { afterAll, describe, expect, it } from 'vitest';
import { Engine } from '../../../src/exec/run/engine.js';
import { col, MemoryBudget, type RunStats, scanParquet } from '../../../src/index.js';
import { deferred } from '../../streams/tracked-source.js';
import { NUMBERED, numberedFile } from '../../support/numbered-files.js';
import { SETTINGS } from '../../support/settings.js';
import { FILE_ROWS, GROUPS, LOCATION, stall, startBucket } from './stalling-bucket.js';

const FILES = 8;
const s3 = await startBucket(FILES);
const numbers = scanParquet(LOCATION, { schema: NUMBERED, s3: s3.clientConfig });
const totals = numbers.agg((c) => ({ ids: c.id.abs().count(), halves: c.half.count(), twices: c.twice.count() }));
const rows = FILES * FILE_ROWS;
const expected = [{ ids: rows, halves: rows, twices: rows }];

afterAll(() => s3.close());

// These come in the order that the pool grows.
describe('the pool', () => {
  it('starts no worker for a small job', async () => {
    const small = scanParquet(numberedFile({ groups: 10, groupRows: 1000 }));
    expect(await small.toArray({ threads: 4 })).toHaveLength(10_000);
    expect(Engine.current().workers).toEqual([]);
  });

  it('starts none on one thread', async () => {
    expect(await totals.toArray({ threads: 1 })).toEqual(expected);
    expect(Engine.current().workers).toEqual([]);
  });

  it('starts one as it opens a large table, unless few of its rows can be wanted', async () => {
    const large = scanParquet(numberedFile({ groups: 40, groupRows: 50_000 }));
    await large.explain({ threads: 4 });
    await large.limit(5).toArray({ threads: 4 });
    await large.count({ threads: 4 });
    expect(Engine.current().workers).toEqual([]);
    expect(await large.filter(col('id').eq(7)).toArray({ threads: 4 })).toHaveLength(1);
    expect(Engine.current().workers).toHaveLength(1);
  });

  it('starts one fewer than the threads for a large job, and keeps them for the next', async () => {
    expect(await totals.toArray({ threads: 3 })).toEqual(expected);
    const ids = Engine.current().workers.map(({ threadId }) => threadId);
    expect(ids).toHaveLength(2);
    expect(await totals.toArray({ threads: 3 })).toEqual(expected);
    expect(Engine.current().workers.map(({ threadId }) => threadId)).toEqual(ids);
  });

  it('fails every run when a worker dies, and the next run works', async () => {
    const memory = new MemoryBudget('64MiB');
    const options = { ...SETTINGS['workers only'], memory };
    void stall(s3);
    const runs = [1, 2].map(() => {
      // Once idle, a worker cannot die holding the allocator's lock.
      const idle = deferred();
      const onProgress = ({ rowGroupsRead }: RunStats) => rowGroupsRead === GROUPS && idle.resolve();
      return {
        idle: idle.promise,
        outcome: totals.toArray({ ...options, onProgress }).catch((error: unknown) => error),
      };
    });
    await Promise.all(runs.map(({ idle }) => idle));
    const engine = Engine.current();
    await engine.workers[0]!.terminate();

    const failure = { code: 'IO', message: expect.stringContaining('worker thread died') };
    expect(await Promise.all(runs.map(({ outcome }) => outcome))).toMatchObject([failure, failure]);
    expect(memory.used).toBe(0);
    await s3.until(() => s3.inFlight === 0);
    s3.reset();
    expect(await totals.toArray(options)).toEqual(expected);
    expect(Engine.current()).not.toBe(engine);
  });
});
