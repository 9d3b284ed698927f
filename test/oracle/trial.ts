import type { Table } from 'apache-arrow';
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

/** Ways to run a pipeline, by their names. Each gives its result, and perhaps its stats. */
export type Ways = Readonly<
  Record<string, (pipeline, sourceName: string) => Promise<{ table: Table; stats?: RunStats }>>
>;

const ON_ONE_MACHINE: Ways = Object.fromEntries(
  Object.entries(SETTINGS).map(([name, settings]) => [
    name,
    async (pipeline) => {
      let stats: RunStats | undefined;
      const onProgress = (latest: RunStats) => {
        stats = latest;
      };
      return { table: await pipeline.toTable({ ...settings, onProgress }), stats };
    },
  ]),
);

/** Runs a plan from each source in each way, until one disagrees with the oracle. */
export async function runTrial(steps: readonly Step[], sources: Sources, ways = ON_ONE_MACHINE): Promise<Trial> {
  const expectation = await askOracle(steps);
  const { rows, codes, mustFail } = expectation;
  const stats: RunStats[] = [];
  for (const [sourceName, open] of Object.entries(sources)) {
    const pipeline = applyAll(steps, open(), open);
    for (const [settingsName, run] of Object.entries(ways)) {
      const fails = SETTINGS[settingsName]?.[TUNING]?.optimize === false ? mustFail.unoptimized : mustFail.optimized;
      const problem = await run(pipeline, sourceName).then(
        (result) => {
          if (result.stats) stats.push(result.stats);
          return fails
            ? `it did not fail with ${[...codes].join(' or ')}`
            : difference(result.table, rows, steps.at(-1)!);
        },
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
export async function firstDisagreement(
  steps: readonly Step[],
  sources: Sources,
  ways?: Ways,
): Promise<string | undefined> {
  for (let count = 1; count < steps.length; count++) {
    const { disagreement } = await runTrial(steps.slice(0, count), sources, ways);
    if (disagreement) return disagreement;
  }
  return undefined;
}
