import type { BoundExpression } from '../../plan/bound.js';
import { argumentsOf } from '../../plan/expressions.js';
import type { FunctionName } from '../../plan/functions/bind-call.js';

/** What the offset of a piece of text takes. */
const OFFSET_BYTES = 4;

/** For each function whose result can dwarf its input: about the most bytes that it makes of arguments of some sizes. */
const GROWTH: Partial<Record<FunctionName, (...sizes: number[]) => number>> = {
  concat: (...parts) => parts.reduce((sum, size) => sum + size),
  replace: (text, needle, substitute) => text * Math.max(1, substitute / Math.max(1, needle)),
  split: (text, separator) => text + (OFFSET_BYTES * text) / Math.max(1, separator),
};

/** Whether some part of an expression can be much larger than the columns that it reads. */
export function canGrow(expression: BoundExpression): boolean {
  return (expression.op === 'call' && expression.fn in GROWTH) || argumentsOf(expression).some(canGrow);
}

/** A high guess at the bytes of a row in an expression's largest part. `known` gives those of the parts that are data. */
export function rowBytes(expression: BoundExpression, known: (part: BoundExpression) => number | undefined): number {
  if (expression.op === 'literal') return Buffer.byteLength(String(expression.value));
  const size = known(expression);
  if (size !== undefined) return size;
  const sizes = argumentsOf(expression).map((argument) => rowBytes(argument, known));
  const growth = expression.op === 'call' ? GROWTH[expression.fn] : undefined;
  return growth ? growth(...sizes) : sizes.reduce((largest, other) => Math.max(largest, other), 0);
}
