import { type Answer, checkAnswer } from '../harness/answer.js';
import type { Case, Settings } from '../harness/case.js';
import { JobProcess } from '../harness/job-process.js';
import { median } from '../harness/race.js';
import { geometricMean, raceQueries } from '../harness/race-queries.js';
import { mebibytes, milliseconds, times } from '../harness/units.js';
import { duckdb, spillwayTpch } from '../jobs/index.js';
import { viewsFor } from '../queries/data.js';
import { tpchTables } from '../tpch/generate.js';
import { parametersAt, QUERIES, TABLE_NAMES, viewsOver } from '../tpch/queries/index.js';

/** Passes over all the queries before the timed ones. */
const WARM_UP_PASSES = 2;
const GROWTH = { factor: 10, memory: '512MiB', limit: 13 };

/** The median time of each query. Each engine has one process for them all, and the two take turns. */
async function timeQueries({ scale, threads, runs }: Settings, warmUp: number, memory: string) {
  const paths = await tpchTables(TABLE_NAMES, { scale });
  const settings = { memory_limit: memory };
  const jobs = QUERIES.map((query, position) => ({
    peer: duckdb('query', { sql: query.sql(parametersAt(scale)), threads, settings, setup: viewsOver(paths) }),
    own: spillwayTpch('query', { position, paths, scale, threads, memory }),
  }));
  const samples = jobs.map(() => ({ peer: [] as number[], own: [] as number[] }));
  const peer = await JobProcess.start<Answer>(jobs[0]!.peer);
  const own = await JobProcess.start<Answer>(jobs[0]!.own);
  let peakRss = 0;
  try {
    for (let pass = 0; pass < warmUp + runs; pass++) {
      for (const [position, job] of jobs.entries()) {
        const expected = await peer.run(job.peer.input);
        const actual = await own.run(job.own.input);
        checkAnswer(`Spillway's Q${position + 1}`, actual.result, expected.result);
        samples[position]!.peer.push(expected.milliseconds);
        samples[position]!.own.push(actual.milliseconds);
        ({ peakRss } = actual);
      }
    }
  } finally {
    await Promise.all([peer.stop(), own.stop()]);
  }
  return {
    peakRss,
    medians: samples.map(({ peer, own }) => ({ peer: median(peer.slice(warmUp)), own: median(own.slice(warmUp)) })),
  };
}

export const tpch: readonly Case[] = [
  {
    name: 'the 22 queries',
    async measure(settings) {
      const { scale, threads } = settings;
      const paths = await tpchTables(TABLE_NAMES, { scale });
      const jobs = QUERIES.map((query, position) => {
        const sql = query.sql(parametersAt(scale));
        const DuckDB = duckdb('query', { sql, threads, setup: viewsFor(sql, paths) });
        return {
          name: `Q${position + 1}`,
          engines: { DuckDB, Spillway: spillwayTpch('query', { position, paths, scale, threads }) },
        };
      });
      return raceQueries(jobs, settings, { mean: 0.8 });
    },
  },
  {
    name: `ten times the data, under ${GROWTH.memory}`,
    async measure(settings) {
      const small = await timeQueries(settings, WARM_UP_PASSES, GROWTH.memory);
      // One pass of this is longer than all the warming up at the smaller scale.
      const large = await timeQueries(
        { ...settings, scale: GROWTH.factor * settings.scale, runs: 1 },
        0,
        GROWTH.memory,
      );
      const meanOf = ({ medians }: typeof small, engine: 'peer' | 'own') =>
        geometricMean(medians.map((entry) => entry[engine]));
      return {
        table: [small, large].map((result, step) => ({
          scale: String(settings.scale * GROWTH.factor ** step),
          'DuckDB, geometric mean': milliseconds(meanOf(result, 'peer')),
          'Spillway, geometric mean': milliseconds(meanOf(result, 'own')),
          'peak RSS': mebibytes(result.peakRss),
        })),
        targets: [
          {
            name: 'growth',
            value: meanOf(large, 'own') / meanOf(small, 'own'),
            bound: 'at most',
            limit: GROWTH.limit,
            unit: times,
          },
        ],
      };
    },
  },
];
