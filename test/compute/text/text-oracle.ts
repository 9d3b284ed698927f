import { DuckDBInstance, LIST, listValue, VARCHAR } from '@duckdb/node-api';

const instance = await DuckDBInstance.create(':memory:', {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  threads: '1',
});
const connection = await instance.connect();

/** What DuckDB makes of an expression of `x` for each text, as text. */
export async function askDuckDb(expression: string, texts: readonly (string | null)[]): Promise<(string | null)[]> {
  const sql = `select (${expression})::varchar from (select unnest($1) as x)`;
  const result = await connection.runAndReadAll(sql, [listValue([...texts])], [LIST(VARCHAR)]);
  return result.getRows().map(([value]) => value as string | null);
}
