import type { DuckDBListValue } from '@duckdb/node-api';
import type { ErrorCode } from '../../src/index.js';
import { fromDuckDb, query } from './duckdb.js';
import type { Step } from './step.js';
import type { Failure } from './term.js';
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

/** Puts a step's result in the place of DuckDB's `input`, and returns the failures that happened. */
async function carryOut({ stages }: Step): Promise<Failure[]> {
  const all: Failure[] = [];
  for (const { sql, failures } of stages) {
    const tests = failures.map((failure) => `bool_or(${failure.sql})`);
    const [happened] = tests.length > 0 ? await query(`select ${tests} from input`) : [];
    all.push(...failures.filter((_, index) => happened![index]));
    await query(`create or replace table input as ${sql}`);
  }
  return all;
}

export async function askOracle(steps: readonly Step[]): Promise<Expectation> {
  const codes = new Set<ErrorCode>();
  const mustFail = { optimized: false, unoptimized: false };
  for (const step of steps) {
    // A join need not read one side if the other is empty.
    if (step.name === 'limit' || step.sides) mustFail.unoptimized = false;
    for (const [index, side] of step.sides?.entries() ?? []) {
      await query('create or replace table held as from input');
      for (const sideStep of side) for (const { code } of await carryOut(sideStep)) codes.add(code);
      await query(`create or replace table side${index} as from input; create or replace table input as from held`);
    }
    for (const { code, certain } of await carryOut(step)) {
      codes.add(code);
      mustFail.unoptimized ||= certain;
      // The parts of a filter may be applied in another order, and row groups skipped.
      mustFail.optimized ||= certain && step === steps.at(-1) && step.name !== 'filter';
    }
  }
  const { columns } = steps.at(-1)!;
  const rows = (await query(`select ${columns.map(({ name }) => name)} from input order by place`)).map((row) =>
    columns.map(({ type, approximate }, index) => {
      if (!approximate) return fromDuckDb(row[index]!, type);
      const [value, tolerance] = (row[index] as DuckDBListValue | null)?.items ?? [null, 0];
      return { value, tolerance } as Approximation;
    }),
  );
  return { rows, codes, mustFail };
}
