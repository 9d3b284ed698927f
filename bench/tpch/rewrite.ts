import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openDuckDB } from '../duckdb.js';
import { sqlText } from '../sql.js';
import { writeAtomically } from './generate.js';

/** Another form of a table. `query` reads the table as `source`, and `options` are those of DuckDB's `COPY`. */
export interface Rewrite {
  readonly name: string;
  readonly query?: string;
  readonly options: string;
}

/** The path of a file made from the one at `source` and kept beside it, made now if it is not there yet. */
export async function rewritten(source: string, { name, query = 'FROM source', options }: Rewrite): Promise<string> {
  const path = join(dirname(source), `${name}.parquet`);
  if (existsSync(path)) return path;
  const { connection, close } = await openDuckDB();
  try {
    await connection.run(`CREATE VIEW source AS FROM read_parquet(${sqlText(source)})`);
    await writeAtomically(path, (draft) =>
      connection.run(`COPY (${query}) TO ${sqlText(draft)} (FORMAT parquet, ${options})`),
    );
    return path;
  } finally {
    close();
  }
}
