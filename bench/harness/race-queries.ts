import { AGAINST_DUCKDB } from '../chart/ratios.js';
import { type Answer, checkAnswer } from './answer.js';
import type { Settings } from './case.js';
import type { Job, Outcome } from './job.js';
import { JobProcess } from './job-process.js';
import { median } from './race.js';
import { atMost, type Report } from './report.js';
import { milliseconds, times } from './units.js';

/** The runs after the warm-up whose median is reported. */
export const TIMED_RUNS = 3;

/** One query, and each engine's way to run it. DuckDB's answer is the reference. */
export interface QueryJobs {
  readonly name: string;
  /** Takes the place of `RatioLimits.each`. */
  readonly limit?: number;
  readonly engines: { readonly DuckDB: Job<Answer>; readonly Spillway: Job<Answer>; readonly Polars?: Job<Answer> };
}

/** Limits on Spillway's median times, as multiples of DuckDB's. */
export interface RatioLimits {
  readonly mean?: number;
  readonly worst?: number;
  /** A target of its own for every query. */
  readonly each?: number;
}

interface Timing {
  readonly first: number;
  readonly median: number;
  /** The median of the processor time on all threads. */
  readonly cpu: number;
}

export const geometricMean = (values: readonly number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Times each query in a fresh process for each engine, so that its first run is the one that a script would make. */
export async function raceQueries(
  all: readonly QueryJobs[],
  settings: Settings,
  limits?: RatioLimits,
): Promise<Report> {
  const queries = all.filter(({ name }) => settings.query.test(name));
  if (queries.length === 0) throw new Error(`No query matches. They are: ${all.map(({ name }) => name).join('; ')}.`);
  const results: { name: string; own: Timing; peer: Timing; polars?: Timing }[] = [];
  const processes = new Map<string, JobProcess<Answer>>();
  const stopAll = async (): Promise<void> => {
    await Promise.all([...processes.values()].map((child) => child.stop()));
    processes.clear();
  };
  try {
    for (const query of queries) {
      const { Spillway, DuckDB, Polars } = await takeTurns(query, processes, settings);
      results.push({ name: query.name, own: Spillway!, peer: DuckDB!, polars: Polars });
      if (!settings.oneProcess) await stopAll();
    }
  } finally {
    await stopAll();
  }
  const ratios = (figure: keyof Timing) => results.map(({ own, peer }) => own[figure] / peer[figure]);
  const polarsRatios = results.flatMap(({ polars, peer }) => (polars ? [polars.median / peer.median] : []));
  const mean = geometricMean(ratios('median'));
  return {
    table: [
      ...results.map(({ name, own, peer, polars }) => ({
        query: name,
        DuckDB: milliseconds(peer.median),
        Spillway: milliseconds(own.median),
        ratio: times(own.median / peer.median),
        'ratio of CPU': times(own.cpu / peer.cpu),
        'first: DuckDB': milliseconds(peer.first),
        'first: Spillway': milliseconds(own.first),
        'first: ratio': times(own.first / peer.first),
        Polars: polars ? milliseconds(polars.median) : '',
        'its ratio': polars ? times(polars.median / peer.median) : '',
      })),
      {
        query: 'geometric mean',
        ratio: times(mean),
        'ratio of CPU': times(geometricMean(ratios('cpu'))),
        'first: ratio': times(geometricMean(ratios('first'))),
        'its ratio': polarsRatios.length > 0 ? times(geometricMean(polarsRatios)) : '',
      },
    ],
    targets: [
      ...(limits?.mean ? [atMost(`${AGAINST_DUCKDB}, geometric mean`, mean, limits.mean, times)] : []),
      ...(limits?.worst ? [atMost('greatest ratio', Math.max(...ratios('median')), limits.worst, times)] : []),
      ...(limits?.each
        ? queries.map(({ name, limit }, at) => atMost(name, ratios('median')[at]!, limit ?? limits.each!, times))
        : []),
    ],
  };
}

/** One engine runs at a time, and they alternate, so that a slow spell of the machine falls on all alike. */
async function takeTurns(
  { name, engines }: QueryJobs,
  processes: Map<string, JobProcess<Answer>>,
  { warmUp, polars }: Settings,
): Promise<Record<string, Timing>> {
  const runners = Object.entries(engines).flatMap(([engine, job]) =>
    job && (polars || engine !== 'Polars') ? [{ engine, job, outcomes: [] as Outcome<Answer>[] }] : [],
  );
  for (const { engine, job } of runners) if (!processes.has(engine)) processes.set(engine, await JobProcess.start(job));
  for (let round = 0; round < warmUp + TIMED_RUNS; round++) {
    for (const { engine, job, outcomes } of runners) outcomes.push(await processes.get(engine)!.run(job.input));
  }
  const reference = runners.find(({ engine }) => engine === 'DuckDB')!.outcomes[0]!.result;
  return Object.fromEntries(
    runners.map(({ engine, outcomes }) => {
      for (const { result } of outcomes) checkAnswer(`${engine}, in "${name}",`, result, reference);
      const timed = outcomes.slice(warmUp);
      return [
        engine,
        {
          first: outcomes[0]!.milliseconds,
          median: median(timed.map((outcome) => outcome.milliseconds)),
          cpu: median(timed.map((outcome) => outcome.cpuMilliseconds)),
        },
      ];
    }),
  );
}
