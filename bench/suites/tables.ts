import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Answer, checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import type { Job, Outcome } from '../harness/job.js';
import { runCold } from '../harness/job-process.js';
import { race } from '../harness/race.js';
import { atMost, type Report } from '../harness/report.js';
import { MIB, mebibytes, milliseconds } from '../harness/units.js';
import { duckdb, icebird, pythonTables, spillwayScan, spillwayTables, spillwayWrite } from '../jobs/index.js';
import type { PythonCall } from '../jobs/python-tables.js';
import { sqlText } from '../sql.js';
import { IS_DELETED, lineitemTables } from '../tables/lineitem-tables.js';
import { MANY, manyDeltaFiles, manyIcebergFiles } from '../tables/many-files.js';
import { tpchTables } from '../tpch/generate.js';
import { duckdbOnLineitem, duckdbOnLineitemWithout } from './lineitem-sql.js';

const BUDGET = 64 * MIB;
const PLAIN = 'Spillway, plain files';
const WORKS = { q6: 'Q6', summarize: 'all 16 columns aggregated' } as const;

/** A Python library as an engine, if `.ci/run` has installed it. conda-forge's deltalake 1.5 is built without optimisation. */
function inPython(library: 'deltalake' | 'pyiceberg', request: PythonCall['request']): Record<string, Job<Answer>> {
  const [python, script] = [`../../.cache/${library}/bin/python`, '../jobs/python-tables.py'].map((path) =>
    fileURLToPath(new URL(path, import.meta.url)),
  );
  if (existsSync(python!))
    return { [library]: pythonTables('call', { command: [python!, script!, library], request }) };
  console.log(`  ${library} is left out, since ${python} does not exist.`);
  return {};
}

async function inTemporaryFolder(work: (folder: string) => Promise<Report>): Promise<Report> {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
  return work(folder).finally(() => rm(folder, { recursive: true }));
}

/** DuckDB reads the plain files, since it would have to download its extensions for tables. */
function scan(work: keyof typeof WORKS, hasDeletes: boolean, isSmall = false): Case {
  return {
    name: `${WORKS[work]}${hasDeletes ? ', with a tenth of the rows deleted' : ''}${isSmall ? ', at a hundredth of the scale' : ''}`,
    async measure({ scale, threads, runs }) {
      const tables = await lineitemTables(isSmall ? scale / 100 : scale);
      const ours = (location: string, format?: 'delta' | 'iceberg') =>
        spillwayScan(work, { location, format, money: 'float64', threads });
      const [delta, iceberg] = hasDeletes
        ? [tables.deltaVectors, tables.icebergPositions]
        : [tables.delta, tables.iceberg];
      const asTables = {
        'Spillway, Delta': ours(delta, 'delta'),
        'Spillway, Iceberg': ours(iceberg, 'iceberg'),
        ...(hasDeletes && { 'Spillway, Iceberg vectors': ours(tables.icebergVectors, 'iceberg') }),
      };
      const whole = duckdbOnLineitem(work, tables.plain, threads);
      return race<string>({
        engines: {
          DuckDB: hasDeletes ? duckdbOnLineitemWithout(IS_DELETED, work, tables.plain, threads) : whole,
          [PLAIN]: ours(tables.plain),
          ...asTables,
          // deltalake 1.5 leaves out the wrong rows of these files, so it is not timed with deletes.
          ...(work === 'q6' && !hasDeletes && inPython('deltalake', { work, location: delta })),
          ...(work === 'q6' && inPython('pyiceberg', { work, location: iceberg })),
          ...(isSmall && { icebird: icebird('q6', { location: iceberg }) }),
        },
        otherAnswers: { [PLAIN]: (await runCold(whole)).result },
        targets: Object.keys(isSmall ? {} : asTables).map((engine) => ({
          engine,
          against: PLAIN,
          bound: 'at most',
          limit: hasDeletes ? 1.3 : 1.1,
        })),
        runs,
      });
    },
  };
}

function onePartition(name: string, format: 'delta' | 'iceberg', make: (folder: string) => Promise<string>): Case {
  return {
    name: `one partition of ${MANY.files.toLocaleString('en')} files, ${name}, under ${BUDGET / MIB} MiB`,
    measure: ({ threads }) =>
      inTemporaryFolder(async (folder) => {
        const query = { location: await make(folder), day: MANY.day };
        const { result: expected } = await runCold(
          duckdb('query', { sql: `SELECT sum(a) AS total FROM ${sqlText(join(folder, '*/part-*.parquet'))}`, threads }),
        );
        const ours = await runCold(spillwayTables('oneDay', { ...query, format, threads, memory: BUDGET }));
        const outcomes: Record<string, Outcome<Answer>> = { Spillway: { ...ours, result: ours.result.answer } };
        for (const [engine, job] of Object.entries(
          inPython(format === 'delta' ? 'deltalake' : 'pyiceberg', { ...query, work: 'one_day' }),
        ))
          outcomes[engine] = await runCold(job);
        for (const [engine, { result }] of Object.entries(outcomes)) checkAnswer(engine, result, expected);
        return {
          table: Object.entries(outcomes).map(([engine, outcome]) => ({
            engine,
            'cold time': milliseconds(outcome.milliseconds),
            'peak RSS': mebibytes(outcome.peakRss),
          })),
          targets: [
            atMost('peakMemory', ours.result.peakMemory, BUDGET, mebibytes),
            atMost('files read', ours.result.filesRead, MANY.perDay, String),
          ],
        };
      }),
  };
}

const write: Case = {
  name: 'lineitem written as a Delta table of 7 partitions',
  measure: ({ scale, threads, runs }) =>
    inTemporaryFolder(async (folder) => {
      const { lineitem: source } = await tpchTables(['lineitem'], { scale });
      const key = 'l_shipmode';
      const sql = `COPY (FROM ${sqlText(source)}) TO ${sqlText(join(folder, 'duckdb'))} (FORMAT parquet, PARTITION_BY ${key}, OVERWRITE)`;
      return race<string>({
        engines: {
          DuckDB: duckdb('query', { sql, threads }),
          [PLAIN]: spillwayWrite('partition', { source, key, threads, target: join(folder, 'plain') }),
          'Spillway, Delta': spillwayTables('copy', { source, key, threads, location: join(folder, 'ours') }),
        },
        targets: [{ engine: 'Spillway, Delta', against: PLAIN, bound: 'at most', limit: 1.1 }],
        runs,
      });
    }),
};

/** Delta Lake and Iceberg tables, against the same files as plain Parquet and against those formats' own libraries. */
export const tables: readonly Case[] = [
  ...[false, true].flatMap((hasDeletes) => [
    scan('q6', hasDeletes),
    scan('summarize', hasDeletes),
    scan('q6', hasDeletes, true),
  ]),
  onePartition('in a Delta checkpoint', 'delta', (folder) => manyDeltaFiles(folder, true)),
  onePartition('in 100 Delta commits', 'delta', (folder) => manyDeltaFiles(folder, false)),
  onePartition('in 100 Iceberg manifests', 'iceberg', manyIcebergFiles),
  write,
];
