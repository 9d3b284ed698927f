import { openDuckDB } from '../../bench/duckdb.js';
import { buildParquet, int32s, leaf, TYPE } from './parquet-builder.js';

export const NUMBERED = { id: 'int32', half: 'float64', twice: 'float64' } as const;

interface Shape {
  readonly first?: number;
  readonly groups: number;
  readonly groupRows: number;
  readonly pageRows?: number;
}

export const sequence = (length: number, first = 0): number[] => Array.from({ length }, (_, index) => first + index);

/** An uncompressed file, of 20 bytes a row, whose `id` counts up and has statistics. */
export function numberedFile({ first = 0, groups, groupRows, pageRows = groupRows }: Shape): Buffer {
  const rowGroups = sequence(groups).map((group) => {
    const start = first + group * groupRows;
    const ids = new Int32Array(groupRows).map((_, row) => start + row);
    const chunk = (values: Int32Array | Float64Array) => ({
      pages: sequence(Math.ceil(groupRows / pageRows)).map((page) => {
        const part = values.slice(page * pageRows, (page + 1) * pageRows);
        return { count: part.length, body: Buffer.from(part.buffer) };
      }),
    });
    const statistics = { 3: 0n, 5: int32s(start + groupRows - 1), 6: int32s(start) };
    const scaled = (factor: number) => chunk(new Float64Array(ids).map((id) => id * factor));
    return { rows: groupRows, chunks: [{ ...chunk(ids), statistics }, scaled(0.5), scaled(2)] };
  });
  const schema = [leaf('id', TYPE.INT32), leaf('half', TYPE.DOUBLE), leaf('twice', TYPE.DOUBLE)];
  return buildParquet({ schema, rowGroups });
}

/** Has DuckDB write sales, with nulls, text and decimals in several row groups, and answer `query` over the table. */
export async function writeSales(path: string, codec: string, query: string): Promise<Record<string, unknown>[]> {
  const { connection, close } = await openDuckDB({ threads: '1' });
  try {
    await connection.run(`
      CREATE TABLE sales AS SELECT
        i::INTEGER AS id, 'region ' || i % 7 AS region, CASE WHEN i % 5 > 0 THEN md5(i::VARCHAR) END AS note,
        (i % 1000 / 4)::DECIMAL(12, 2) AS price, CASE WHEN i % 11 > 0 THEN (i % 13)::INTEGER END AS qty
      FROM range(20000) AS numbers(i);
      COPY sales TO '${path}' (FORMAT parquet, COMPRESSION ${codec}, ROW_GROUP_SIZE 4096)`);
    return (await connection.runAndReadAll(query)).getRowObjectsJS();
  } finally {
    close();
  }
}
