import { invalidPlan } from '../../errors/messages.js';
import { castAdvice } from '../../types/cast-advice.js';
import { isInstant, isNumeric } from '../../types/casts.js';
import {
  computedAs,
  decimalWith,
  FLOAT32,
  isBigInteger,
  isUnsigned,
  UINT64,
  wholeDigits,
} from '../../types/common-type.js';
import {
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  INTEGER,
  isExact,
  MAX_PRECISION,
  sameType,
  scaleOf,
} from '../../types/data-type.js';
import type { Arithmetic, BoundExpression } from '../bound/plan.js';
import {
  convert,
  describeOperand,
  isLiteral,
  typed,
  typedPair,
  type UntypedOperand,
  wrongOperand,
} from './operands.js';

type Pair = readonly [BoundExpression, BoundExpression];

/** Binds `add`, `sub`, `mul` or `mod`. */
export function bindArithmetic(
  how: Exclude<Arithmetic, 'div'>,
  left: UntypedOperand,
  right: UntypedOperand,
): BoundExpression {
  const operands = numbers(how, typedPair(left, right));
  const types = operands.map((operand) => operand.type);
  if (types.some((type) => type.kind === 'float')) {
    const type = types.some((one) => sameType(one, FLOAT64)) ? FLOAT64 : FLOAT32;
    return arithmetic(how, [convert(operands[0], type), convert(operands[1], type)], type);
  }
  if (types.some((type) => type.kind === 'decimal')) {
    return how === 'mul' ? multiplyDecimals(operands) : alignDecimals(how, operands);
  }
  if (!types.some(isBigInteger)) return arithmetic(how, operands, INTEGER);
  return arithmetic(how, operands, types.every(isUnsigned) ? UINT64 : INT64);
}

/** Binds a division in float64. */
export function bindDivision(left: UntypedOperand, right: UntypedOperand): BoundExpression {
  const [dividend, divisor] = numbers('div', [besideDecimalOnly(left, right), besideDecimalOnly(right, left)]);
  return arithmetic('div', [convert(dividend, FLOAT64), convert(divisor, FLOAT64)], FLOAT64);
}

/** Binds a division whose result is a decimal with `scale` digits after the point. */
export function bindExactDivision(left: UntypedOperand, right: UntypedOperand, scale: number): BoundExpression {
  const anyDecimal = decimal(MAX_PRECISION, scale);
  const operands = numbers('div', [typed(left, anyDecimal), typed(right, anyDecimal)]);
  const inexact = operands.find((operand) => !isExact(operand.type));
  if (inexact) {
    throw invalidPlan(
      `div() with a scale is exact, but ${describeOperand(inexact)} is not. Cast it to a decimal, or leave the scale out.`,
    );
  }
  // Dividing by 0.01 adds two digits, and rounding 9.99 up adds one.
  const [dividend, divisor] = operands;
  const carry = scaleOf(dividend.type) > scale ? 1 : 0;
  return arithmetic('div', operands, decimalWith(wholeDigits(dividend.type) + scaleOf(divisor.type) + carry, scale));
}

/** Binds `neg` or `abs`. Any operand but a uint64 is converted to the result's type. */
export function bindSign(op: 'neg' | 'abs', operand: UntypedOperand): BoundExpression {
  const input = requireNumber(op, typed(operand));
  let type = computedAs(input.type);
  if (type.kind === 'int') type = isBigInteger(type) ? INT64 : INTEGER;
  if (op === 'abs' && isUnsigned(input.type)) return isBigInteger(input.type) ? input : convert(input, type);
  // 2^63 is no int64, but its negation is.
  return { op, args: [isBigInteger(input.type) ? input : convert(input, type)], type, nullable: input.nullable };
}

/** The argument of a numeric function. One that is always null counts as an integer. */
export function requireNumber(caller: string, argument: BoundExpression): BoundExpression {
  if (argument.type.kind === 'null') return convert(argument, INTEGER);
  if (isNumeric(argument.type)) return argument;
  throw wrongOperand(caller, 'a number', argument, adviceFor(argument));
}

function numbers(how: Arithmetic, [left, right]: Pair): Pair {
  const wrong = [left, right].find(({ type }) => type.kind !== 'null' && !isNumeric(type));
  if (wrong) {
    const got = `${describeOperand(left)} and ${describeOperand(right)}`;
    throw invalidPlan(`${how}() needs two numbers, but got ${got}. ${adviceFor(wrong)}`);
  }
  return [requireNumber(how, left), requireNumber(how, right)];
}

function adviceFor({ op, type }: BoundExpression): string {
  if (op === 'literal') return "A plain value is a literal: write a number, or col('name') for a column.";
  if (type.kind === 'string') return "Convert the text with .cast('float64') or another number type.";
  if (type.kind === 'bool') return "Convert the boolean to 0 or 1 with .cast('int32').";
  if (type.kind === 'variant') return "Give the variant a number type, as with .cast('float64').";
  if (isInstant(type)) {
    return "To move it, use .plus({ days: 1 }). For the time between two, use .diff(other, 'day'), and for a number, .epoch('s').";
  }
  return castAdvice(type, FLOAT64) || 'Use a column of integers, decimals or floats.';
}

/** Decimals have their own rules for literals. Other types need none on the way to float64. */
function besideDecimalOnly(operand: UntypedOperand, other: UntypedOperand): BoundExpression {
  return typed(operand, !isLiteral(other) && other.type.kind === 'decimal' ? other.type : FLOAT64);
}

function multiplyDecimals(operands: Pair): BoundExpression {
  const [left, right] = operands;
  const scale = scaleOf(left.type) + scaleOf(right.type);
  if (scale > MAX_PRECISION) {
    throw invalidPlan(
      `The product of ${describeOperand(left)} and ${describeOperand(right)} would have ${scale} digits after the ` +
        `point, and a decimal holds ${MAX_PRECISION}. Cast one to a smaller scale, or to float64.`,
    );
  }
  return arithmetic('mul', operands, decimalWith(wholeDigits(left.type) + wholeDigits(right.type), scale));
}

function alignDecimals(how: Arithmetic, [left, right]: Pair): BoundExpression {
  const scale = Math.max(scaleOf(left.type), scaleOf(right.type));
  const aligned = (operand: BoundExpression) =>
    scaleOf(operand.type) === scale ? operand : convert(operand, decimalWith(wholeDigits(operand.type), scale));
  const whole = Math.max(wholeDigits(left.type), wholeDigits(right.type)) + (how === 'mod' ? 0 : 1);
  return arithmetic(how, [aligned(left), aligned(right)], decimalWith(whole, scale));
}

function arithmetic(how: Arithmetic, args: Pair, type: DataType): BoundExpression {
  const [left, right] = args;
  const mayDivideByZero = (how === 'div' || how === 'mod') && !(right.op === 'literal' && Number(right.value) !== 0);
  return { op: 'arithmetic', how, args, type, nullable: left.nullable || right.nullable || mayDivideByZero };
}
