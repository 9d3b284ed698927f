import { AGAINST_DUCKDB } from '../chart/ratios.js';
import { type Answer, checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import type { Job } from '../harness/job.js';
import { median } from '../harness/race.js';
import { atMost, type Report } from '../harness/report.js';
import { milliseconds, times } from '../harness/units.js';
import { timeWholeProcess } from '../harness/whole-process.js';
import { duckdb, spillwayScan, spillwaySmall } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';
import { duckdbOnLineitem } from './lineitem-sql.js';

/** The engines take turns. An untimed round comes first, so that both find their code and data in the page cache. */
async function raceProcesses(
  engines: Record<'DuckDB' | 'Spillway', Job<Answer>>,
  runs: number,
  limit: number,
): Promise<Report> {
  const samples = { DuckDB: [] as number[], Spillway: [] as number[] };
  for (let round = 0; round <= runs; round++) {
    const peer = await timeWholeProcess(engines.DuckDB);
    const own = await timeWholeProcess(engines.Spillway);
    checkAnswer('Spillway', own.result, peer.result);
    if (round === 0) continue;
    samples.DuckDB.push(peer.milliseconds);
    samples.Spillway.push(own.milliseconds);
  }
  const ratio = median(samples.Spillway) / median(samples.DuckDB);
  return {
    table: Object.entries(samples).map(([engine, timings]) => ({
      engine,
      median: milliseconds(median(timings)),
      fastest: milliseconds(Math.min(...timings)),
      slowest: milliseconds(Math.max(...timings)),
      'of DuckDB': times(median(timings) / median(samples.DuckDB)),
    })),
    targets: [atMost(AGAINST_DUCKDB, ratio, limit, times)],
  };
}

/** The wall time of a fresh process, from its start to its exit. */
export const cold: readonly Case[] = [
  {
    name: 'a small job, suppliers by nation',
    async measure({ scale, threads, runs }) {
      const { supplier: path } = await tpchTables(['supplier'], { scale });
      const sql = `SELECT s_nationkey, count(*) AS suppliers FROM read_parquet(${sqlText(path)}) GROUP BY 1 ORDER BY 1`;
      const Spillway = spillwaySmall('suppliersByNation', { path, threads });
      return raceProcesses({ DuckDB: duckdb('query', { sql, threads }), Spillway }, runs, 0.8);
    },
  },
  {
    name: 'Q6, decimals',
    async measure({ scale, threads, runs }) {
      const { lineitem: path } = await tpchTables(['lineitem'], { scale });
      const Spillway = spillwayScan('q6', { location: path, money: 'decimal(15,2)', threads });
      return raceProcesses({ DuckDB: duckdbOnLineitem('q6', path, threads), Spillway }, runs, 1);
    },
  },
];
