import { createHash } from 'node:crypto';
import { castCanFail, isNumeric } from '../../types/casts.js';
import { type DataType, type Field, isExact, rangeOf, scaleOf, typeName } from '../../types/data-type.js';
import { powerOfTen } from '../../types/fractions.js';
import { isLong } from '../literals/long-list.js';
import type { Scalar } from '../literals/scalars.js';
import type { Mapper } from '../mapping.js';
import type { BoundExpression } from './plan.js';

export { formatExpression } from './format-expression.js';

/** The expression that stands for each of some columns. */
export type ColumnsByName = ReadonlyMap<string, BoundExpression>;

/** The comparison that means the same with its operands swapped. */
export const MIRRORED = { eq: 'eq', neq: 'neq', lt: 'gt', lte: 'gte', gt: 'lt', gte: 'lte' } as const;

/** The expression that reads this column. */
export function columnReference({ name, type, nullable }: Field): BoundExpression {
  return { op: 'column', name, type, nullable };
}

/** The direct subexpressions. */
export function argumentsOf(expression: BoundExpression): readonly BoundExpression[] {
  return 'args' in expression ? expression.args : [];
}

/** The expression over rewritten arguments. It is the same object if none of them changes. */
export function mapArguments(expression: BoundExpression, map: Mapper<BoundExpression>): BoundExpression {
  const original = argumentsOf(expression);
  const args = original.map(map);
  if (args.every((argument, position) => argument === original[position])) return expression;
  // `map` keeps the number of arguments, which its type does not show.
  return { ...expression, args } as BoundExpression;
}

/** The names of the columns that an expression reads, or that any of several do. */
export function columnsOf(expressions: BoundExpression | readonly BoundExpression[]): Set<string> {
  const names = new Set<string>();
  const visit = (node: BoundExpression): void => {
    if (node.op === 'column') names.add(node.name);
    argumentsOf(node).forEach(visit);
  };
  if ('op' in expressions) visit(expressions);
  else expressions.forEach(visit);
  return names;
}

/** The expression with each column replaced by one of the same type. A part with several uses stays one object. */
export function replaceColumns(expression: BoundExpression, columns: ColumnsByName): BoundExpression {
  const replaced = new Map<BoundExpression, BoundExpression>();
  const visit = (node: BoundExpression): BoundExpression => {
    if (node.op === 'column') return columns.get(node.name)!;
    if (!replaced.has(node)) replaced.set(node, mapArguments(node, visit));
    return replaced.get(node)!;
  };
  return visit(expression);
}

/** A recursive function of an expression that computes its result once for each part, however many uses that has. */
export function remembered<Result>(compute: (node: BoundExpression) => Result): (node: BoundExpression) => Result {
  const results = new WeakMap<BoundExpression, Result>();
  return (node) => {
    if (node.op === 'column') return compute(node);
    if (!results.has(node)) results.set(node, compute(node));
    return results.get(node)!;
  };
}

/** A longer key is replaced by its digest, so that the keys of all parts of an expression take no more than it does. */
const LONGEST_KEY = 256;

/** Text that is the same for equal expressions, and never for different ones. */
export const expressionKey: (expression: BoundExpression) => string = remembered((node) => {
  const own = JSON.stringify([node.op, typeName(node.type), detailOf(node)]);
  const key = `${own}(${argumentsOf(node).map(expressionKey).join()})`;
  return key.length > LONGEST_KEY ? createHash('sha256').update(key).digest('base64') : key;
});

function detailOf(expression: BoundExpression): Scalar | readonly Scalar[] {
  // No default: a new operation must say what tells two of its kind apart.
  switch (expression.op) {
    case 'column':
    case 'field':
      return expression.name;
    case 'literal':
      return expression.value;
    case 'compare':
    case 'arithmetic':
      return expression.how;
    case 'isIn':
      return isLong(expression.values) ? expression.values.id : expression.values;
    case 'cast':
      return [expression.lenient, expression.exact === true];
    case 'call':
      return [expression.fn, JSON.stringify(expression.options)];
    case 'fail':
      return expression.message;
    case 'mayJoin':
      return String(expression.slot);
    case 'ordinal':
    case 'hash':
    case 'neg':
    case 'abs':
    case 'not':
    case 'isNull':
    case 'and':
    case 'or':
    case 'coalesce':
    case 'when':
    case 'get':
    case 'size':
      return null;
  }
}

/** Whether evaluating the expression may throw for some row. False is a promise; true is only a possibility. */
export const canFail: (expression: BoundExpression) => boolean = remembered(
  (node) => failsItself(node) || argumentsOf(node).some(canFail),
);

function failsItself(expression: BoundExpression): boolean {
  if (expression.op === 'cast')
    return expression.exact === true || (!expression.lenient && castCanFail(expression.args[0].type, expression.type));
  if (expression.op === 'call') return expression.canFail;
  if (expression.op === 'fail') return true;
  const extremes = isExact(expression.type) ? extremesOf(expression) : [];
  if (extremes.length === 0) return false;
  const [min, max] = rangeOf(expression.type);
  return extremes.some((value) => value < min || value > max);
}

/** Stored integers that bound an exact computation's results, whatever its operands hold. */
function extremesOf(expression: BoundExpression): readonly bigint[] {
  if (expression.op === 'neg') return boundsOf(expression.args[0]).map((value) => -value);
  if (expression.op === 'abs') return boundsOf(expression.args[0]).map((value) => (value < 0n ? -value : value));
  if (expression.op !== 'arithmetic') return [];

  const [left, right] = expression.args;
  const corners = (combine: (left: bigint, right: bigint) => bigint) =>
    boundsOf(left).flatMap((first) => boundsOf(right).map((second) => combine(first, second)));
  switch (expression.how) {
    case 'add':
      return corners((first, second) => first + second);
    case 'sub':
      return corners((first, second) => first - second);
    case 'mul':
      return corners((first, second) => first * second);
    case 'mod':
      return boundsOf(left);
    case 'div': {
      // The largest quotient comes from a divisor of one stored unit, of either sign.
      const shift = Math.max(scaleOf(expression.type) + scaleOf(right.type) - scaleOf(left.type), 0);
      return boundsOf(left).flatMap((value) => [value * powerOfTen(shift), -value * powerOfTen(shift)]);
    }
  }
}

function boundsOf(expression: BoundExpression): readonly bigint[] {
  if (expression.op !== 'literal') return rangeOf(expression.type);
  return expression.value === null ? [] : [BigInt(expression.value)];
}

/** Whether the expression is a number as a `NUMBER_KEY`. */
export function isNumberKey(expression: BoundExpression): boolean {
  return expression.op === 'cast' && expression.type.kind === 'binary' && isNumeric(expression.args[0].type);
}

/** The expression that is always this value. */
export function constant(value: Scalar, type: DataType): BoundExpression {
  return { op: 'literal', value, type, nullable: value === null };
}
