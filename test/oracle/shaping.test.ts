// Random plans around the steps of `shaping.ts` must agree with DuckDB. `oracle.test.ts` says how to run more of them.
import { expect, test } from 'vitest';
import { testCases } from './cases.js';
import { relationalDataset } from './dataset.js';
import { shapingPlan } from './plans.js';

const seen = new Set<string>();

const enough = testCases({
  count: 16,
  takeTurns: true,
  dataset: relationalDataset,
  plan: shapingPlan,
  note({ expectation }, steps) {
    if (expectation.rows.length === 0 || expectation.codes.size > 0) return;
    for (const feature of steps.flatMap((step) => step.features ?? [])) seen.add(feature);
  },
});

test.runIf(enough)('the cases that gave rows took every step', () => {
  const wanted = ['computed keys', 'pivot', 'scalar', 'intersect', 'except', 'nulls equal', 'unpivot'];
  expect(wanted.filter((feature) => !seen.has(feature))).toEqual([]);
});
