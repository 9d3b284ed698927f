// Logic on bound conditions, in which a row passes only where the condition is true.

import { BOOL } from '../../types/data-type.js';
import { argumentsOf, canFail, columnsOf, constant, expressionKey } from './expressions.js';
import type { BoundExpression, BoundPlan, Comparison } from './plan.js';

/** The parts of a condition that must all hold. `(a and x) or (a and y)` has the parts `a` and `x or y`. */
export function conjunctsOf(condition: BoundExpression): BoundExpression[] {
  if (condition.op === 'and') return condition.args.flatMap(conjunctsOf);
  if (condition.op === 'or') return factor(condition, condition.args.map(conjunctsOf));
  return condition.op === 'literal' && condition.value === true ? [] : [condition];
}

function factor(either: BoundExpression, branches: readonly BoundExpression[][]): BoundExpression[] {
  let common = new Map(branches[0]!.filter((part) => !canFail(part)).map((part) => [expressionKey(part), part]));
  for (const branch of branches.slice(1)) {
    if (common.size === 0) return [either];
    const keys = new Set(branch.map(expressionKey));
    common = new Map([...common].filter(([key]) => keys.has(key)));
  }
  if (common.size === 0) return [either];
  const rests = branches.map((branch) => branch.filter((part) => !common.has(expressionKey(part))));
  return [...common.values(), ...(rests.some((rest) => rest.length === 0) ? [] : [anyOf(rests)])];
}

/** The condition that holds where all of any one list do. */
export function anyOf(branches: readonly (readonly BoundExpression[])[]): BoundExpression {
  return connect(
    'or',
    branches.map((parts) => connect('and', parts)),
  );
}

/** Whether the expression reads only these columns. */
export function isWithin(expression: BoundExpression, names: { has(name: string): boolean }): boolean {
  for (const name of columnsOf(expression)) if (!names.has(name)) return false;
  return true;
}

/** What a condition implies for these columns alone, and cannot fail: `(a and x) or (b and y)` implies `a or b`. */
export function impliedOn(condition: BoundExpression, names: ReadonlySet<string>): BoundExpression[] {
  return weaken(condition, (part) => (isWithin(part, names) ? part : undefined));
}

/** What a condition implies by those of its parts that `translate` has a form for, in that form. None of it can fail. */
export function weaken(
  condition: BoundExpression,
  translate: (part: BoundExpression) => BoundExpression | undefined,
): BoundExpression[] {
  const whole = translate(condition);
  if (whole && !canFail(whole)) return [whole];
  if (condition.op === 'and') return condition.args.flatMap((part) => weaken(part, translate));
  if (condition.op !== 'or') return [];
  const branches = condition.args.map((branch) => weaken(branch, translate));
  return branches.some((parts) => parts.length === 0) ? [] : conjunctsOf(anyOf(branches));
}

/** Whether no row passes in which all these columns are null. False is only a possibility. */
export function rejectsNulls(condition: BoundExpression, names: ReadonlySet<string>): boolean {
  if (condition.op === 'and') return condition.args.some((part) => rejectsNulls(part, names));
  if (condition.op === 'or') return condition.args.every((part) => rejectsNulls(part, names));
  const negated = condition.op === 'not' ? condition.args[0] : undefined;
  return isNullWith(negated?.op === 'isNull' ? negated.args[0] : condition, names);
}

/** Operations that give null whenever an operand is null. */
const STRICT: ReadonlySet<BoundExpression['op']> = new Set([
  ...(['compare', 'arithmetic', 'neg', 'abs', 'not', 'isIn', 'cast', 'field', 'get', 'size'] as const),
  // No null key joins, so this one counts as null whatever it gives.
  'mayJoin',
]);

function isNullWith(expression: BoundExpression, names: ReadonlySet<string>): boolean {
  if (expression.op === 'column') return names.has(expression.name);
  return STRICT.has(expression.op) && argumentsOf(expression).some((argument) => isNullWith(argument, names));
}

/** The conditions without repeats, and without those among `known`. */
export function unlessKnown(
  conditions: readonly BoundExpression[],
  known: readonly BoundExpression[] = [],
): BoundExpression[] {
  if (conditions.length === 0) return [];
  const distinct = new Map(conditions.map((condition) => [expressionKey(condition), condition]));
  for (const condition of known) distinct.delete(expressionKey(condition));
  return [...distinct.values()];
}

/** The number of nodes in an expression. */
export function sizeOf(expression: BoundExpression, sizeOfColumn: (name: string) => number = () => 1): number {
  if (expression.op === 'column') return sizeOfColumn(expression.name);
  return argumentsOf(expression).reduce((size, argument) => size + sizeOf(argument, sizeOfColumn), 1);
}

/** All or any of some conditions, without nesting. Of none, `and` is true and `or` is false. */
export function connect(op: 'and' | 'or', conditions: readonly BoundExpression[]): BoundExpression {
  const args = conditions.flatMap((condition) => (condition.op === op ? condition.args : [condition]));
  if (args.length <= 1) return args[0] ?? constant(op === 'and', BOOL);
  return { op, args, type: BOOL, nullable: args.some((condition) => condition.nullable) };
}

/** A comparison of two expressions of one type. */
export function compare(how: Comparison, left: BoundExpression, right: BoundExpression): BoundExpression {
  return { op: 'compare', how, args: [left, right], type: BOOL, nullable: left.nullable || right.nullable };
}

/** It is also true of a variant that holds null. */
export function isNull(value: BoundExpression): BoundExpression {
  return { op: 'isNull', args: [value], type: BOOL, nullable: false };
}

/** The value in the rows where the condition is true, and null in the others, for which it is not computed. */
export function onlyWhere(value: BoundExpression, where: BoundExpression | undefined): BoundExpression {
  const { type } = value;
  return where ? { op: 'when', args: [where, value, constant(null, type)], type, nullable: true } : value;
}

/** The step that keeps the rows that pass a condition. */
export function filterBy(input: BoundPlan, condition: BoundExpression): BoundPlan {
  return { op: 'filter', input, schema: input.schema, condition };
}
