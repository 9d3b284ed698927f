import { TUNING } from '../../src/exec/run/options.js';
import { type RunStats, SpillwayError } from '../../src/index.js';
import { SETTINGS } from '../support/settings.js';
import { difference } from './agreement.js';
import { askOracle, type Expectation } from './expectation.js';
import { applyAll, type Open, type Step } from './step.js';

export type Sources = Readonly<Record<string, Open>>;

export interface Trial {
  readonly expectation: Expectation;
  /** Those of the runs that succeeded. */
  readonly stats: readonly RunStats[];
  readonly disagreement?: string;
}

/** Runs a plan from each source under each of the settings, until one disagrees with the oracle. */
export async function runTrial(steps: readonly Step[], sources: Sources): Promise<Trial> {
  const expectation = await askOracle(steps);
  const { rows, codes, mustFail } = expectation;
  const stats: RunStats[] = [];
  const onProgress = (latest: RunStats) => latest.done && stats.push(latest);
  for (const [sourceName, open] of Object.entries(sources)) {
    const pipeline = applyAll(steps, open(), open);
    for (const [settingsName, settings] of Object.entries(SETTINGS)) {
      const fails = settings[TUNING]?.optimize === false ? mustFail.unoptimized : mustFail.optimized;
      const problem = await pipeline.toTable({ ...settings, onProgress }).then(
        (table) => (fails ? `it did not fail with ${[...codes].join(' or ')}` : difference(table, rows, steps.at(-1)!)),
        (error) => (error instanceof SpillwayError && codes.has(error.code) ? undefined : error.stack),
      );
      if (!problem) continue;
      const plan = await pipeline.explain().catch(String);
      return { expectation, stats, disagreement: `From ${sourceName}, with ${settingsName}: ${problem}\n${plan}` };
    }
  }
  return { expectation, stats };
}

/** The disagreement of the shortest start of a plan that has one. */
export async function firstDisagreement(steps: readonly Step[], sources: Sources): Promise<string | undefined> {
  for (let count = 1; count < steps.length; count++) {
    const { disagreement } = await runTrial(steps.slice(0, count), sources);
    if (disagreement) return disagreement;
  }
  return undefined;
}
