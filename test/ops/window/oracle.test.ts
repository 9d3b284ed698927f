// Random windows over random data must agree with DuckDB, under all settings. Case n is the same on every run:
//
//   ORACLE_SEED=5000 ORACLE_CASES=2000 npx vitest run test/ops/window/oracle.test.ts     runs cases 5000 to 6999
import { expect, test } from 'vitest';
import { from } from '../../../src/index.js';
import { loadSource, randomDataset, toTable } from '../../oracle/dataset.js';
import { randomPlan } from '../../oracle/plans.js';
import { Random } from '../../oracle/random.js';
import { runTrial } from '../../oracle/trial.js';
import { topPerGroup, WINDOW_FUNCTIONS, windows } from '../../oracle/windows.js';

const FIRST = Number(process.env.ORACLE_SEED ?? 0);
const CASES = Number(process.env.ORACLE_CASES ?? 30);
const CASES_PER_DATASET = 3;
const NAMES = Object.keys(WINDOW_FUNCTIONS);

async function prepare(seed: number) {
  const random = new Random(-1 - seed);
  const dataset = randomDataset(random);
  await loadSource(dataset);
  const table = toTable(random, dataset);
  return { seed, dataset, sources: { 'a table': () => from(table) } };
}

let prepared: Awaited<ReturnType<typeof prepare>> | undefined;
const seen = { cases: 0, withRows: 0, spilling: 0, cuttingEarly: 0 };

test.each(Array.from({ length: CASES }, (_, index) => FIRST + index))('case %i agrees with DuckDB', async (seed) => {
  const datasetSeed = Math.floor(seed / CASES_PER_DATASET);
  if (prepared?.seed !== datasetSeed) prepared = await prepare(datasetSeed);
  const { dataset, sources } = prepared;
  const random = new Random(seed);
  const source = randomPlan(random, dataset)[0]!;
  // Taking functions in turn leaves none out.
  const names = [0, 1, 2].map((index) => NAMES[(3 * seed + index) % NAMES.length]!).concat(random.pick(NAMES));
  const steps = seed % 5 === 4 ? topPerGroup(random, source) : [windows(random, source, names)];
  const { expectation, stats, disagreement } = await runTrial([source, ...steps], sources);
  if (disagreement) expect.fail(disagreement);
  const operators = stats.flatMap((run) => run.operators);
  seen.cases++;
  seen.withRows += Number(expectation.rows.length > 0 && expectation.codes.size === 0);
  seen.spilling += Number(operators.some(({ name, spilledBytes }) => name === 'window' && spilledBytes > 0));
  seen.cuttingEarly += Number(operators.some(({ name, rows }) => name === 'top per group' && rows < dataset.length));
});

test.runIf(CASES >= 30)('the cases are not vacuous', () => {
  expect(seen.withRows / seen.cases).toBeGreaterThan(0.6);
  expect(seen.spilling / seen.cases).toBeGreaterThan(0.1);
  expect(seen.cuttingEarly / seen.cases).toBeGreaterThan(0.03);
});
