import type { DuckDBListValue } from '@duckdb/node-api';
import type { ErrorCode } from '../../src/index.js';
import { fromDuckDb, query } from './duckdb.js';
import type { Step } from './step.js';
import type { Value } from './values.js';

export interface Approximation {
  readonly value: number | null;
  readonly tolerance: number;
}

/**
 * What a plan must do. A run may skip work that its result does not need, and the failures in it too. So `rows` is the
 * result with null for each value that failed: a run that does not fail must give exactly that.
 */
export interface Expectation {
  readonly rows: readonly (Value | Approximation)[][];
  readonly codes: ReadonlySet<ErrorCode>;
  readonly mustFail: { readonly optimized: boolean; readonly unoptimized: boolean };
}

export async function askOracle(steps: readonly Step[]): Promise<Expectation> {
  const codes = new Set<ErrorCode>();
  const mustFail = { optimized: false, unoptimized: false };
  for (const step of steps) {
    if (step.name === 'limit') mustFail.unoptimized = false;
    for (const { sql, failures } of step.stages) {
      const [happened] =
        failures.length > 0
          ? await query(`select ${failures.map((failure) => `bool_or(${failure.sql})`)} from input`)
          : [];
      for (const { code, certain } of failures.filter((_, index) => happened![index])) {
        codes.add(code);
        mustFail.unoptimized ||= certain;
        // The parts of a filter may be applied in another order, and row groups skipped.
        mustFail.optimized ||= certain && step === steps.at(-1) && step.name !== 'filter';
      }
      await query(`create or replace table input as ${sql}`);
    }
  }
  const { columns } = steps.at(-1)!;
  const rows = (await query(`select ${columns.map(({ name }) => name)} from input order by place`)).map((row) =>
    columns.map(({ type, approximate }, index) => {
      if (!approximate) return fromDuckDb(row[index]!, type);
      const [value, tolerance] = (row[index] as DuckDBListValue).items;
      return { value, tolerance } as Approximation;
    }),
  );
  return { rows, codes, mustFail };
}
