import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import { count, desc, MemoryBudget, type RunOptions, type RunStats, scanParquet } from '../../../src/index.js';
import { MIB } from '../../../src/memory/sizes.js';
import { deferred } from '../../streams/tracked-source.js';
import { NUMBERED, numberedFile } from '../../support/numbered-files.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { FILE_BYTES, FILE_ROWS, LOCATION, startBucket } from './stalling-bucket.js';

const FILES = 24;
const s3 = await startBucket(FILES);
const remote = scanParquet(LOCATION, { schema: NUMBERED, s3: s3.clientConfig });
const path = join(temporaryFolder(), 'numbers.parquet');
const LOCAL_ROWS = 600_000;
writeFileSync(path, numberedFile({ groups: 6, groupRows: 100_000, pageRows: 10_000 }));
const local = scanParquet(path, { schema: NUMBERED });

beforeEach(() => s3.reset());
afterAll(() => s3.close());

async function rowsOf(pipeline: typeof local, options: RunOptions): Promise<number> {
  let rows = 0;
  for await (const batch of pipeline.batches(options)) rows += batch.numRows;
  return rows;
}

/** An `onProgress`, and a promise of the stats once a report shows that the run has done nothing since the last. */
function untilIdle() {
  const idle = deferred<RunStats>();
  let last = '';
  function onProgress(stats: RunStats): void {
    const now = JSON.stringify({ ...stats, elapsedMs: 0 });
    if (now === last && stats.rows > 0 && s3.inFlight === 0) idle.resolve(stats);
    last = now;
  }
  return { idle: idle.promise, onProgress };
}

describe.each(['one thread', 'workers only'] as const)('on %s', (setting) => {
  it('a stalled consumer stops the reads, and the run then finishes within the budget', async () => {
    const memory = new MemoryBudget('12MiB');
    const { idle, onProgress } = untilIdle();
    let rows = 0;
    for await (const batch of remote.batches({ ...SETTINGS[setting], memory, onProgress })) {
      if (rows === 0) expect((await idle).bytesRead).toBeLessThan(memory.limit);
      rows += batch.numRows;
    }
    expect(FILES * FILE_BYTES).toBeGreaterThan(3 * memory.limit);
    expect([rows, memory.used]).toEqual([FILES * FILE_ROWS, 0]);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });

  it('runs that start together share one budget', async () => {
    const memory = new MemoryBudget('32MiB');
    const rows = await Promise.all(
      [local, remote, local, local].map((each) => rowsOf(each, { ...SETTINGS[setting], memory })),
    );
    expect(rows).toEqual([LOCAL_ROWS, FILES * FILE_ROWS, LOCAL_ROWS, LOCAL_ROWS]);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
    expect(memory.used).toBe(0);
  });

  it("runs nested in each other's loops finish within the budget, though it admits fewer in order", async () => {
    const options = { ...SETTINGS[setting], memory: new MemoryBudget('24MiB') };
    async function nest(depth: number): Promise<number[]> {
      if (depth === 0) return (await local.agg({ rows: count() }).toArray(options)).map(({ rows }) => rows);
      let inner: number[] | undefined;
      let rows = 0;
      for await (const batch of local.batches(options)) {
        inner ??= await nest(depth - 1);
        rows += batch.numRows;
      }
      return [rows, ...inner!];
    }
    expect(await nest(6)).toEqual(Array(7).fill(LOCAL_ROWS));
    expect(options.memory.peak).toBeLessThanOrEqual(options.memory.limit);
    expect(options.memory.used).toBe(0);
  });

  it.each([
    ['sort', local.sort(desc('half')).agg((c) => ({ rows: count(), id: c.id.first() }))],
    [
      'grouping',
      local
        .groupBy('id')
        .agg((c) => ({ size: count(), half: c.half.max() }))
        .agg((c) => ({ rows: c.size.sum(), id: c.id.maxBy('half') })),
    ],
  ])('a %s that does not fit spills', async (_, pipeline) => {
    const memory = new MemoryBudget('6MiB');
    let spilled = 0;
    const onProgress = ({ spilledBytes }: RunStats) => (spilled = spilledBytes);
    expect(await pipeline.toArray({ ...SETTINGS[setting], memory, onProgress })).toEqual([
      { rows: LOCAL_ROWS, id: LOCAL_ROWS - 1 },
    ]);
    expect(spilled).toBeGreaterThan(memory.limit);
    expect(memory.used).toBe(0);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });
});

it.each([2, 4, 16, 64])('a scan on many threads fits %d MiB, and peakMemory says what it took', async (size) => {
  const memory = new MemoryBudget(size * MIB);
  let peak = 0;
  const onProgress = ({ peakMemory }: RunStats) => {
    peak = peakMemory;
  };
  expect(await rowsOf(local, { memory, threads: 4, onProgress })).toBe(LOCAL_ROWS);
  expect(peak).toBe(memory.peak);
  expect(peak).toBeGreaterThan(0);
  expect(peak).toBeLessThanOrEqual(memory.limit);
});

it('a budget that no run fits says what would do', async () => {
  await expect(local.count({ memory: '100KiB' })).rejects.toMatchObject({
    code: 'OUT_OF_MEMORY',
    message: expect.stringContaining('1 MiB'),
  });
});
