import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { afterEach, expect, it, vi } from 'vitest';
import { scanParquet } from '../../../src/index.js';
import { DiskCalls } from '../../../src/io/store/local/disk-calls.js';
import { numberedFile, sequence } from '../../support/numbered-files.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
afterEach(() => void vi.restoreAllMocks());

/** Makes calls that take so many milliseconds each by a false clock, and counts those that went to the pool. */
function pooledAmong(durations: readonly number[]): number {
  let [now, pooled] = [0, 0];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  const calls = new DiskCalls();
  for (const duration of durations) {
    calls.make(
      () => (now += duration),
      async () => pooled++,
    );
  }
  return pooled;
}

it('keeps blocking when only some calls are slow', () => {
  expect(pooledAmong(sequence(200).map((call) => (call % 10 === 0 ? 30 : 0.01)))).toBe(0);
});

it('leaves a slow disk to the thread pool', () => {
  expect(pooledAmong(sequence(20).map(() => 2))).toBe(12);
});

it.each([3, 30, 45])('reads the same rows if the disk turns slow after %d calls', async (quick) => {
  for (const first of sequence(12)) {
    mkdirSync(join(folder, `k=${10 + first}`), { recursive: true });
    writeFileSync(join(folder, `k=${10 + first}`, 'a.parquet'), numberedFile({ first, groups: 1, groupRows: 1 }));
  }
  let asked = 0;
  vi.spyOn(DiskCalls.prototype, 'isQuick', 'get').mockImplementation(() => asked++ < quick);
  expect(await scanParquet(folder).select('id').toArray()).toEqual(sequence(12).map((id) => ({ id })));
  expect(asked).toBeGreaterThan(quick);
});

it("waits for a slow disk's promises when they come from another context, as they do in a test runner", async () => {
  const root = join(folder, 'other context');
  mkdirSync(root);
  writeFileSync(join(root, 'a.parquet'), numberedFile({ first: 0, groups: 1, groupRows: 1 }));
  const foreign = runInNewContext('Promise');
  vi.spyOn(DiskCalls.prototype, 'make').mockImplementation((_, pooled) => foreign.resolve(pooled()));
  expect(await scanParquet(root).select('id').toArray()).toEqual([{ id: 0 }]);
});
