import fc from 'fast-check';
import { expect, it } from 'vitest';
import { col, range, scanParquet } from '../../../../src/index.js';
import { numberedFile } from '../../../support/numbered-files.js';
import { withStats } from '../../../support/stats.js';

const [GROUPS, GROUP_ROWS] = [40, 100];

/** Joins rows from `first` on with too many keys to list: 70 from `start` on, and one far beyond them. */
async function joined(first: number, start: number, far: number) {
  const facts = scanParquet(numberedFile({ first, groups: GROUPS, groupRows: GROUP_ROWS }));
  const keys = range(first + start, first + start + 70).union(range(first + far, first + far + 1));
  const typed = keys.select({ id: col('id').cast('int32') });
  return withStats(facts.join(typed, { on: 'id', type: 'semi' }), { threads: 1 });
}

it("skips the row groups that lie between a join's keys", async () => {
  const { rows, stats } = await joined(0, 110, 3950);
  expect(rows).toHaveLength(71);
  expect(stats).toMatchObject({ rowGroupsRead: 2, rowGroupsSkipped: GROUPS - 2 });
});

it('keeps every row group that has a key, at either end and of either sign', async () => {
  const far = fc.tuple(fc.integer({ min: 20, max: 39 }), fc.constantFrom(0, 1, 98, 99));
  const first = fc.oneof(fc.integer({ min: -4100, max: 100 }), fc.integer({ min: -(2 ** 30), max: 2 ** 30 }));
  const property = fc.asyncProperty(first, fc.nat(1000), far, async (first, start, [group, row]) => {
    expect((await joined(first, start, group * GROUP_ROWS + row)).rows).toHaveLength(71);
  });
  await fc.assert(property, { seed: 5, numRuns: 30 });
});
