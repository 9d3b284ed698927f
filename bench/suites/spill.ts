import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Answer, checkAnswer } from '../harness/answer.js';
import type { Case, Settings } from '../harness/case.js';
import type { Job, Outcome } from '../harness/job.js';
import { runCold } from '../harness/job-process.js';
import { median } from '../harness/race.js';
import { atMost, type Target } from '../harness/report.js';
import { MIB, mebibytes, milliseconds, times } from '../harness/units.js';
import { duckdb, spillwaySpill } from '../jobs/index.js';
import type { Files, WorkName } from '../jobs/spillway-spill.js';
import { sqlText } from '../sql.js';
import { digestOfSorted, WORK } from './spill-work.js';

/** What the process may take beyond its budget. Each worker adds to that, so it holds only up to this many threads. */
const OVERHEAD = { bytes: 192 * MIB, threads: 2 };
const TEN_TIMES = { rss: 1.1, time: 12 };

/** What one engine took under one limit. */
interface Measured {
  readonly time: number;
  readonly peakRss: number;
  readonly row: Record<string, string>;
  readonly targets: readonly Target[];
}

/** One piece of work at one scale, with its files and its right answer. */
interface Trial {
  spillway(budget: number, copies?: number): Promise<Measured>;
  /** Its time is NaN if it runs out of memory. */
  duckdb(megabytes: number): Promise<Measured>;
}

/** Each run has a fresh process, so that its RSS is its own. */
async function repeat<Result>(job: Job<Result>, runs: number) {
  const outcomes: Outcome<Result>[] = [];
  while (outcomes.length < runs) outcomes.push(await runCold(job));
  return {
    results: outcomes.map(({ result }) => result),
    time: median(outcomes.map((outcome) => outcome.milliseconds)),
    peakRss: Math.max(...outcomes.map(({ peakRss }) => peakRss)),
  };
}

async function withTrial<Value>(
  work: WorkName,
  { scale, threads, runs }: Settings,
  use: (trial: Trial) => Promise<Value>,
): Promise<Value> {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
  try {
    const { prepare, spills } = WORK[work];
    const target = join(folder, 'result.parquet');
    const files: Files = { ...(await prepare(scale, folder)), target };
    const sql = WORK[work].sql(Object.fromEntries(Object.entries(files).map(([name, path]) => [name, sqlText(path)])));
    const settings = { temp_directory: join(folder, 'duckdb') };
    const written = async (): Promise<Answer> => (work === 'sort' ? digestOfSorted(target) : []);
    const reference = [...(await runCold(duckdb('query', { sql, threads, settings }))).result, ...(await written())];
    return await use({
      async spillway(budget, copies = 1) {
        const { results, time, peakRss } = await repeat(
          spillwaySpill('spill', { work, files, budget, threads, copies }),
          runs,
        );
        const [all, digest] = [results.flatMap((result) => result.runs), await written()];
        for (const { answer, stats } of all) {
          checkAnswer('Spillway', [...answer, ...digest], reference);
          const idle = spills.find(
            (step) => !stats.operators.some(({ name, spilledBytes }) => name === step && spilledBytes > 0),
          );
          if (idle && scale >= 1) throw new Error(`The step "${idle}" did not spill, so the case shows nothing.`);
        }
        const peakMemory = Math.max(...results.map((result) => result.peakMemory));
        const engine = `Spillway, ${mebibytes(budget)}, scale ${scale}`;
        const spilled = mebibytes(all[0]!.stats.spilledBytes);
        const targets = [atMost(`peakMemory of ${engine}`, peakMemory, budget, mebibytes)];
        if (threads <= OVERHEAD.threads)
          targets.push(atMost(`peak RSS of ${engine}`, peakRss, budget + OVERHEAD.bytes, mebibytes));
        const row = {
          engine,
          'cold time': milliseconds(time),
          'peak RSS': mebibytes(peakRss),
          peakMemory: mebibytes(peakMemory),
          spilled,
        };
        return { time, peakRss, row, targets };
      },
      async duckdb(megabytes) {
        const limited = { ...settings, memory_limit: `${megabytes}MB` };
        const { results, time, peakRss } = await repeat(duckdb('fits', { sql, threads, settings: limited }), runs);
        const fits = results.every(Boolean);
        const cells = {
          'cold time': fits ? milliseconds(time) : 'fails',
          'peak RSS': mebibytes(peakRss),
          peakMemory: '',
          spilled: '',
        };
        return {
          time: fits ? time : Number.NaN,
          peakRss,
          row: { engine: `DuckDB, ${megabytes} MB`, ...cells },
          targets: [],
        };
      },
    });
  } finally {
    await rm(folder, { recursive: true });
  }
}

