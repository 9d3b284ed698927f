import { expect } from 'vitest';
import type { Pipeline, RunOptions, RunStats } from '../../src/index.js';
import { query } from '../oracle/duckdb.js';
import { SETTINGS } from '../support/settings.js';
import { firstDifference, linesOf } from './tables.js';

/** SQL for a seeded integer from 0 to `range - 1`, which is null in about one row of nine. */
export function seeded(seed: number, range: number): string {
  return `(case when hash(id, ${seed}, 0) % 9 > 0 then hash(id, ${seed}) % ${range} end)::integer`;
}

/** A pipeline's rows, and the stats of the run that gave them. */
export async function measured(pipeline: Pipeline, options: RunOptions) {
  const reports: RunStats[] = [];
  const rows = await pipeline.toArray({ ...options, onProgress: (latest) => void reports.push(latest) });
  const stats = reports.at(-1)!;
  return { rows, stats, operators: stats.operators.map(({ name }) => name) };
}

/** Checks that rows are those of a query, in any order. */
export async function expectRowsOf(sql: string, rows: readonly object[]): Promise<void> {
  expect(firstDifference(linesOf(rows).sort(), linesOf(await query(sql)).sort())).toBeUndefined();
}

/** The first case, and this setting's share of the others: all under all would take too long. */
export function casesFor<Case>(setting: string, [first, ...others]: readonly Case[]): Case[] {
  const names = Object.keys(SETTINGS);
  return [first!, ...others.filter((_, index) => names.at(-1 - (index % names.length)) === setting)];
}
