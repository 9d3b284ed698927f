import { expect, test } from 'vitest';
import { from } from '../../src/index.js';
import { temporaryFolder } from '../support/temporary-folder.js';
import { type Dataset, loadSource, randomRuns, toTable } from './dataset.js';
import { toParquet } from './parquet.js';
import { Random } from './random.js';
import type { Step } from './step.js';
import { firstDisagreement, runTrial, type Sources, type Trial, type Ways } from './trial.js';

/** Writing the files costs as much as several cases. */
const CASES_PER_DATASET = 8;

interface Cases {
  /** How many there are, unless `ORACLE_CASES` says. */
  readonly count: number;
  /** Whether each case reads only one kind of source, in place of all. */
  readonly takeTurns?: boolean;
  /** By default, each case runs on one machine under each of the settings. */
  readonly ways?: Ways;
  dataset(random: Random): Dataset;
  plan(random: Random, dataset: Dataset, seed: number): Step[];
  /** Hears of each case that agreed. */
  note(trial: Trial, steps: readonly Step[], sources: Sources): void | Promise<void>;
}

/** Declares a test for each case. Returns whether there are enough of them to say something about the generator. */
export function testCases({ count, takeTurns, ways, dataset: makeDataset, plan, note }: Cases): boolean {
  const [first, length] = [Number(process.env.ORACLE_SEED ?? 0), Number(process.env.ORACLE_CASES ?? count)];
  const folder = temporaryFolder();

  async function prepare(seed: number) {
    // Data and plans must not share a stream of choices.
    const random = new Random(-1 - seed);
    const dataset = makeDataset(random);
    await loadSource(dataset);
    const table = toTable(random, dataset);
    const Parquet = await toParquet(random, dataset, folder);
    // One task reads all of a table in memory, so a cluster gets a union of several.
    const pieces = () => {
      const [first, ...others] = randomRuns(new Random(seed), dataset.length, Math.ceil(dataset.length / 4) + 1).map(
        ([start, end]) => from(table.slice(start, end)),
      );
      return others.length > 0 ? first.union(...others) : first;
    };
    return { seed, dataset, sources: { 'a table': ways ? pieces : () => from(table), Parquet } };
  }

  let prepared: Awaited<ReturnType<typeof prepare>> | undefined;
  test.each(Array.from({ length }, (_, index) => first + index))('case %i agrees with DuckDB', async (seed) => {
    const datasetSeed = Math.floor(seed / CASES_PER_DATASET);
    if (prepared?.seed !== datasetSeed) prepared = await prepare(datasetSeed);
    const { dataset } = prepared;
    const all = Object.entries(prepared.sources);
    const sources = Object.fromEntries(takeTurns ? [all[seed % all.length]!] : all);
    const steps = plan(new Random(seed), dataset, seed);
    const trial = await runTrial(steps, sources, ways);
    if (trial.disagreement) expect.fail((await firstDisagreement(steps, sources, ways)) ?? trial.disagreement);
    await note(trial, steps, sources);
  });
  return length >= count;
}
