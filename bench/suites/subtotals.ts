import type { Case } from '../harness/case.js';
import { race } from '../harness/race.js';
import { duckdb, spillwaySubtotals } from '../jobs/index.js';
import { sqlText } from '../sql.js';
import { tpchTables } from '../tpch/generate.js';

const KEYS = 'l_returnflag, l_linestatus, l_shipmode';

const rollup: Case = {
  name: 'a rollup of three keys',
  async measure({ scale, threads, runs }) {
    const { lineitem: location } = await tpchTables(['lineitem'], { scale });
    const sql = `
      SELECT ${KEYS}, count(*) AS lines, sum(l_quantity) AS quantity, avg(l_extendedprice) AS price
      FROM read_parquet(${sqlText(location)}) GROUP BY ROLLUP (${KEYS}) ORDER BY ${KEYS}`;
    return race({
      engines: {
        DuckDB: duckdb('query', { sql, threads }),
        Spillway: spillwaySubtotals('rollup', { location, money: 'decimal(15,2)', threads }),
      },
      targets: [{ engine: 'Spillway', against: 'DuckDB', bound: 'at most', limit: 2 }],
      runs,
    });
  },
};

/** Subtotals of `lineitem`. */
export const subtotals: readonly Case[] = [rollup];
