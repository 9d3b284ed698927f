import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openDuckDB } from '../duckdb.js';
import { RANDOM_MACROS } from '../random.js';
import { sqlText } from '../sql.js';
import { writeAtomically } from '../tpch/generate.js';
import type { Locations, QuerySet } from './query-set.js';

/** Where a set's tables are in `directory`. Those that are not there yet are made now. */
export async function makeTables(
  { macros = '', tables }: QuerySet,
  scale: number,
  directory: string,
): Promise<Locations> {
  const { connection, close } = await openDuckDB();
  try {
    await connection.run(RANDOM_MACROS + macros);
    const locations: Record<string, string> = {};
    for (const [name, { rows, options, isFolder }] of Object.entries(tables)) {
      const path = join(directory, isFolder ? name : `${name}.parquet`);
      const format = ['FORMAT parquet', 'COMPRESSION snappy', options].filter(Boolean).join(', ');
      if (!existsSync(path)) {
        await writeAtomically(path, (draft) =>
          connection.run(`COPY (${rows(scale)}) TO ${sqlText(draft)} (${format})`),
        );
      }
      locations[name] = isFolder ? join(path, '**', '*.parquet') : path;
    }
    return locations;
  } finally {
    close();
  }
}

/** SQL that gives names to the tables that a query reads. */
export function viewsFor(sql: string, locations: Locations): string {
  const words = new Set(sql.match(/\w+/g));
  return Object.entries(locations)
    .filter(([name]) => words.has(name))
    .map(([name, location]) => `CREATE OR REPLACE VIEW ${name} AS FROM read_parquet(${sqlText(location)});`)
    .join('\n');
}
