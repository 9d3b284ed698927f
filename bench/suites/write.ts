import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDuckDB } from '../duckdb.js';
import { checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import { race } from '../harness/race.js';
import { mebibytes, times } from '../harness/units.js';
import { duckdb, spillwayWrite } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';

const TIME_LIMIT = 1;
const SIZE_LIMIT = 1.15;
const SMALL_BUDGET = 'Spillway (32 MiB)';

/** Throws unless DuckDB reads from each copy the rows of the source, in their order. */
async function checkCopies(source: string, copies: Record<string, string>): Promise<void> {
  const { connection, close } = await openDuckDB();
  const digest = async (path: string) => {
    const sql = `SELECT count(*), sum(hash(rows)) FROM read_parquet(${sqlText(path)}, file_row_number = true) AS rows`;
    return (await connection.runAndReadAll(sql)).getRowObjectsJS();
  };
  try {
    const expected = await digest(source);
    for (const [engine, path] of Object.entries(copies)) checkAnswer(engine, await digest(path), expected);
  } finally {
    close();
  }
}

function copying(name: string, table: 'lineitem' | 'lineitem-doubles'): Case {
  return {
    name,
    async measure({ scale, threads, runs }) {
      const { [table]: source } = await tpchTables([table], { scale });
      const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
      const copies = {
        DuckDB: join(folder, 'duckdb.parquet'),
        Spillway: join(folder, 'spillway.parquet'),
        [SMALL_BUDGET]: join(folder, 'small-budget.parquet'),
      };
      try {
        const sql = `COPY (FROM read_parquet(${sqlText(source)})) TO ${sqlText(copies.DuckDB)} (COMPRESSION snappy)`;
        const report = await race({
          engines: {
            DuckDB: duckdb('query', { sql, threads }),
            Spillway: spillwayWrite('copy', { source, target: copies.Spillway, threads }),
            [SMALL_BUDGET]: spillwayWrite('copy', { source, target: copies[SMALL_BUDGET], threads, memory: '32MiB' }),
          },
          targets: [{ engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit: TIME_LIMIT }],
          runs,
        });
        await checkCopies(source, copies);
        const sizes: Record<string, number> = {};
        for (const [engine, path] of Object.entries(copies)) sizes[engine] = (await stat(path)).size;
        const value = sizes.Spillway! / sizes.DuckDB!;
        return {
          table: report.table.map((row) => ({ ...row, size: mebibytes(sizes[row.engine!]!) })),
          targets: [
            ...report.targets,
            { name: 'size of Spillway / DuckDB', value, bound: 'at most', limit: SIZE_LIMIT, unit: times },
          ],
        };
      } finally {
        await rm(folder, { recursive: true });
      }
    },
  };
}

/** Throws unless DuckDB reads from each folder the rows of the source, in any order. */
async function checkFolders(source: string, key: string, folders: Record<string, string>): Promise<void> {
  const { connection, close } = await openDuckDB();
  const digest = async (path: string) => {
    const rows = `SELECT ${key}, * EXCLUDE (${key}) FROM read_parquet(${sqlText(path)})`;
    return (
      await connection.runAndReadAll(`SELECT count(*), sum(hash(rows)) FROM (${rows}) AS rows`)
    ).getRowObjectsJS();
  };
  try {
    const expected = await digest(source);
    for (const [engine, path] of Object.entries(folders))
      checkAnswer(engine, await digest(join(path, '*', '*.parquet')), expected);
  } finally {
    close();
  }
}

function partitioning(name: string, key: string): Case {
  return {
    name,
    async measure({ scale, threads, runs }) {
      const { lineitem: source } = await tpchTables(['lineitem'], { scale });
      const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
      const folders = { DuckDB: join(folder, 'duckdb'), Spillway: join(folder, 'spillway') };
      try {
        const options = `FORMAT parquet, COMPRESSION snappy, PARTITION_BY ${key}, OVERWRITE`;
        const sql = `COPY (FROM read_parquet(${sqlText(source)})) TO ${sqlText(folders.DuckDB)} (${options})`;
        const report = await race({
          engines: {
            DuckDB: duckdb('query', { sql, threads }),
            Spillway: spillwayWrite('partition', { source, target: folders.Spillway, key, threads }),
          },
          targets: [{ engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit: TIME_LIMIT }],
          runs,
        });
        await checkFolders(source, key, folders);
        return report;
      } finally {
        await rm(folder, { recursive: true });
      }
    },
  };
}

/** Reading one large local file and writing it again, with Snappy. */
export const write: readonly Case[] = [
  copying('lineitem, decimals', 'lineitem'),
  copying('lineitem, doubles', 'lineitem-doubles'),
  partitioning('lineitem, a folder for each ship mode', 'l_shipmode'),
];
