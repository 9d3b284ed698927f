import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDuckDB } from '../duckdb.js';
import { type Answer, checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import type { Job } from '../harness/job.js';
import { JobProcess, runCold } from '../harness/job-process.js';
import { median } from '../harness/race.js';
import { atMost, type Target } from '../harness/report.js';
import { MIB, mebibytes, milliseconds, times } from '../harness/units.js';
import { exceljs, spillwayWorkbook } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';

const SPEEDUP = 3;
const BUDGET = 64 * MIB;
const FORMATS = { o_totalprice: '#,##0.00', o_orderdate: 'dd.mm.yyyy' };
const ENGINES = ['ExcelJS', 'Spillway'] as const;
/** Each process goes on until it has worked this long, and its last run is the warm one. */
const WARM_UP_MS = 500;

async function inFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The first orders as objects, which is all that ExcelJS takes, and their digest. */
async function firstOrders(scale: number, count: number): Promise<{ rows: Answer; digest: Answer }> {
  const { orders } = await tpchTables(['orders'], { scale });
  const { connection, close } = await openDuckDB();
  const read = async (sql: string): Promise<Answer> => (await connection.runAndReadAll(sql)).getRowObjectsJS();
  try {
    await connection.run(`CREATE TABLE chosen AS
      SELECT * REPLACE (o_orderkey::INTEGER AS o_orderkey, o_custkey::INTEGER AS o_custkey, o_totalprice::DOUBLE AS o_totalprice)
      FROM read_parquet(${sqlText(orders)}) LIMIT ${count}`);
    const digest = await read(
      'SELECT count(*) AS orders, sum(o_totalprice) AS total, max(o_comment) AS comment FROM chosen',
    );
    return { rows: await read('FROM chosen'), digest };
  } finally {
    close();
  }
}

/** The times of a job's first run in a fresh process, and of a later one. */
async function firstAndWarm(job: Job<void>): Promise<{ first: number; warm: number; peakRss: number }> {
  const child = await JobProcess.start(job);
  try {
    const { milliseconds: first, peakRss } = await child.run();
    let [worked, warm] = [first, 0];
    do {
      warm = (await child.run()).milliseconds;
      worked += warm;
    } while (worked < WARM_UP_MS);
    return { first, warm, peakRss };
  } finally {
    await child.stop();
  }
}

function againstExcelJs(size: string, count: number): Case {
  return {
    name: `${size}, ${count.toLocaleString('en')} orders from objects`,
    measure: ({ scale, threads, runs }) =>
      inFolder(async (folder) => {
        const { rows, digest } = await firstOrders(scale, count);
        const pathOf = (engine: string): string => join(folder, `${engine}.xlsx`);
        const input = (engine: string) => ({ rows, formats: FORMATS, target: pathOf(engine), threads });
        const jobs = {
          ExcelJS: exceljs('writeRows', input('ExcelJS')),
          Spillway: spillwayWorkbook('writeRows', input('Spillway')),
        };
        const samples: ({ engine: string } & Awaited<ReturnType<typeof firstAndWarm>>)[] = [];
        for (let round = 0; round < runs; round++) {
          for (const engine of ENGINES) samples.push({ engine, ...(await firstAndWarm(jobs[engine])) });
        }
        const typical = (engine: string, figure: 'first' | 'warm' | 'peakRss'): number =>
          median(samples.filter((sample) => sample.engine === engine).map((sample) => sample[figure]));
        const describe = async (engine: string) => {
          checkAnswer(engine, (await runCold(spillwayWorkbook('digest', { path: pathOf(engine) }))).result, digest);
          return {
            engine,
            'first run': milliseconds(typical(engine, 'first')),
            warm: milliseconds(typical(engine, 'warm')),
            'peak RSS': mebibytes(typical(engine, 'peakRss')),
            size: mebibytes((await stat(pathOf(engine))).size),
          };
        };
        const speedup = (figure: 'first' | 'warm'): Target => ({
          name: `time of ExcelJS / Spillway, ${figure} run`,
          value: typical('ExcelJS', figure) / typical('Spillway', figure),
          bound: 'at least',
          limit: SPEEDUP,
          unit: times,
        });
        return { table: await Promise.all(ENGINES.map(describe)), targets: [speedup('first'), speedup('warm')] };
      }),
  };
}

const flatMemory: Case = {
  name: `memory at ten times the rows, from Parquet under ${BUDGET / MIB} MiB`,
  measure: ({ scale, threads }) =>
    inFolder(async (folder) => {
      async function watch(factor: number) {
        // Rounding keeps a float's stray digits out of the data's folder name.
        const { lineitem: source } = await tpchTables(['lineitem'], {
          scale: Number((scale * factor).toPrecision(12)),
        });
        const options = { formats: { l_discount: '0%' }, memory: BUDGET, threads };
        const outcome = await runCold(
          spillwayWorkbook('convert', { source, target: join(folder, 'lines.xlsx'), ...options }),
        );
        return { ...outcome, ...outcome.result };
      }
      const [small, large] = [await watch(0.1), await watch(1)];
      return {
        table: [small, large].map((run) => ({
          rows: run.rows.toLocaleString('en'),
          'cold time': milliseconds(run.milliseconds),
          peakMemory: mebibytes(run.peakMemory),
          'peak RSS': mebibytes(run.peakRss),
        })),
        targets: [
          atMost('peakMemory', Math.max(small.peakMemory, large.peakMemory), BUDGET, mebibytes),
          atMost('peak RSS at ten times the rows', large.peakRss / small.peakRss, 1.1, times),
        ],
      };
    }),
};

/** Writing a workbook with number formats. */
export const workbook: readonly Case[] = [againstExcelJs('small', 2000), againstExcelJs('large', 100_000), flatMemory];
