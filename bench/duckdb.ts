import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';

/** A connection to a DuckDB of its own, which closing shuts down. */
export interface DuckDB {
  readonly connection: DuckDBConnection;
  close(): void;
}

/** Opens an in-memory DuckDB that downloads nothing and, like Spillway, keeps no file's bytes between queries. */
export async function openDuckDB(settings: Record<string, string> = {}): Promise<DuckDB> {
  const instance = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    enable_external_file_cache: 'false',
    ...settings,
  });
  const connection = await instance.connect();
  return {
    connection,
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

/** The rows of each statement, in a DuckDB of their own. */
export async function queryAll(statements: readonly string[]) {
  const { connection, close } = await openDuckDB();
  try {
    const answers = [];
    for (const sql of statements) answers.push((await connection.runAndReadAll(sql)).getRowObjectsJS());
    return answers;
  } finally {
    close();
  }
}
