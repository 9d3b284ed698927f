import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import type { LogicalStep } from '../../plan/logical/plan.js';
import { checkCount, checkNames, checkOptions, wrongArgument } from '../arguments.js';
import { resolveDefinitions, resolveExpression, resolveSortKeys } from '../expression/resolve.js';

// Each function turns a step's arguments into plain data, and checks all that can be checked without a schema.

/** The step for `filter`. */
export function filter(condition: unknown): LogicalStep {
  return { op: 'filter', condition: resolveExpression('filter', condition) };
}

/** The step for `select`, of either names or definitions. */
export function select(args: readonly unknown[]): LogicalStep {
  const [first] = args;
  const columns =
    args.length === 1 && typeof first !== 'string' && !Array.isArray(first)
      ? resolveDefinitions('select', first)
      : checkNames('select', args).map((name) => ({ name, expression: { op: 'column', name } as const }));
  if (columns.length === 0) throw invalidPlan('select() needs at least one column.');
  return { op: 'select', columns };
}

/** The step for `derive`. */
export function derive(definitions: unknown): LogicalStep {
  return { op: 'derive', columns: resolveDefinitions('derive', definitions) };
}

/** The step for `drop`. */
export function drop(names: readonly unknown[]): LogicalStep {
  return { op: 'drop', names: checkNames('drop', names) };
}

/** The step for `rename`. */
export function rename(renames: unknown): LogicalStep {
  if (!isPlainObject(renames)) throw wrongArgument('rename', "an object such as { old: 'new' }", renames);
  const newNames = checkNames('rename', Object.values(renames));
  return { op: 'rename', renames: Object.keys(renames).map((name, index) => [name, newNames[index]!]) };
}

/** The step for `limit`. */
export function limit(count: unknown, options: unknown): LogicalStep {
  const { offset = 0 } = checkOptions('limit', options, ['offset']);
  return {
    op: 'limit',
    count: checkCount('limit', 'a count', count),
    offset: checkCount('limit', 'an offset', offset),
  };
}

/** The step for `sort`. */
export function sort(args: readonly unknown[]): LogicalStep {
  const keys = args.flatMap((argument) => resolveSortKeys('sort', argument));
  if (keys.length === 0) throw invalidPlan('sort() needs at least one key.');
  return { op: 'sort', keys };
}

/** The step for `distinct`. */
export function distinct(names: readonly unknown[]): LogicalStep {
  return { op: 'distinct', keys: checkNames('distinct', names) };
}

/** The keys for `groupBy`. */
export function groupKeys(names: readonly unknown[]): string[] {
  if (names.length === 0) throw invalidPlan('groupBy() needs at least one column. To aggregate all rows, use agg().');
  return checkNames('groupBy', names);
}

/** The step for `agg`, with or without keys. */
export function aggregate(keys: readonly string[], definitions: unknown): LogicalStep {
  const columns = resolveDefinitions('agg', definitions);
  if (keys.length + columns.length === 0) throw invalidPlan('agg() needs at least one aggregate.');
  return { op: 'aggregate', keys, columns };
}
