// The random plans must agree with DuckDB on a cluster too, with tasks so small that each has a few rows.
import { describe, expect, test } from 'vitest';
import { BROADCAST, onCluster, SKEW } from '../support/cluster.js';
import { tuned } from '../support/settings.js';
import { testCases } from './cases.js';
import { randomDataset, relationalDataset } from './dataset.js';
import { randomPlan, relationalPlan, shapingPlan, sourceStep } from './plans.js';
import { topPerGroup, WINDOW_FUNCTIONS, windows } from './windows.js';

const seen = new Set<string>();

function way(sizes, options = {}) {
  return async (pipeline, sourceName) => {
    // A Parquet file takes a few KiB however few rows it has.
    const taskSize = sizes.taskSize * (sourceName === 'Parquet' ? 6 : 1);
    const { table, stats, notes } = await onCluster(pipeline, { ...sizes, taskSize }, options);
    for (const word of [...notes, ...stats.stages.flatMap(({ name, tasks }) => (tasks > 1 ? name.split(', ') : []))])
      seen.add(word);
    return { table };
  };
}

const ways = {
  shuffles: way({ taskSize: 400, broadcastSize: 0 }),
  'broadcasts and tiny batches': way({ taskSize: 700, broadcastSize: '1GiB' }, tuned({}, { batchRows: 7 })),
};

function windowPlan(random, dataset, seed) {
  const source = sourceStep(dataset);
  const names = random.subset(Object.keys(WINDOW_FUNCTIONS), 1, 3);
  return [source, ...(seed % 3 === 2 ? topPerGroup(random, source) : [windows(random, source, names)])];
}

const enough = [
  ['steps', 24, randomDataset, randomPlan],
  ['joins', 32, relationalDataset, relationalPlan],
  ['windows', 16, relationalDataset, windowPlan],
  ['reshaping', 8, relationalDataset, shapingPlan],
].map(([name, count, dataset, plan]) => {
  let isEnough = false;
  describe(name, () => {
    isEnough = testCases({ count, dataset, plan, ways, takeTurns: true, note() {} });
  });
  return () => isEnough;
});

test('the cases divided every kind of step', ({ skip }) => {
  skip(!enough.every((isEnough) => isEnough()));
  const wanted = [
    BROADCAST,
    SKEW,
    'join',
    'partial aggregate',
    'final aggregate',
    'sort',
    'window',
    'limit',
    'shuffle',
  ];
  expect(wanted.filter((word) => !seen.has(word))).toEqual([]);
});
