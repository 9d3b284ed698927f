// The share of rows that pass a condition. Values are taken to be spread evenly, and columns to be independent.

import { columnsOf } from '../bound/expressions.js';
import type { BoundExpression, Comparison } from '../bound/plan.js';
import { toOrdered } from '../statistics/pruning.js';
import { magnitudeOf } from '../statistics/source-description.js';
import { type ColumnEstimate, columnOf, type Estimate, valuesOf } from './estimate.js';

/** The shares for conditions that no statistic speaks of. */
const SHARE = { isNull: 0.1, bound: 1 / 3, even: 0.5, search: 0.05, other: 0.2 };
/** A column that is compared with a value, and whose values nobody counted, is taken to have this many. */
const ASSUMED_VALUES = 100;

type Range = NonNullable<ColumnEstimate['range']>;

/** The rows that pass all the conditions. Each narrows what the next sees, so two bounds make a range. */
export function afterConditions(input: Estimate, conditions: readonly BoundExpression[]): Estimate {
  const passed = narrowBy(input, conditions);
  return { ...passed, rows: Math.max(passed.rows, 1) };
}

function narrowBy(input: Estimate, conditions: readonly BoundExpression[]): Estimate {
  if (conditions.length === 0) return input;
  const columns = new Map(input.columns);
  const narrowed = { ...input, columns };
  let { rows } = input;
  for (const condition of conditions) {
    const share = shareOf(condition, narrowed);
    rows *= share;
    const [name, ...others] = columnsOf(condition);
    const column = name !== undefined && others.length === 0 && columns.get(name);
    if (!column) continue;
    const scale = (count: number): number => Math.max(count * share, 1);
    columns.set(name, {
      ...column,
      range: rangeLeft(condition, narrowed) ?? column.range,
      most: scale(column.most),
      distinct: column.distinct && scale(column.distinct),
      groups: column.groups && scale(column.groups),
    });
  }
  return { ...narrowed, rows };
}

function shareOf(condition: BoundExpression, input: Estimate): number {
  switch (condition.op) {
    case 'literal':
      return Number(condition.value === true);
    case 'column':
      return SHARE.even;
    case 'isNull':
      return SHARE.isNull;
    case 'not':
      return 1 - shareOf(condition.args[0], input);
    case 'and':
      return narrowBy(input, condition.args).rows / input.rows;
    case 'or':
      return 1 - condition.args.reduce((missed, branch) => missed * (1 - shareOf(branch, input)), 1);
    case 'isIn':
      return Math.min(condition.values.length / countOf(condition.args[0], input), 1);
    case 'compare':
      return shareOfComparison(condition, input);
    case 'call':
      return condition.args[0]?.type.kind === 'string' ? SHARE.search : SHARE.other;
    default:
      return SHARE.other;
  }
}

function countOf(operand: BoundExpression, input: Estimate): number {
  const { distinct, most } = valuesOf(operand, input);
  return Math.max(distinct ?? Math.min(most, ASSUMED_VALUES), 1);
}

function shareOfComparison(condition: BoundExpression & { op: 'compare' }, input: Estimate): number {
  const [path, other] = condition.args;
  const ofOneValue = 1 / Math.max(countOf(path, input), countOf(other, input));
  if (condition.how === 'eq') return ofOneValue;
  if (condition.how === 'neq') return Math.max(1 - ofOneValue, SHARE.even);
  const [before, after] = [columnOf(path, input)?.range, rangeLeft(condition, input)];
  if (!before || !after) return other.op === 'literal' ? SHARE.bound : SHARE.even;
  // A bound at the very end of the range still keeps the rows that have that value.
  return before[1] > before[0] ? Math.max((after[1] - after[0]) / (before[1] - before[0]), ofOneValue) : 1;
}

const IS_UPPER_BOUND: Partial<Record<Comparison, boolean>> = { lt: true, lte: true, gt: false, gte: false };

/** What a bound leaves of its column's range. */
function rangeLeft(condition: BoundExpression, input: Estimate): Range | undefined {
  if (condition.op !== 'compare') return undefined;
  const [path, bound] = condition.args;
  const [range, isUpper] = [columnOf(path, input)?.range, IS_UPPER_BOUND[condition.how]];
  if (!range || isUpper === undefined || bound.op !== 'literal' || bound.value === null) return undefined;
  const value = magnitudeOf(toOrdered(bound.value, bound.type), bound.type);
  if (value === undefined) return undefined;
  const cut = Math.min(Math.max(value, range[0]), range[1]);
  return isUpper ? [range[0], cut] : [cut, range[1]];
}
