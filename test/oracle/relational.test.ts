// Random plans around joins, unions and `isIn` must agree with DuckDB. `oracle.test.ts` says how to run more of them.
import { expect, test } from 'vitest';
import type { RunStats } from '../../src/index.js';
import { testCases } from './cases.js';
import { relationalDataset } from './dataset.js';
import { relationalPlan } from './plans.js';
import { JOIN_TYPES } from './relations.js';
import { applyAll } from './step.js';

const seen = new Set<string>();

function pathsOf({ operators }: RunStats): string[] {
  return operators.flatMap(({ name, spilledBytes, extraPasses }) => [
    ...(spilledBytes > 0 ? [`${name} spilled`] : []),
    ...(extraPasses > 0 ? [`${name} took more passes`] : []),
  ]);
}

const enough = testCases({
  count: 48,
  takeTurns: true,
  dataset: relationalDataset,
  plan: relationalPlan,
  async note({ expectation, stats }, steps, sources) {
    const [open] = Object.values(sources);
    if (expectation.rows.length === 0 || expectation.codes.size > 0) return;
    const features = [...steps, ...steps.flatMap(({ sides = [] }) => sides.flat())].flatMap(
      (step) => step.features ?? [],
    );
    const builds = (await applyAll(steps, open!(), open!).explain()).match(/build: (left|right)/g) ?? [];
    for (const feature of [...features, ...builds, ...stats.flatMap(pathsOf)]) seen.add(feature);
  },
});

test.runIf(enough)('the cases that gave rows took every path', () => {
  const wanted = [
    ...JOIN_TYPES.map((type) => `${type} join`),
    ...['no key', 'one key', 'several keys', 'keys of different types', 'where', 'build: left', 'build: right'],
    ...['isIn', 'not isIn', 'union', 'distinct', 'top-N', 'used twice'],
    ...['join build', 'join', 'join partitions', 'sort', 'merge', 'partial aggregate', 'aggregate', 'materialize'].map(
      (name) => `${name} spilled`,
    ),
    ...['join partitions', 'merge', 'aggregate'].map((name) => `${name} took more passes`),
  ];
  expect(wanted.filter((feature) => !seen.has(feature))).toEqual([]);
});
