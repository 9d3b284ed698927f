// Random plans over random data must agree with DuckDB. Case n is the same on every run:
//
//   ORACLE_SEED=5000 ORACLE_CASES=2000 npx vitest run test/oracle     runs cases 5000 to 6999
//
// To extend it, add a type to `values.ts`, an operation to `terms.ts`, an aggregate to `aggregates.ts` or a step to `plans.ts`.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { from } from '../../src/index.js';
import { loadSource, randomDataset, toTable } from './dataset.js';
import { toParquet } from './parquet.js';
import { randomPlan } from './plans.js';
import { Random } from './random.js';
import { firstDisagreement, runTrial } from './trial.js';

const FIRST = Number(process.env.ORACLE_SEED ?? 0);
const CASES = Number(process.env.ORACLE_CASES ?? 100);
/** Writing the files costs as much as several cases. */
const CASES_PER_DATASET = 8;
/** Fewer cases say too little about the generator. */
const ENOUGH_CASES = 100;

const folder = await mkdtemp(join(tmpdir(), 'spillway-oracle-'));
afterAll(() => rm(folder, { recursive: true }));

async function prepare(seed: number) {
  // Data and plans must not share a stream of choices.
  const random = new Random(-1 - seed);
  const dataset = randomDataset(random);
  await loadSource(dataset);
  const sources = { 'a table': from(toTable(random, dataset)), Parquet: await toParquet(random, dataset, folder) };
  return { seed, dataset, sources };
}

let prepared: Awaited<ReturnType<typeof prepare>> | undefined;
const seen = { cases: 0, withRows: 0, failing: 0, skipping: 0, withManyRowGroups: 0 };

test.each(Array.from({ length: CASES }, (_, index) => FIRST + index))('case %i agrees with DuckDB', async (seed) => {
  const datasetSeed = Math.floor(seed / CASES_PER_DATASET);
  if (prepared?.seed !== datasetSeed) prepared = await prepare(datasetSeed);
  const { dataset, sources } = prepared;
  const steps = randomPlan(new Random(seed), dataset);
  const { expectation, stats, disagreement } = await runTrial(steps, sources);
  if (disagreement) expect.fail((await firstDisagreement(steps, sources)) ?? disagreement);
  seen.cases++;
  seen.withRows += Number(expectation.rows.length > 0 && expectation.codes.size === 0);
  seen.failing += Number(expectation.mustFail.unoptimized);
  seen.skipping += Number(stats.some((run) => run.rowGroupsSkipped > 0 && run.rowGroupsRead > 0));
  seen.withManyRowGroups += Number(stats.some((run) => run.filesRead > 1 && run.rowGroupsRead > 2 * run.filesRead));
});

test.runIf(CASES >= ENOUGH_CASES)('the cases are not vacuous', () => {
  expect(seen.withRows / seen.cases).toBeGreaterThan(0.5);
  expect(seen.failing / seen.cases).toBeGreaterThan(0.02);
  expect(seen.skipping / seen.cases).toBeGreaterThan(0.02);
  expect(seen.withManyRowGroups / seen.cases).toBeGreaterThan(0.2);
});
