import { invalidPlan } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { toLiteral } from '../../plan/literals/literals.js';
import { childrenOf, type LogicalExpression, type LogicalStep } from '../../plan/logical/plan.js';
import { rewriteNodes } from '../../plan/logical/walks.js';
import { postOrder } from '../../plan/post-order.js';
import { checkNames, checkOptions, wrongArgument } from '../arguments.js';
import { resolveDefinitions, resolveExpression } from '../expression/resolve.js';

type Sets = readonly (readonly string[])[];

/** A cube of twelve keys. Each set repeats the input, and a few more keys would never finish. */
const MAX_SETS = 4096;
const PIVOT_TYPES = ['string', 'number', 'bigint', 'boolean'];

/** The sets of `rollup`: all the keys, and each shorter run of the first ones. */
export function rollupSets(names: readonly unknown[]): Sets {
  const keys = someNames('rollup', names);
  return [keys, ...keys.map((_, index) => keys.slice(0, -index - 1))];
}

/** The sets of `cube`: every choice of the keys. */
export function cubeSets(names: readonly unknown[]): Sets {
  const keys = someNames('cube', names);
  checkSetCount('cube', 2 ** keys.length);
  return keys.reduceRight<Sets>((sets, key) => sets.flatMap((set) => [[key, ...set], set]), [[]]);
}

/** The sets of `groupingSets`. */
export function listedSets(sets: readonly unknown[]): Sets {
  if (sets.length === 0) throw invalidPlan('groupingSets() needs at least one set. That of the total is [].');
  checkSetCount('groupingSets', sets.length);
  return sets.map((set) => {
    if (!Array.isArray(set)) throw wrongArgument('groupingSets', 'an array of column names for each set', set);
    return checkNames('groupingSets', set);
  });
}

/** The step for `agg` over several sets of keys. */
export function subtotals(sets: Sets, definitions: unknown): LogicalStep {
  const keys = [...new Set(sets.flat())];
  const columns = resolveDefinitions('agg', definitions);
  if (keys.length + columns.length === 0) throw invalidPlan('agg() needs at least one aggregate.');
  return { op: 'aggregate', keys, sets, columns };
}

/** The step for `pivot`: the aggregate once for each value, over the rows that have it. */
export function pivot(keys: readonly string[], name: unknown, values: unknown, aggregate: unknown): LogicalStep {
  const column: LogicalExpression = { op: 'column', name: checkName('pivot', "a column's name first", name) };
  if (!Array.isArray(values) || values.length === 0)
    throw wrongArgument('pivot', 'an array of one or more values', values);
  const cell = resolveExpression('pivot', aggregate);
  if (!postOrder([cell], childrenOf).some(({ op }) => op === 'aggregate'))
    throw invalidPlan('pivot() needs an aggregate last, such as (c) => c.price.sum().');
  const columns = values.map((value: unknown) => {
    if (value !== null && !PIVOT_TYPES.includes(typeof value))
      throw wrongArgument(
        'pivot',
        'values that can name columns: text (ISO for dates), numbers, booleans or null',
        value,
      );
    const hasValue: LogicalExpression =
      value === null
        ? { op: 'isNull', args: [column] }
        : { op: 'compare', how: 'eq', args: [column, { op: 'literal', literal: toLiteral(value) }] };
    const [expression] = rewriteNodes([cell], (node) =>
      node.op === 'aggregate'
        ? { ...node, where: node.where ? { op: 'and', args: [hasValue, node.where] } : hasValue }
        : node,
    );
    return { name: String(value), expression: expression! };
  });
  checkNames(
    'pivot',
    columns.map((made) => made.name),
  );
  return { op: 'aggregate', keys, columns };
}

/** The step for `explode`. */
export function explode(name: unknown, options: unknown): LogicalStep {
  const { outer = false, position } = checkOptions('explode', options, ['outer', 'position']);
  if (typeof outer !== 'boolean') throw wrongArgument('explode', `true or false for ${quote('outer')}`, outer);
  return {
    op: 'explode',
    name: checkName('explode', "a column's name", name),
    outer,
    ...(position !== undefined && { position: checkName('explode', 'a name for the position column', position) }),
  };
}

/** The step for `sample`. */
export function sample(fraction: unknown, options: unknown): LogicalStep {
  const { seed = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER) } = checkOptions('sample', options, ['seed']);
  if (typeof fraction !== 'number' || !(fraction >= 0 && fraction <= 1))
    throw wrongArgument('sample', 'a fraction from 0 to 1', fraction);
  if (typeof seed !== 'number' || !Number.isSafeInteger(seed))
    throw wrongArgument('sample', 'a seed that is a whole number', seed);
  return { op: 'sample', fraction, seed };
}

function checkName(caller: string, wanted: string, name: unknown): string {
  if (typeof name !== 'string') throw wrongArgument(caller, wanted, name);
  return name;
}

function someNames(caller: string, names: readonly unknown[]): string[] {
  if (names.length === 0) throw invalidPlan(`${caller}() needs at least one column. To aggregate all rows, use agg().`);
  return checkNames(caller, names);
}

function checkSetCount(caller: string, count: number): void {
  if (count > MAX_SETS)
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `${caller}() would make ${count} sets of keys; the limit is ${MAX_SETS}.`,
    );
}
