import { argumentsOf, remembered } from '../../plan/bound/expressions.js';
import type { BoundCall, BoundExpression } from '../../plan/bound/plan.js';
import type { FunctionName } from '../../plan/calls.js';

/** What the offset of a piece of text takes. */
const OFFSET_BYTES = 4;

type Growth = (sizes: readonly number[]) => number;

/** For each function whose result can dwarf its input: a rough bound on its bytes, from its arguments' sizes. */
const GROWTH: Partial<Record<FunctionName, Growth>> = {
  concat: (parts) => parts.reduce((sum, size) => sum + size),
  replace: ([text = 0, needle = 0, substitute = 0]) => text * Math.max(1, substitute / Math.max(1, needle)),
  split: ([text = 0, separator = 0]) => text + (OFFSET_BYTES * text) / Math.max(1, separator),
};

/** How the size of a result follows from those of the arguments, if it can dwarf them. */
export function growthOf(expression: BoundExpression): Growth | undefined {
  return expression.op === 'call' ? GROWTH[expression.fn] : undefined;
}

/** The `split` of which an expression gets one piece, if it does. That list is never made. */
export function splitOf(expression: BoundExpression): BoundCall | undefined {
  const list = expression.op === 'get' ? expression.args[0] : undefined;
  return list?.op === 'call' && list.fn === 'split' ? list : undefined;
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
  return growthOf(expression)?.(sizes) ?? sizes.reduce((largest, other) => Math.max(largest, other), 0);
}
