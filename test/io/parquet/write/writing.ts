import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as arrow from 'apache-arrow';
import { afterAll } from 'vitest';
import { openDuckDB } from '../../../../bench/duckdb.js';
import { from, scanParquet } from '../../../../src/index.js';
import { ThriftReader } from '../../../../src/io/parquet/metadata/thrift.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';

const folder = temporaryFolder();
const duck = await openDuckDB({ threads: '1' });
let files = 0;
afterAll(() => duck.close());

export const newPath = (): string => join(folder, `${files++}.parquet`);

export async function sql(query: string) {
  return (await duck.connection.runAndReadAll(query)).getRowObjectsJS();
}

/** A file that DuckDB writes from a query. */
export async function duckFile(query: string, options = ''): Promise<string> {
  const path = newPath();
  await sql(`COPY (${query}) TO '${path}' (FORMAT parquet ${options})`);
  return path;
}

/** A scan of a query's rows, in which `i` counts up to `rows`. */
export async function generated(columns: string, rows: number, options = '') {
  return scanParquet(await duckFile(`SELECT ${columns} FROM range(${rows}) AS numbers(i)`, options));
}

export async function written(pipeline, options = {}): Promise<string> {
  const path = newPath();
  await pipeline.writeParquet(path, options);
  return path;
}

/** A table with one column, `x`. */
export function column(values, type) {
  return from(new arrow.Table({ x: arrow.vectorFromArray(values, type) }));
}

/** How many rows DuckDB finds that only one of two files has at their place. */
export async function differences(left: string, right: string): Promise<number> {
  const [first, second] = [left, right].map((path) => `(FROM read_parquet('${path}', file_row_number = true))`);
  const [{ count }] = await sql(
    `SELECT count(*)::INT AS count FROM ((${first} EXCEPT ALL ${second}) UNION ALL (${second} EXCEPT ALL ${first}))`,
  );
  return count;
}

export const chunksOf = (path: string) => sql(`FROM parquet_metadata('${path}') ORDER BY row_group_id, column_id`);

export async function rowGroupsOf(path: string): Promise<number[]> {
  return (await chunksOf(path))
    .filter(({ column_id }) => column_id === 0n)
    .map((chunk) => Number(chunk.row_group_num_rows));
}

/** A file's Thrift structs, by the field ids of the format. */
export function dissect(path: string) {
  const bytes = readFileSync(path);
  const footer = new ThriftReader(bytes, bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8)).struct();
  const structAt = (offset, length) => offset && new ThriftReader(bytes.subarray(offset, offset + length)).struct();
  const chunks = footer.structs(4).map((group) =>
    group.structs(1).map((chunk) => {
      const details = chunk.struct(3);
      const start = details.int(11) ?? details.int(9);
      const pages = [];
      for (let at = start; at < start + details.int(7); at = pages.at(-1).end) {
        const reader = new ThriftReader(bytes, at);
        const header = reader.struct();
        const end = reader.position + header.int(3);
        pages.push({ start: at, end, header, body: bytes.subarray(reader.position, end) });
      }
      return {
        chunk,
        details,
        statistics: details.struct(12),
        pages,
        dataPages: pages.filter(({ header }) => header.struct(5)),
        offsetIndex: structAt(chunk.int(4), chunk.int(5)),
        columnIndex: structAt(chunk.int(6), chunk.int(7)),
      };
    }),
  );
  return { footer, chunks };
}

/** Columns of every type that DuckDB writes, as functions of `i`. */
export const EVERY_TYPE = Object.entries({
  flag: 'i % 3 = 0',
  tiny: '(i % 256 - 128)::TINYINT',
  small: '(i % 60000)::USMALLINT',
  wide: '(4294967295 - i)::UINTEGER',
  huge: '(18446744073709551615 - i)::UBIGINT',
  big: '(i - 1500) * 1000000007',
  single: '(i % 1000 / 4)::FLOAT',
  double: 'i / 7',
  cents: '((i - 500) * 0.01)::DECIMAL(9,2)',
  money: '((500 - i % 900) * 0.0001)::DECIMAL(18,4)',
  vast: '((i - 500)::HUGEINT * 10000000000000000000000001 * 0.001)::DECIMAL(38,3)',
  label: "'é' || (i % 300)",
  text: "repeat('ab', i % 40) || i",
  bytes: 'encode(i::VARCHAR)',
  json: `('{"a":' || i || '}')::JSON`,
  id: 'md5((i % 50)::VARCHAR)::UUID',
  day: "DATE '1970-01-01' + (i - 900)::INT",
  clock: "TIME '00:00:01' + to_microseconds(i * 1001)",
  local: 'make_timestamp((i - 900) * 1000001)',
  nanos: 'make_timestamp_ns(i * 1000000001)',
  instant: 'to_timestamp(i)',
  span: 'to_months((i % 5)::INT) + to_days(i::INT) + to_milliseconds(i)',
  tags: 'range(i % 4)::INT[]',
  grid: '[range(i % 3), NULL, []]',
  pair: '{ a: i::INT, b: [{ c: i::VARCHAR }, NULL] }',
  lookup: "MAP { 'k' || i % 3: [i, NULL], 'z': NULL }",
})
  .map(([name, value]) => `CASE WHEN i % 7 <> 3 THEN ${value} END AS "${name}"`)
  .join();
