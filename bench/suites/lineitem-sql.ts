import { duckdb } from '../jobs/index.js';
import { sqlText } from '../sql.js';

/** DuckDB's side of each function in `jobs/spillway-scan.ts`, given the rows of `lineitem`. */
const SQL = {
  q1: (rows: string) => `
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
    FROM ${rows}
    WHERE l_shipdate <= DATE '1998-09-02'
    GROUP BY l_returnflag, l_linestatus
    ORDER BY l_returnflag, l_linestatus`,

  q6: (rows: string) => `
    SELECT sum(l_extendedprice * l_discount) AS revenue
    FROM ${rows}
    WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
      AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24`,

  // Without groups, DuckDB reads maxima from the footer. Every page mixes all line numbers, so statistics cannot help.
  summarize: (rows: string) => `
    SELECT
      l_linenumber,
      sum(COLUMNS('key|quantity|price|discount|tax')),
      max(COLUMNS('flag|status|date|instruct|mode|comment'))
    FROM ${rows}
    GROUP BY l_linenumber
    ORDER BY l_linenumber`,

  deliver: (rows: string) => `SELECT * FROM ${rows}`,
};

export type LineitemWork = keyof typeof SQL;

/** The job in which DuckDB aggregates every column of a file that is encrypted with one key. */
export function duckdbOnEncrypted(path: string, key: string, threads: number) {
  const sql = SQL.summarize(`read_parquet(${sqlText(path)}, encryption_config = { footer_key: 'key' })`);
  return duckdb('query', { sql, threads, setup: `PRAGMA add_parquet_key('key', ${sqlText(key)})` });
}

/** The job in which DuckDB does the work. */
export function duckdbOnLineitem(work: LineitemWork, path: string, threads: number) {
  return duckdb(work === 'deliver' ? 'deliver' : 'query', {
    sql: SQL[work](`read_parquet(${sqlText(path)})`),
    threads,
  });
}

/** The same, without the rows for which some SQL is true. */
export function duckdbOnLineitemWithout(condition: string, work: 'q6' | 'summarize', path: string, threads: number) {
  return duckdb('query', { sql: SQL[work](`(FROM read_parquet(${sqlText(path)}) WHERE NOT (${condition}))`), threads });
}
