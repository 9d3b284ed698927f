import { type Answer, checkAnswer } from './answer.js';
import type { Job, Outcome } from './job.js';
import { JobProcess } from './job-process.js';
import type { Report, Target } from './report.js';
import { mebibytes, milliseconds, times } from './units.js';

/** The first run starts threads and fills the page cache; the others let the compilers reach their last tier. */
export const WARM_UP_RUNS = 3;

/** A limit on one engine's median time, as a multiple of another's. */
export interface TimeTarget<Engine extends string> extends Pick<Target, 'bound' | 'limit'> {
  readonly engine: Engine;
  readonly against: Engine;
}

/** One piece of work, and each engine's way to do it. */
export interface Race<Engine extends string> {
  /** DuckDB's answer is the reference. */
  readonly engines: Readonly<Record<'DuckDB' | Engine, Job<Answer>>>;
  readonly targets: readonly TimeTarget<'DuckDB' | NoInfer<Engine>>[];
  readonly runs: number;
}

/** Times the engines side by side, each warm in a process of its own, and checks every answer. */
export async function race<Engine extends string>({ engines, targets, runs }: Race<Engine>): Promise<Report> {
  const outcomes = await takeTurns(engines, WARM_UP_RUNS + runs);
  const timesOf = (engine: string) =>
    outcomes
      .get(engine)!
      .slice(WARM_UP_RUNS)
      .map((outcome) => outcome.milliseconds);
  const ratio = (engine: string, against: string) => median(timesOf(engine)) / median(timesOf(against));
  return {
    table: Object.keys(engines).map((engine) => ({
      engine,
      median: milliseconds(median(timesOf(engine))),
      fastest: milliseconds(Math.min(...timesOf(engine))),
      slowest: milliseconds(Math.max(...timesOf(engine))),
      'of DuckDB': times(ratio(engine, 'DuckDB')),
      'peak RSS': mebibytes(outcomes.get(engine)!.at(-1)!.peakRss),
    })),
    targets: targets.map(({ engine, against, bound, limit }) => ({
      name: `time of ${engine} / ${against}`,
      value: ratio(engine, against),
      bound,
      limit,
      unit: times,
    })),
  };
}

/** One engine runs at a time, and they alternate, so that a slow spell of the machine falls on all alike. */
async function takeTurns(engines: Record<string, Job<Answer>>, rounds: number) {
  const processes = new Map<string, JobProcess<Answer>>();
  const outcomes = new Map(Object.keys(engines).map((engine) => [engine, [] as Outcome<Answer>[]]));
  try {
    for (const [engine, job] of Object.entries(engines)) processes.set(engine, await JobProcess.start(job));
    for (let round = 0; round < rounds; round++) {
      for (const [engine, child] of processes) outcomes.get(engine)!.push(await child.run());
      const reference = outcomes.get('DuckDB')![0]!.result;
      for (const [engine, history] of outcomes) checkAnswer(engine, history[round]!.result, reference);
    }
    return outcomes;
  } finally {
    await Promise.all([...processes.values()].map((child) => child.stop()));
  }
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}
