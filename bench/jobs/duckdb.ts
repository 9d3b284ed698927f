import {
  type DuckDBConnection,
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBTimestampValue,
  DuckDBTypeId,
  type DuckDBValue,
} from '@duckdb/node-api';
import { type DuckDB, openDuckDB } from '../duckdb.js';
import type { Answer } from '../harness/answer.js';
import { sqlText } from '../sql.js';
import { registerJsWords } from './duckdb-functions.js';
import { COLUMNS, Digest } from './row-digest.js';

interface Query {
  readonly sql: string;
  readonly threads: number;
  /** SQL to run before the first of some runs that share it. */
  readonly setup?: string;
  /** More of DuckDB's settings, such as `memory_limit`. */
  readonly settings?: Record<string, string>;
}

const MILLISECONDS_PER_DAY = 86_400_000;

let database: DuckDB | undefined;
let lastSetup: string | undefined;

/** A process repeats one job, so the warm-up opens the database and the timed runs find it open. */
async function connect({ threads, settings, setup }: Query) {
  if (!database) {
    database = await openDuckDB({ threads: String(threads), ...settings });
    registerJsWords(database.connection);
  }
  if (setup && setup !== lastSetup) await database.connection.run(setup);
  lastSetup = setup;
  return database.connection;
}

/** A query's rows. */
export async function query(input: Query): Promise<Answer> {
  return answerOf(await connect(input), input.sql);
}

export async function answerOf(connection: DuckDBConnection, sql: string): Promise<Answer> {
  const result = await connection.runAndReadAll(sql);
  const names = result.columnNames();
  const toEntry = (value: DuckDBValue, column: number) => [names[column], toPlain(value, result.columnTypeId(column))];
  return result.getRows().map((row) => Object.fromEntries(row.map(toEntry)));
}

/** Whether a query finishes within its `memory_limit`. */
export async function fits(input: Query): Promise<boolean> {
  try {
    await query(input);
    return true;
  } catch (error) {
    if (/out of memory/i.test(String(error))) return false;
    throw error;
  }
}

/** Brings every chunk of a result to JavaScript and counts what came, converting no value. */
export async function deliver(input: Query): Promise<Answer> {
  const result = await (await connect(input)).stream(input.sql);
  let rows = 0;
  let values = 0;
  for (let chunk = await result.fetchChunk(); chunk?.rowCount; chunk = await result.fetchChunk()) {
    rows += chunk.rowCount;
    values += chunk.rowCount * chunk.columnCount;
    chunk.reset(); // Frees its buffers now. Leaving that to the garbage collector slows DuckDB down.
  }
  return [{ rows: BigInt(rows), values: BigInt(values) }];
}

/** Takes every row of a Parquet file as an object of JavaScript's own values. */
export async function rows({ path, threads }: { readonly path: string; readonly threads: number }): Promise<Answer> {
  const sql = `SELECT ${COLUMNS.join()} FROM read_parquet(${sqlText(path)})`;
  const result = await (await connect({ sql, threads })).stream(sql);
  const digest = new Digest();
  for await (const objects of result.yieldRowObjectJs()) for (const row of objects) digest.add(row);
  return digest.answer;
}

function toPlain(value: DuckDBValue, type: DuckDBTypeId): unknown {
  if (value instanceof DuckDBDecimalValue) return value.toString();
  if (value instanceof DuckDBDateValue) return new Date(value.days * MILLISECONDS_PER_DAY);
  if (value instanceof DuckDBTimestampValue) return new Date(Number(value.micros / 1000n));
  const isFloat = type === DuckDBTypeId.DOUBLE || type === DuckDBTypeId.FLOAT;
  return typeof value === 'number' && !isFloat ? BigInt(value) : value;
}
