import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { openDuckDB } from '../../../bench/duckdb.js';
import { type Expression, type Pipeline, scanParquet } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';

/** Expressions, by the SQL that means the same. */
export type Cases = Record<string, Expression<unknown>>;

const folder = await mkdtemp(join(tmpdir(), 'spillway-functions-'));
export const duckdb = await openDuckDB({ threads: '1' });
afterAll(async () => {
  duckdb.close();
  await rm(folder, { recursive: true });
});

export const quoted = (text: string | null): string => (text === null ? 'null' : `'${text.replaceAll("'", "''")}'`);

/** Makes a DuckDB table of a query's rows, and scans the same rows from a file. */
export async function tableOf(name: string, query: string, options = 'row_group_size 2048'): Promise<Pipeline> {
  const path = join(folder, `${name}.parquet`);
  await duckdb.connection.run(`create table ${name} as ${query}; copy ${name} to '${path}' (${options})`);
  return scanParquet(path);
}

function show(value: unknown): string {
  if (value instanceof Date) return String(value.getTime());
  if (Object.is(value, -0)) return '-0';
  return Array.isArray(value) || value === 'null' ? JSON.stringify(value) : String(value);
}

/** Expects each expression to give DuckDB's values for the table, under each of the settings and also for no rows. */
export async function expectAgreement(name: string, source: Pipeline, cases: Cases, settings = SETTINGS as object) {
  const sql = Object.keys(cases);
  const rows = (await duckdb.connection.runAndReadAll(`select ${sql} from ${name}`)).getRowsJS();
  const expected = rows.map((row) => row.map(show));
  for (const [label, options] of Object.entries(settings)) {
    const actual = await source.select(cases).toArray(options);
    expect(actual.length).toBe(expected.length);
    const differences = sql.flatMap((text, column) => {
      const row = actual.findIndex((values, at) => show(values[text]) !== expected[at]![column]);
      return row < 0
        ? []
        : `${text}, ${label}: row ${row} is ${show(actual[row]![text])}, not ${expected[row]![column]}`;
    });
    if (differences.length > 0) expect.fail(differences.join('\n'));
  }
  expect(await source.limit(0).select(cases).toArray()).toEqual([]);
}
