import { duckdb } from '../jobs/index.js';
import { sqlText } from '../sql.js';

/** DuckDB's side of each function in `jobs/spillway-scan.ts`, given the path of `lineitem`. */
const SQL = {
  q1: (path: string) => `
    SELECT
      l_returnflag,
      l_linestatus,
      sum(l_quantity) AS sum_qty,
      sum(l_extendedprice) AS sum_base_price,
      sum(l_extendedprice * (1 - l_discount)) AS sum_disc_price,
      sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge,
      avg(l_quantity) AS avg_qty,
      avg(l_extendedprice) AS avg_price,
      avg(l_discount) AS avg_disc,
      count(*) AS count_order
    FROM read_parquet(${sqlText(path)})
    WHERE l_shipdate <= DATE '1998-09-02'
    GROUP BY l_returnflag, l_linestatus
    ORDER BY l_returnflag, l_linestatus`,

  q6: (path: string) => `
    SELECT sum(l_extendedprice * l_discount) AS revenue
    FROM read_parquet(${sqlText(path)})
    WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
      AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24`,

  // Without groups, DuckDB reads maxima from the footer. Every page mixes all line numbers, so statistics cannot help.
  summarize: (path: string, options = '') => `
    SELECT
      l_linenumber,
      sum(COLUMNS('key|quantity|price|discount|tax')),
      max(COLUMNS('flag|status|date|instruct|mode|comment'))
    FROM read_parquet(${sqlText(path)}${options})
    GROUP BY l_linenumber
    ORDER BY l_linenumber`,

  deliver: (path: string) => `SELECT * FROM read_parquet(${sqlText(path)})`,
};

export type LineitemWork = keyof typeof SQL;

/** The job in which DuckDB aggregates every column of a file that is encrypted with one key. */
export function duckdbOnEncrypted(path: string, key: string, threads: number) {
  const sql = SQL.summarize(path, ", encryption_config = { footer_key: 'key' }");
  return duckdb('query', { sql, threads, setup: `PRAGMA add_parquet_key('key', ${sqlText(key)})` });
}

/** The job in which DuckDB does the work. */
export function duckdbOnLineitem(work: LineitemWork, path: string, threads: number) {
  return duckdb(work === 'deliver' ? 'deliver' : 'query', { sql: SQL[work](path), threads });
}
