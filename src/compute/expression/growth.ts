import { argumentsOf, remembered } from '../../plan/bound/expressions.js';
import type { BoundCall, BoundExpression } from '../../plan/bound/plan.js';
import type { FunctionName } from '../../plan/calls/calls.js';
import type { ResultSize } from '../functions/implementation.js';
import { NESTED_GROWTH } from '../functions/nested/implementations.js';
import { SCALAR_GROWTH } from '../functions/scalar.js';
import { TEXT_GROWTH } from '../functions/text/implementations.js';
import { TIME_GROWTH } from '../functions/time/implementations.js';

const GROWTH: Partial<Record<FunctionName, ResultSize>> = {
  ...TEXT_GROWTH,
  ...TIME_GROWTH,
  ...NESTED_GROWTH,
  ...SCALAR_GROWTH,
};

/** How the size of a result follows from those of the arguments, if it can dwarf them. */
export function growthOf(expression: BoundExpression): ResultSize | undefined {
  return expression.op === 'call' ? GROWTH[expression.fn] : undefined;
}

/** The `split` of which an expression gets one piece, if it does. That list is never made. */
export function splitOf(expression: BoundExpression): BoundCall | undefined {
  const list = expression.op === 'get' ? expression.args[0] : undefined;
  return list?.op === 'call' && list.fn === 'split' && list.options.source === undefined ? list : undefined;
}

/** The arguments that are computed on the way to an expression. */
export function operandsOf(expression: BoundExpression): readonly BoundExpression[] {
  const args = argumentsOf(expression);
  const split = splitOf(expression);
  return split ? [...split.args, args[1]!] : args;
}

const literalBytes = remembered((literal) => (literal.op === 'literal' ? Buffer.byteLength(String(literal.value)) : 0));

/** A high guess at the bytes of a row of an expression that is not a column, given those of its arguments. */
export function resultBytes(expression: BoundExpression, sizes: readonly number[]): number {
  if (expression.op === 'literal') return literalBytes(expression);
  return (
    growthOf(expression)?.(sizes, expression as BoundCall) ??
    sizes.reduce((largest, other) => Math.max(largest, other), 0)
  );
}
