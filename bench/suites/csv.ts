import { join } from 'node:path';
import { queryAll } from '../duckdb.js';
import { checkAnswer } from '../harness/answer.js';
import type { Case } from '../harness/case.js';
import { race } from '../harness/race.js';
import type { Report } from '../harness/report.js';
import { csvPackages, duckdb, spillwayCsv } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';
import { inFolder } from './text-files.js';

const SPEED_UP = 2;
/** The peers take seconds over this many. */
const ROWS_AT_SCALE_1 = 500_000;

const COLUMNS = `l_orderkey AS key, l_quantity AS quantity, l_extendedprice AS price, l_discount AS discount,
  l_shipdate AS shipped, l_shipmode AS mode, l_comment AS comment`;

/** A case over a CSV file of `lineitem`'s first rows, in a folder of its own. */
function overFile(name: string, measure: (path: string, folder: string, runs: number) => Promise<Report>): Case {
  return {
    name,
    async measure({ scale, runs }) {
      const { 'lineitem-doubles': source } = await tpchTables(['lineitem-doubles'], { scale });
      return inFolder(async (folder) => {
        const path = join(folder, 'items.csv');
        const rows = `SELECT ${COLUMNS} FROM read_parquet(${sqlText(source)}) LIMIT ${Math.ceil(scale * ROWS_AT_SCALE_1)}`;
        await queryAll([`COPY (${rows}) TO ${sqlText(path)}`]);
        return measure(path, folder, runs);
      });
    },
  };
}

/** DuckDB only gives the answer: it makes no row objects. */
const reading = overFile('read rows', (path, _, runs) => {
  const sql = `SELECT count(*) AS rows, sum(key) AS keys, sum(quantity * price * discount) AS revenue,
    sum(shipped - DATE '1970-01-01') AS days, sum(length(mode) + length(comment)) AS characters
    FROM read_csv(${sqlText(path)})`;
  return race({
    engines: {
      DuckDB: duckdb('query', { sql, threads: 1 }),
      'csv-parse': csvPackages('read', { path }),
      Spillway: spillwayCsv('read', { path }),
    },
    targets: [{ engine: 'csv-parse', against: 'Spillway', bound: 'at least', limit: SPEED_UP }],
    runs,
  });
});

/** DuckDB's time includes reading the rows. */
const writing = overFile('write rows', async (path, folder, runs) => {
  const targets = { 'csv-stringify': join(folder, 'peer.csv'), Spillway: join(folder, 'spillway.csv') };
  const sql = `COPY (FROM read_csv(${sqlText(path)})) TO ${sqlText(join(folder, 'duckdb.csv'))}`;
  const report = await race({
    engines: {
      DuckDB: duckdb('query', { sql, threads: 1 }),
      'csv-stringify': csvPackages('write', { path, target: targets['csv-stringify'] }),
      Spillway: spillwayCsv('write', { path, target: targets.Spillway }),
    },
    targets: [{ engine: 'csv-stringify', against: 'Spillway', bound: 'at least', limit: SPEED_UP }],
    runs,
  });
  const digestOf = (file: string): string =>
    `SELECT count(*), sum(hash(rows)) FROM read_csv(${sqlText(file)}, types = { quantity: 'DOUBLE' }) AS rows`;
  const [expected, ...copies] = await queryAll([path, ...Object.values(targets)].map(digestOf));
  for (const [index, engine] of Object.keys(targets).entries()) checkAnswer(engine, copies[index]!, expected!);
  return report;
});

/** CSV in and out on one thread, beside the usual packages. */
export const csv: readonly Case[] = [reading, writing];
