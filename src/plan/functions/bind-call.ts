import { constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import type { FunctionName, FunctionOptions } from '../calls/calls.js';
import { NUMBER_FUNCTIONS } from './numbers.js';
import { SCALAR_FUNCTIONS } from './scalar.js';
import type { Request, Signature } from './signature.js';
import { TEXT_FUNCTIONS, TEXT_TESTS } from './text.js';
import { TIME_FUNCTIONS } from './time.js';

const SIGNATURES: Readonly<Record<FunctionName, Signature>> = {
  ...SCALAR_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...TEXT_TESTS,
  ...TEXT_FUNCTIONS,
  ...TIME_FUNCTIONS,
};

/** Binds a call by its function's signature. */
export function bindCall(fn: FunctionName, operands: Request['operands'], given: FunctionOptions): BoundExpression {
  const typing = SIGNATURES[fn]({ name: fn, operands, options: given });
  if ('op' in typing) return typing;
  const {
    args,
    type,
    options = {},
    canOverflow = false,
    canFail = false,
    skipsNulls = false,
    addsNulls = false,
  } = typing;
  if (!skipsNulls && args.some((argument) => argument.op === 'literal' && argument.value === null))
    return constant(null, type);
  const nullable = addsNulls || (!skipsNulls && args.some((argument) => argument.nullable));
  return { op: 'call', fn, args, options, canOverflow: canOverflow || canFail, type, nullable };
}
