import type { Case } from '../harness/case.js';
import { JobProcess } from '../harness/job-process.js';
import { median } from '../harness/race.js';
import { TIMED_RUNS } from '../harness/race-queries.js';
import { atMost } from '../harness/report.js';
import { milliseconds, percent } from '../harness/units.js';
import { spillwayThreads } from '../jobs/index.js';
import type { ThreadedWork } from '../jobs/spillway-threads.js';
import { tpchTables } from '../tpch/generate.js';
import { inFolder, writeEvents } from './text-files.js';

const THREADS = 8;
const MOST_SHARE = 0.2;

const WORKS: readonly ThreadedWork[] = [
  'a sort',
  'a sort into Parquet',
  'a join',
  'a window',
  'medians by group',
  'the median of all rows',
  'reading CSV',
  'reading NDJSON',
  'a folder of Parquet',
  'a folder of CSV',
];

/** What only the calling thread can do limits the gain from more cores, and shows on a machine that has few. */
export const threads: readonly Case[] = [
  {
    name: `the calling thread's share of the processor time, with ${THREADS} threads`,
    measure: ({ scale, warmUp, query }) =>
      inFolder(async (target) => {
        const places = {
          ...(await tpchTables(['lineitem', 'orders'], { scale })),
          csv: await writeEvents(target, { format: 'csv', rows: 4_000_000 }, scale),
          ndjson: await writeEvents(target, { format: 'flat', rows: 2_000_000 }, scale),
          target,
        };
        const measured = [];
        for (const work of WORKS.filter((name) => query.test(name))) {
          const child = await JobProcess.start(
            spillwayThreads('timeCallingThread', { work, places, threads: THREADS }),
          );
          try {
            const outcomes = [];
            while (outcomes.length < warmUp + TIMED_RUNS) outcomes.push(await child.run());
            const timed = outcomes.slice(warmUp);
            const share = median(timed.map(({ result, cpuMilliseconds }) => result / cpuMilliseconds));
            measured.push({ work, share, cpu: median(timed.map(({ cpuMilliseconds }) => cpuMilliseconds)) });
          } finally {
            await child.stop();
          }
        }
        return {
          table: measured.map(({ work, share, cpu }) => ({
            work,
            'all threads': milliseconds(cpu),
            share: percent(share),
          })),
          targets: [atMost('greatest share', Math.max(...measured.map(({ share }) => share)), MOST_SHARE, percent)],
        };
      }),
  },
];
