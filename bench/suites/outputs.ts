import { mkdtemp, rm } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDuckDB } from '../duckdb.js';
import type { Case } from '../harness/case.js';
import { type QueryJobs, raceQueries } from '../harness/race-queries.js';
import { duckdb, spillwayOutputs } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';

const KEYS = ['l_shipmode', 'l_shipdate', 'l_suppkey', 'l_returnflag'];

/** DuckDB has no statement with several outputs. It reads Parquet again for each, and puts text in a table first. */
function threeOutputs(name: string, path: string, folder: string, threads: number): QueryJobs {
  const file = (base: string): string => sqlText(join(folder, `duckdb-${base}`));
  const sql = `
    CREATE OR REPLACE TEMP ${path.endsWith('.csv') ? 'TABLE' : 'VIEW'} rows AS FROM ${sqlText(path)};
    COPY (SELECT l_shipmode, count(*) AS n, sum(l_quantity) AS quantity FROM rows GROUP BY ALL) TO ${file('totals.csv')};
    COPY (FROM rows WHERE l_quantity >= 49) TO ${file('large.csv')};
    COPY rows TO ${file('all.parquet')} (COMPRESSION snappy)`;
  return {
    name,
    engines: {
      DuckDB: duckdb('query', { sql, threads }),
      Spillway: spillwayOutputs('threeOutputs', { path, folder, threads }),
    },
  };
}

function cached(path: string, threads: number): QueryJobs {
  const counts = KEYS.map(
    (key) => `(SELECT count(*) FROM (SELECT sum(l_extendedprice) AS total FROM kept GROUP BY ${key}) WHERE total > 0)`,
  );
  const sql = `
    CREATE OR REPLACE TEMP TABLE kept AS SELECT ${KEYS.join()}, l_extendedprice FROM ${sqlText(path)} WHERE l_quantity >= 25;
    SELECT ${counts.join(' + ')} AS groups`;
  return {
    name: 'cache, and four groupings of it',
    engines: {
      DuckDB: duckdb('query', { sql, threads }),
      Spillway: spillwayOutputs('cached', { path, keys: KEYS, threads }),
    },
  };
}

function caseOf(name: string, factor: number): Case {
  return {
    name,
    async measure(settings) {
      const { threads } = settings;
      const { 'lineitem-doubles': path } = await tpchTables(['lineitem-doubles'], { scale: factor * settings.scale });
      const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
      const copyTo = (target: string): string =>
        `COPY (FROM ${sqlText(path)}) TO ${sqlText(target)} (FORMAT csv, USE_TMP_FILE false)`;
      try {
        const text = join(folder, 'lineitem.csv');
        const { connection, close } = await openDuckDB();
        await connection.run(copyTo(text)).finally(close);
        const queries: QueryJobs[] = [
          threeOutputs('writeAll of three outputs, from Parquet', path, folder, threads),
          threeOutputs('writeAll of three outputs, from CSV', text, folder, threads),
          cached(path, threads),
          {
            name: 'chunks',
            engines: {
              DuckDB: duckdb('rows', { path, threads }),
              Spillway: spillwayOutputs('chunks', { path, threads }),
            },
          },
          {
            name: 'toResponse of CSV',
            engines: {
              DuckDB: duckdb('query', { sql: copyTo(devNull), threads }),
              Spillway: spillwayOutputs('response', { path, threads }),
            },
          },
        ];
        return await raceQueries(queries, settings, factor === LARGE ? { each: 1.5 } : undefined);
      } finally {
        await rm(folder, { recursive: true });
      }
    },
  };
}

/** The parts of the scale that the two inputs have. */
const LARGE = 0.25;
const SMALL = 0.0025;

/** Several results from one read, and the results that a web server uses. */
export const outputs: readonly Case[] = [caseOf('large', LARGE), caseOf('small', SMALL)];
