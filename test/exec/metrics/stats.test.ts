import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromArrays } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { from, type Pipeline, type RunOptions, type RunStats, scanParquet } from '../../../src/index.js';
import { deferred } from '../../streams/tracked-source.js';
import { NUMBERED, numberedFile } from '../../support/numbered-files.js';
import { SETTINGS } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
for (const index of [0, 1, 2]) {
  writeFileSync(join(folder, `${index}.parquet`), numberedFile({ first: 4000 * index, groups: 4, groupRows: 1000 }));
}
const numbers = scanParquet(folder, { schema: NUMBERED });

async function finalStats(pipeline: Pick<Pipeline, 'toTable'>, options: RunOptions): Promise<RunStats> {
  const reports: RunStats[] = [];
  await pipeline.toTable({ ...options, onProgress: (stats) => reports.push(stats) });
  expect(reports.filter(({ done }) => done)).toEqual([reports.at(-1)]);
  return reports.at(-1)!;
}

describe.each(['one thread', 'workers only'] as const)('on %s', (setting) => {
  it('the last report counts what was read and skipped', async () => {
    const stats = await finalStats(numbers.filter((c) => c.id.gte(5500)).sort('half'), SETTINGS[setting]);
    expect(stats).toMatchObject({
      fraction: 1,
      rows: 6500,
      requests: 0,
      filesRead: 2,
      filesSkipped: 1,
      rowGroupsRead: 7,
      rowGroupsSkipped: 5,
    });
    expect(stats.bytesRead).toBeGreaterThan(7 * 20_000);
    const steps = stats.operators.filter(({ name }) => name === 'scan' || name === 'sort');
    expect(steps.map(({ name, rows, peakMemory }) => [name, rows, peakMemory > 0])).toEqual([
      ['scan', 6500, true],
      ['sort', 6500, true],
    ]);
  });

  it('a row group that a limit cuts short counts as read', async () => {
    expect(await finalStats(numbers.limit(5), SETTINGS[setting])).toMatchObject({ rows: 5, rowGroupsRead: 1 });
  });
});

describe('onProgress', () => {
  async function reportAfter(pipeline: Pick<Pipeline, 'batches'>, rows: number): Promise<RunStats> {
    const report = deferred<RunStats>();
    let seen = 0;
    for await (const batch of pipeline.batches({ onProgress: (stats) => seen === rows && report.resolve(stats) })) {
      seen += batch.numRows;
      // The run's own timer does not keep the process alive, but the test runner does.
      if (seen === rows) await report.promise;
    }
    return report.promise;
  }

  it('tells how far a scan has got', async () => {
    const stats = await reportAfter(numbers, 7000);
    expect(stats).toMatchObject({ done: false, rows: 7000 });
    expect(stats.fraction).toBeCloseTo(0.5);
  });

  it('gives no fraction for a stream', async () => {
    const stream = tableFromArrays({ id: Int32Array.of(1, 2) }).batches.values();
    expect(await reportAfter(from(stream), 2)).toMatchObject({ done: false, fraction: undefined });
  });

  it('fails the run by throwing or rejecting at the end', async () => {
    const reason = new Error('broken');
    const throwing = () => {
      throw reason;
    };
    await expect(numbers.count({ onProgress: throwing })).rejects.toBe(reason);
    await expect(numbers.count({ onProgress: async () => throwing() })).rejects.toBe(reason);
  });
});
