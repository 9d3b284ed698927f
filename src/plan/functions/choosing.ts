import { constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import type { ChoosingFunction } from '../calls/nested.js';
import { requireOrder } from '../typing/comparability.js';
import { bindComparison } from '../typing/comparison.js';
import { typed, unify } from '../typing/operands.js';
import type { Request, Signature, Typing } from './signature.js';

function extreme({ name, operands }: Request): Typing | BoundExpression {
  const { args: all, type } = unify(operands, `${name}()`);
  requireOrder(`${name}()`, all[0]!);
  const args = all.filter((argument) => argument.op !== 'literal' || argument.value !== null);
  if (args.length <= 1) return args[0] ?? constant(null, type);
  return { args, type, skipsNulls: true, addsNulls: args.every(({ nullable }) => nullable) };
}

/** It compares as `eq` does. If that has to convert the value, the result is chosen by `when`. */
function nullIf({ operands: [operand, other] }: Request): Typing | BoundExpression {
  const value = typed(operand);
  const { type } = value;
  const isEqual = bindComparison('eq', value, other!);
  if (isEqual.op === 'compare' && isEqual.how === 'eq' && isEqual.args[0] === value)
    return { args: isEqual.args, type, skipsNulls: true, addsNulls: true };
  return { op: 'when', args: [isEqual, constant(null, type), value], type, nullable: true };
}

export const CHOOSING_FUNCTIONS: Readonly<Record<ChoosingFunction, Signature>> = {
  greatest: extreme,
  least: extreme,
  nullIf,
};
