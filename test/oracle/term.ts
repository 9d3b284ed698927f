import { col, type ErrorCode, lit } from '../../src/index.js';
import { nodeOf } from '../../src/pipeline/expression/expression.js';
import { bindExpression } from '../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../src/plan/binder/expressions/scope.js';
import type { DataType } from '../../src/types/data-type.js';
import type { Value } from './values.js';

export type Untyped = ReturnType<typeof col>;

/** A way to fail. `sql` is true for the rows that do. It is not certain if the plan may leave the work out. */
export interface Failure {
  readonly code: ErrorCode;
  readonly sql: string;
  readonly certain: boolean;
}

/** One expression in both languages. Its SQL never raises: a row that fails is null, and `failures` tells which those are. */
export interface Term {
  readonly expression: Untyped;
  readonly sql: string;
  readonly type: DataType;
  readonly failures: readonly Failure[];
  /** A bare literal takes its type from its neighbour, so `type` is only one that holds its value. */
  readonly bare?: boolean;
  /** Values that it is likely to have, so that comparisons are sometimes equal. */
  readonly samples?: readonly Value[];
}

export const NULL_LITERAL = lit(null) as Untyped;

/** The type of an operation's result. The rules have their own tests, so here the binder is asked. */
export function resultType(operands: readonly Term[], build: (...operands: Untyped[]) => Untyped): DataType {
  const schema = operands.map(({ type }, index) => ({ name: `${index}`, type, nullable: true }));
  const standIns = operands.map(({ bare, expression }, index) => (bare ? expression : col(`${index}`)));
  return bindExpression(nodeOf(build(...standIns)), rowScope(schema)).type;
}

/** The failures of a term that is only computed for the rows where `guard` is true. */
export function guarded({ failures }: Term, guard: string): Failure[] {
  return failures.map((failure) => ({ ...failure, sql: `(${guard}) and (${failure.sql})` }));
}

export function uncertain(failures: readonly Failure[]): Failure[] {
  return failures.map((failure) => ({ ...failure, certain: false }));
}

/** The failure of SQL that gives null where it should have had a value. */
export function failsIfNull(code: ErrorCode, sql: string, ...inputs: string[]): Failure {
  return {
    code,
    sql: [`(${sql}) is null`, ...inputs.map((input) => `(${input}) is not null`)].join(' and '),
    certain: true,
  };
}
