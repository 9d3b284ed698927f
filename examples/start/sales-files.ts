import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

export const ROWS_PER_FILE = 500_000;

/** A file holds one quarter. The report skips those of 2025 by their statistics. */
const QUARTERS = ['2025-07', '2025-10', '2026-01', '2026-04', '2026-07', '2026-10'];

const DAYS_PER_QUARTER = 90;

/** Hashes stand in for random numbers, so that the report is the same every time. */
const SALES = `
  SELECT
    id AS order_id,
    $first_day::DATE + ((id - $first_id) * ${DAYS_PER_QUARTER} // ${ROWS_PER_FILE})::INTEGER AS day,
    ['Europe', 'North America', 'Asia', 'South America', 'Africa', 'Oceania']
      [1 + floor(6 * pow(hash(id) % 1000 / 1000, 2))::INTEGER] AS region,
    'SKU-' || hash(id) // 1000 % 500 AS product,
    ((199 + hash(product) % 20000) / 100)::DECIMAL(12, 2) AS price,
    (1 + hash(id) // 1000000 % 9)::INTEGER AS qty
  FROM range($first_id, $first_id + ${ROWS_PER_FILE}) AS sales(id)`;

/** Writes made-up sales as Parquet files, and gives their paths by the keys that they should have in a bucket. */
export async function writeSalesFiles(directory: string): Promise<Map<string, string>> {
  const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
  const database = await DuckDBInstance.create(':memory:', settings);
  const connection = await database.connect();
  try {
    const files = new Map<string, string>();
    for (const [index, month] of QUARTERS.entries()) {
      const path = join(directory, `${month}.parquet`);
      const parameters = { path, first_day: `${month}-01`, first_id: index * ROWS_PER_FILE };
      await connection.run(`COPY (${SALES}) TO $path (FORMAT parquet)`, parameters);
      files.set(`sales/${month.replace('-', '/')}.parquet`, path);
    }
    return files;
  } finally {
    connection.closeSync();
    database.closeSync();
  }
}
