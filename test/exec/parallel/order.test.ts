import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { type RunOptions, scanParquet } from '../../../src/index.js';
import { NUMBERED, numberedFile, sequence } from '../../support/numbered-files.js';
import { tuned } from '../../support/settings.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
let total = 0;
// Splits of very different sizes finish out of order.
for (const [index, [groups, groupRows]] of [
  [1, 150_000],
  [40, 10],
  [3, 60_000],
  [1, 1],
  [20, 2000],
].entries()) {
  writeFileSync(join(folder, `${index}.parquet`), numberedFile({ first: total, groups, groupRows, pageRows: 5000 }));
  total += groups * groupRows;
}
const numbers = scanParquet(folder, { schema: NUMBERED });

describe.each<[string, RunOptions]>([
  ['1 thread', { threads: 1 }],
  ['2 threads', { threads: 2 }],
  ['4 threads', { threads: 4 }],
  ['1 worker alone', tuned({ threads: 2 }, { forceWorkers: true })],
  ['3 workers with little credit', tuned({ threads: 4, memory: '8MiB' }, { forceWorkers: true, batchRows: 500 })],
])('on %s', (_, options) => {
  async function expectIds(pipeline: Pick<typeof numbers, 'toTable'>, ids: number[]): Promise<void> {
    const found: Int32Array = (await pipeline.toTable(options)).getChild('id')!.toArray();
    expect([found.length, found.findIndex((id, row) => id !== ids[row])]).toEqual([ids.length, -1]);
  }

  it('a scan keeps the order of files and rows', () => expectIds(numbers, sequence(total)));

  it('a filter and a projection keep it', () =>
    expectIds(
      numbers.derive((c) => ({ rest: c.id.mod(1000) })).filter((c) => c.rest.lt(3)),
      sequence(total).filter((id) => id % 1000 < 3),
    ));

  it('a limit counts from the first row', () =>
    expectIds(numbers.limit(1000, { offset: 149_900 }), sequence(1000, 149_900)));

  it('a sort breaks ties by it', () => {
    const ids = sequence(total).filter((id) => id % 50 === 0);
    return expectIds(
      numbers.filter((c) => c.id.mod(50).eq(0)).sort((c) => c.id.mod(3)),
      ids.sort((left, right) => (left % 3) - (right % 3)),
    );
  });

  it('an aggregate sees every row once', async () => {
    const sums = await numbers.agg((c) => ({ ids: c.id.sum(), halves: c.half.sum() })).toArray(options);
    expect(sums).toEqual([{ ids: (total * (total - 1)) / 2, halves: (total * (total - 1)) / 4 }]);
  });

  it('a failure beyond a limit goes unseen, and one before it does not', async () => {
    const failing = numbers.derive((c) => ({ id: c.id.mul(14_000).cast('int32') }));
    expect(
      (await failing.limit(150_400).toTable(tuned(options, { forceWorkers: true, optimize: false }))).numRows,
    ).toBe(150_400);
    await expect(failing.toTable(options)).rejects.toMatchObject({ name: 'SpillwayError', code: 'OVERFLOW' });
  });
});
