import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { type Pipeline, scanParquet } from '../../src/index.js';
import { query } from '../oracle/duckdb.js';

const folder = await mkdtemp(join(tmpdir(), 'spillway-ops-'));
afterAll(() => rm(folder, { recursive: true }));

/** Makes a DuckDB table of `columns` over `id` from 0 on, and scans the same rows from a file of many row groups. */
export async function generated(name: string, rows: number, columns: string): Promise<Pipeline> {
  const path = join(folder, `${name}.parquet`);
  await query(`create table ${name} as select id, ${columns} from (select range::integer as id from range(${rows}))`);
  await query(`copy ${name} to '${path}' (row_group_size 8192)`);
  return scanParquet(path);
}

/** Each row as one text, since comparing this many objects takes longer than computing them. */
export function linesOf(rows: readonly object[]): string[] {
  return rows.map((row) => JSON.stringify(Object.values(row).map((value) => value?.toString())));
}

/** The first line that differs, with its place, since a diff of all lines would bury it. */
export function firstDifference(actual: readonly string[], expected: readonly string[]): string | undefined {
  for (let index = 0; index < Math.max(actual.length, expected.length); index++) {
    if (actual[index] !== expected[index]) return `row ${index} is ${actual[index]}, not ${expected[index]}`;
  }
  return undefined;
}
