import type { BoundExpression, Scalar } from './bound.js';
import { castCanFail } from './casts.js';
import { powerOfTen } from './fractions.js';
import { type Field, isExact, rangeOf, scaleOf, typeName } from './types.js';

export { formatExpression } from './format-expression.js';

/** The expression that reads this column. */
export function columnReference({ name, type, nullable }: Field): BoundExpression {
  return { op: 'column', name, type, nullable };
}

/** The direct subexpressions. */
export function argumentsOf(expression: BoundExpression): readonly BoundExpression[] {
  return 'args' in expression ? expression.args : [];
}

/** The names of the columns that the expression reads. */
export function columnsOf(expression: BoundExpression): Set<string> {
  const names = new Set<string>();
  const visit = (node: BoundExpression): void => {
    if (node.op === 'column') names.add(node.name);
    argumentsOf(node).forEach(visit);
  };
  visit(expression);
  return names;
}

/** The expression with each column replaced by one of the same type. */
export function replaceColumns(
  expression: BoundExpression,
  replacement: (name: string) => BoundExpression,
): BoundExpression {
  if (expression.op === 'column') return replacement(expression.name);
  if (!('args' in expression)) return expression;
  // `map` keeps the number of arguments, which its type does not show.
  return { ...expression, args: expression.args.map((node) => replaceColumns(node, replacement)) } as BoundExpression;
}

/** Text that is the same for equal expressions, and never for different ones. */
export function expressionKey(expression: BoundExpression): string {
  const canonical = (node: BoundExpression): unknown[] => [
    node.op,
    typeName(node.type),
    detailOf(node),
    argumentsOf(node).map(canonical),
  ];
  return JSON.stringify(canonical(expression));
}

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
      return expression.values;
    case 'cast':
      return expression.lenient;
    case 'call':
      return [expression.fn, JSON.stringify(expression.options)];
    case 'fail':
      return expression.message;
    case 'mayJoin':
      return String(expression.sieve.bits);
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
export function canFail(expression: BoundExpression): boolean {
  return failsItself(expression) || argumentsOf(expression).some(canFail);
}

function failsItself(expression: BoundExpression): boolean {
  if (expression.op === 'cast') return !expression.lenient && castCanFail(expression.args[0].type, expression.type);
  if (expression.op === 'call') return expression.canOverflow;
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
