import { checkAnswer } from '../harness/answer.js';
import type { Case, Settings } from '../harness/case.js';
import { runCold } from '../harness/job-process.js';
import { race } from '../harness/race.js';
import { MIB, mebibytes, milliseconds } from '../harness/units.js';
import { duckdb, spillwayWindows } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';

const BUDGET = 64 * MIB;
const IN_TIME = 'ORDER BY l_shipdate, l_orderkey, l_linenumber';
const BY_PRICE = 'PARTITION BY l_suppkey ORDER BY l_extendedprice DESC';

const totalOf = (window: string): string =>
  `SELECT sum(result) AS total FROM (SELECT ${window} AS result FROM lineitem)`;

const SQL = {
  ranking: totalOf(`rank() OVER (${BY_PRICE})`),
  runningSum: totalOf(`sum(l_quantity) OVER (PARTITION BY l_suppkey ${IN_TIME} ROWS UNBOUNDED PRECEDING)`),
  movingAverage: totalOf(`avg(l_extendedprice) OVER (${IN_TIME} ROWS 999 PRECEDING)`),
  topThree: `
    SELECT count(*) AS kept, sum(l_extendedprice) AS total
    FROM (SELECT l_extendedprice FROM lineitem QUALIFY row_number() OVER (${BY_PRICE}) <= 3)`,
  onePartition: `
    SELECT sum(remaining) AS remaining, sum(highest) AS highest
    FROM (
      SELECT
        sum(l_extendedprice) OVER (${IN_TIME} ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS remaining,
        max(l_extendedprice) OVER (${IN_TIME} ROWS BETWEEN 100000 PRECEDING AND 100000 FOLLOWING) AS highest
      FROM lineitem)`,
};

async function prepare(work: keyof typeof SQL, { scale, threads }: Settings) {
  const { lineitem: location } = await tpchTables(['lineitem'], { scale });
  const sql = SQL[work].replace('FROM lineitem', () => `FROM read_parquet(${sqlText(location)})`);
  return { reference: duckdb('query', { sql, threads }), scan: { location, money: 'decimal(15,2)', threads } as const };
}

function besideDuckDB(name: string, work: Exclude<keyof typeof SQL, 'onePartition'>): Case {
  return {
    name,
    async measure(settings) {
      const { reference, scan } = await prepare(work, settings);
      return race({
        engines: { DuckDB: reference, Spillway: spillwayWindows(work, scan) },
        targets: [{ engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit: 2 }],
        runs: settings.runs,
      });
    },
  };
}

const onePartition: Case = {
  name: `one partition of all rows, under ${BUDGET / MIB} MiB`,
  async measure(settings) {
    const { reference, scan } = await prepare('onePartition', settings);
    const run = await runCold(spillwayWindows('onePartition', { ...scan, memory: BUDGET }));
    const { answer, peakMemory, spilledBytes } = run.result;
    checkAnswer('Spillway', answer, (await runCold(reference)).result);
    return {
      table: [
        {
          'cold time': milliseconds(run.milliseconds),
          spilled: mebibytes(spilledBytes),
          'peak RSS': mebibytes(run.peakRss),
        },
      ],
      targets: [{ name: 'peakMemory', value: peakMemory, bound: 'at most', limit: BUDGET, unit: mebibytes }],
    };
  },
};

/** Window functions over `lineitem`. Their results are summed, so that delivering rows takes no part of the time. */
export const windows: readonly Case[] = [
  besideDuckDB('a ranking', 'ranking'),
  besideDuckDB('a running sum', 'runningSum'),
  besideDuckDB('a moving average of 1,000 rows', 'movingAverage'),
  besideDuckDB('the top 3 of each group', 'topThree'),
  onePartition,
];
