import { type Answer, checkAnswer } from './answer.js';
import type { Job, Outcome } from './job.js';
import { JobProcess } from './job-process.js';
import type { Report, Target } from './report.js';
import { mebibytes, milliseconds, times } from './units.js';

/**
 * The first run starts threads and fills the page cache. V8 then compiles on the very cores that are being measured, so
 * warming up goes on until every engine has worked this long. One that has sits out the rest of it.
 */
const WARM_UP_MS = 2000;
const MOST_WARM_UP_RUNS = 40;

/** A limit on one engine's median time, as a multiple of another's. */
export interface TimeTarget<Engine extends string> extends Pick<Target, 'bound' | 'limit'> {
  readonly engine: Engine;
  readonly against: Engine;
}

/** One piece of work, and each engine's way to do it. */
export interface Race<Engine extends string> {
  /** DuckDB's answer is the reference. */
  readonly engines: Readonly<Record<'DuckDB' | Engine, Job<Answer>>>;
  /** The right answers of engines that do other work, as a baseline. */
  readonly otherAnswers?: Readonly<Record<string, Answer>>;
  readonly targets: readonly TimeTarget<'DuckDB' | NoInfer<Engine>>[];
  readonly runs: number;
}

/** Times the engines side by side, each warm in a process of its own, and checks every answer. */
export async function race<Engine extends string>({
  engines,
  otherAnswers = {},
  targets,
  runs,
}: Race<Engine>): Promise<Report> {
  const outcomes = await takeTurns(engines, otherAnswers, runs);
  const timesOf = (engine: string) =>
    outcomes
      .get(engine)!
      .slice(-runs)
      .map((outcome) => outcome.milliseconds);
  const ratio = (engine: string, against: string) => median(timesOf(engine)) / median(timesOf(against));
  return {
    table: Object.keys(engines).map((engine) => ({
      engine,
      'first run': milliseconds(outcomes.get(engine)![0]!.milliseconds),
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
async function takeTurns(engines: Record<string, Job<Answer>>, otherAnswers: Record<string, Answer>, runs: number) {
  const processes = new Map<string, JobProcess<Answer>>();
  const outcomes = new Map(Object.keys(engines).map((engine) => [engine, [] as Outcome<Answer>[]]));
  try {
    for (const [engine, job] of Object.entries(engines)) processes.set(engine, await JobProcess.start(job));
    const worked = (history: readonly Outcome<Answer>[]) => history.reduce((sum, run) => sum + run.milliseconds, 0);
    for (let round = 0, timed = 0; timed < runs; round++) {
      const warming = [...processes].filter(([engine]) => worked(outcomes.get(engine)!) < WARM_UP_MS);
      const isTimed = round >= MOST_WARM_UP_RUNS || warming.length === 0;
      if (isTimed) timed++;
      for (const [engine, child] of isTimed ? processes : warming) outcomes.get(engine)!.push(await child.run());
      const reference = outcomes.get('DuckDB')![0]!.result;
      for (const [engine, history] of outcomes)
        checkAnswer(engine, history.at(-1)!.result, otherAnswers[engine] ?? reference);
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
