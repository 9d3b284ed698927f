import { conversionAdvice } from '../../types/conversion-advice.js';
import { type DataType, INT64 } from '../../types/data-type.js';
import type { BoundExpression } from '../bound/plan.js';
import type { FunctionOptions } from '../calls/calls.js';
import { convert, isAlwaysNull, isLiteral, typed, type UntypedOperand, wrongOperand } from '../typing/operands.js';

/** A call as the user wrote it. Its method has checked the number of operands, and each option by itself. */
export interface Request {
  readonly name: string;
  readonly operands: readonly [UntypedOperand, ...UntypedOperand[]];
  readonly options: FunctionOptions;
}

/** A call whose arguments have the types that its implementation works on. */
export interface Typing {
  readonly args: readonly BoundExpression[];
  readonly type: DataType;
  /** Only those that make a difference. */
  readonly options?: FunctionOptions;
  /** Whether some rows may fail, as when a result lies outside `type` or text does not parse. */
  readonly canFail?: boolean;
  /** Whether there is a result whatever is null. Otherwise it is null wherever an argument is. */
  readonly skipsNulls?: boolean;
  /** Whether the result may be null though no argument is. */
  readonly addsNulls?: boolean;
}

/** Checks and types a call. One that has nothing to do gives the expression that it amounts to. */
export type Signature = (request: Request) => Typing | BoundExpression;

/** A count or a position, as an int64. */
export function requireWhole(name: string, what: string, operand: UntypedOperand): BoundExpression {
  const argument = typed(operand, INT64);
  const { kind } = argument.type;
  if (kind === 'int' || kind === 'integer' || isAlwaysNull(argument)) return convert(argument, INT64);
  const advice = isLiteral(operand) ? '' : conversionAdvice(['it', argument.type], INT64);
  throw wrongOperand(name, `a whole number as ${what}`, operand, advice);
}