function report(measured: readonly Measured[], ...targets: Target[]) {
  return { table: measured.map(({ row }) => row), targets: [...measured.flatMap((each) => each.targets), ...targets] };
}

/** The work must finish under `tight` MiB, and under twice that take at most `slowdown` times as long as DuckDB. */
function beside(name: string, work: WorkName, tight: number, slowdown: number): Case[] {
  const roomy = 2 * tight;
  const againstDuckDB: Case['measure'] = (settings) =>
    withTrial(work, settings, async (trial) => {
      const attempts = [await trial.duckdb(roomy)];
      // Where DuckDB fails, it gets more memory until it has a time to compare with.
      for (let limit = 1.25 * roomy; Number.isNaN(attempts.at(-1)!.time); limit += roomy / 4) {
        if (limit > 4 * roomy) throw new Error(`DuckDB does not finish under ${4 * roomy} MB.`);
        attempts.push(await trial.duckdb(limit));
      }
      const ours = await trial.spillway(roomy * MIB);
      return report(
        [...attempts, ours, await trial.duckdb(tight), await trial.spillway(tight * MIB)],
        atMost(`time of Spillway / DuckDB at ${roomy} MiB`, ours.time / attempts.at(-1)!.time, slowdown, times),
      );
    });
  const growth: Case['measure'] = async (settings) => {
    const at = (scale: number) => withTrial(work, { ...settings, scale }, (trial) => trial.spillway(roomy * MIB));
    // Rounding keeps a float's stray digits (0.07 × 10) out of the data's folder name.
    const [small, large] = [await at(settings.scale), await at(Number((settings.scale * 10).toPrecision(12)))];
    return report(
      [small, large],
      atMost('peak RSS at ten times the data', large.peakRss / small.peakRss, TEN_TIMES.rss, times),
      atMost('time at ten times the data', large.time / small.time, TEN_TIMES.time, times),
    );
  };
  return [
    { name: `beside DuckDB, ${name}`, measure: againstDuckDB },
    { name: `ten times the data, ${name}`, measure: growth },
  ];
}

function finishes(name: string, work: WorkName, budget = 64, copies = 1): Case {
  return {
    name: `must finish, ${name}`,
    measure: (settings) =>
      withTrial(work, settings, async (trial) => report([await trial.spillway(budget * MIB, copies)])),
  };
}

/** Sorts, joins and groupings far larger than their budgets. */
export const spill: readonly Case[] = [
  ...beside('sort lineitem into Parquet', 'sort', 64, 0.33),
  ...beside('join lineitem and orders', 'join', 32, 0.5),
  ...beside('group by l_comment', 'group', 32, 0.4),
  finishes('one giant key in a full join', 'giantKey'),
  finishes('20M distinct keys', 'distinctKeys'),
  finishes('1 MiB strings through a sort', 'sortLong'),
  finishes('1 MiB strings through a join', 'joinLong'),
  finishes('1 MiB strings through a grouping', 'groupLong'),
  finishes('a join, a grouping and a sort in one plan', 'allThree'),
  finishes('eight such plans sharing a budget', 'allThree', 256, 8),
];
