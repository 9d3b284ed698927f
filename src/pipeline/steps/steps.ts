import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import type { LogicalStep, NamedExpression } from '../../plan/logical/plan.js';
import { checkCount, checkFraction, checkNames, checkOptions, checkText, wrongArgument } from '../arguments.js';
import { resolveDefinitions, resolveExpression, resolveSortKeys } from '../expression/resolve.js';
import type { Sets } from './group-keys.js';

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

/** The step for `explode`. */
export function explode(name: unknown, options: unknown): LogicalStep {
  const { outer = false, position } = checkOptions('explode', options, ['outer', 'position']);
  if (typeof outer !== 'boolean') throw wrongArgument('explode', `true or false for ${quote('outer')}`, outer);
  return {
    op: 'explode',
    name: checkText('explode', "a column's name", name),
    outer,
    ...(position !== undefined && { position: checkText('explode', 'a name for the position column', position) }),
  };
}

/** The step for `unpivot`. */
export function unpivot(names: unknown, options: unknown): LogicalStep {
  if (!Array.isArray(names) || names.length === 0)
    throw wrongArgument('unpivot', 'an array of one or more column names', names);
  const { name = 'name', value = 'value' } = checkOptions('unpivot', options, ['name', 'value']);
  const added = [name, value].map((one) => checkText('unpivot', 'text as the name of a new column', one));
  checkNames('unpivot', added);
  return { op: 'unpivot', columns: checkNames('unpivot', names), name: added[0]!, value: added[1]! };
}

/** The step for `sample`. */
export function sample(fraction: unknown, options: unknown): LogicalStep {
  const { seed = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER) } = checkOptions('sample', options, ['seed']);
  const share = checkFraction('sample', fraction);
  if (typeof seed !== 'number' || !Number.isSafeInteger(seed))
    throw wrongArgument('sample', 'a seed that is a whole number', seed);
  return { op: 'sample', fraction: share, seed };
}

/** The step for `agg`, with or without keys. For subtotals, `sets` has the keys of each grouping. */
export function aggregate(
  keys: readonly string[],
  definitions: unknown,
  sets?: Sets,
  computed: readonly NamedExpression[] = [],
): LogicalStep {
  const columns = resolveDefinitions('agg', definitions);
  if (keys.length + columns.length === 0) throw invalidPlan('agg() needs at least one aggregate.');
  return { op: 'aggregate', keys, computed, columns, ...(sets && { sets }) };
}
