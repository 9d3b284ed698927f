import { constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import type { FunctionName, FunctionOptions } from '../calls/calls.js';
import type { UntypedOperand } from '../typing/operands.js';
import { CHOOSING_FUNCTIONS } from './choosing.js';
import { LABEL_FUNCTIONS } from './label.js';
import { NESTED_FUNCTIONS, overloadOf } from './nested.js';
import { NUMBER_FUNCTIONS } from './numbers.js';
import { PARTITION_FUNCTIONS } from './partition.js';
import { SCALAR_FUNCTIONS } from './scalar.js';
import type { Request, Signature } from './signature.js';
import { TEXT_FUNCTIONS, TEXT_TESTS } from './text.js';
import { TIME_FUNCTIONS } from './time.js';

const SIGNATURES: Readonly<Record<FunctionName, Signature>> = {
  ...NUMBER_FUNCTIONS,
  ...CHOOSING_FUNCTIONS,
  ...LABEL_FUNCTIONS,
  ...NESTED_FUNCTIONS,
  ...PARTITION_FUNCTIONS,
  ...SCALAR_FUNCTIONS,
  ...TEXT_TESTS,
  ...TEXT_FUNCTIONS,
  ...TIME_FUNCTIONS,
};

/** Binds a call by its function's signature. */
export function bindCall(
  name: FunctionName,
  operands: readonly UntypedOperand[],
  given: FunctionOptions,
): BoundExpression {
  const fn = overloadOf(name, operands);
  // Only `list` may have no operands.
  const typing = SIGNATURES[fn]({ name, operands: operands as Request['operands'], options: given });
  if ('op' in typing) return typing;
  const { args, type, options = {}, canFail = false, skipsNulls = false, addsNulls = false } = typing;
  if (!skipsNulls && args.some((argument) => argument.op === 'literal' && argument.value === null))
    return constant(null, type);
  const nullable = addsNulls || (!skipsNulls && args.some((argument) => argument.nullable));
  return { op: 'call', fn, args, options, canFail, type, nullable };
}
