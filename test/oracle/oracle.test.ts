// Random plans over random data must agree with DuckDB. Case n is the same on every run:
//
//   ORACLE_SEED=5000 ORACLE_CASES=2000 npx vitest run test/oracle     runs cases 5000 to 6999
//
// To extend it, add a type to `values.ts`, an operation to `terms.ts`, an aggregate to `aggregates.ts` or a step to `plans.ts`.
import { expect, test } from 'vitest';
import { testCases } from './cases.js';
import { randomDataset } from './dataset.js';
import { randomPlan } from './plans.js';

const AGGREGATES =
  `count countDistinct approxCountDistinct sum avg min max first last minBy maxBy variance stddev median
  quantile list set corr covariance mode any every stringAgg approxQuantile`.split(/\s+/);

const features = new Set<string>();
const seen = { cases: 0, withRows: 0, failing: 0, skipping: 0, withManyRowGroups: 0 };

const enough = testCases({
  count: 100,
  dataset: randomDataset,
  plan(random, dataset, seed) {
    // Chance alone would leave out some of the aggregates, so every fourth case draws plans until one has the next.
    const wanted = seed % 4 === 0 ? AGGREGATES[seed / 4] : undefined;
    for (;;) {
      const steps = randomPlan(random, dataset);
      if (!wanted || steps.some((step) => step.features?.includes(wanted))) return steps;
    }
  },
  note({ expectation, stats }, steps) {
    for (const feature of steps.flatMap((step) => step.features ?? [])) features.add(feature);
    seen.cases++;
    seen.withRows += Number(expectation.rows.length > 0 && expectation.codes.size === 0);
    seen.failing += Number(expectation.mustFail.unoptimized);
    seen.skipping += Number(stats.some((run) => run.rowGroupsSkipped > 0 && run.rowGroupsRead > 0));
    seen.withManyRowGroups += Number(stats.some((run) => run.filesRead > 1 && run.rowGroupsRead > 2 * run.filesRead));
  },
});

test.runIf(enough)('the cases are not vacuous', () => {
  expect(AGGREGATES.filter((name) => !features.has(name))).toEqual([]);
  expect(seen.withRows / seen.cases).toBeGreaterThan(0.5);
  expect(seen.failing / seen.cases).toBeGreaterThan(0.02);
  expect(seen.skipping / seen.cases).toBeGreaterThan(0.02);
  expect(seen.withManyRowGroups / seen.cases).toBeGreaterThan(0.2);
});
