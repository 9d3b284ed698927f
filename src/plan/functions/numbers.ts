import { computedAs, decimalWith, isBigInteger, wholeDigits } from '../../types/common-type.js';
import { type DataType, FLOAT64, INTEGER, MAX_PRECISION, scaleOf } from '../../types/data-type.js';
import type { BoundExpression } from '../bound/plan.js';
import { requireNumber } from '../typing/arithmetic.js';
import { convert, typed } from '../typing/operands.js';
import type { Request, Signature, Typing } from './signature.js';

const INT8: DataType = { kind: 'int', bits: 8, signed: true };

/** Rounding keeps the kind of number. A decimal loses the digits that go, and gains one in front for a carry. */
function rounding({ name, operands, options }: Request): Typing | BoundExpression {
  const input = requireNumber(name, typed(operands[0]));
  const { digits = 0 } = options;
  if (input.type.kind === 'float') {
    const type = computedAs(input.type);
    return { args: [convert(input, type)], type, options };
  }
  if (digits >= scaleOf(input.type)) return input;
  if (input.type.kind !== 'decimal') {
    return { args: [input], type: isBigInteger(input.type) ? input.type : INTEGER, options, canFail: true };
  }
  const whole = wholeDigits(input.type) + 1;
  const type = decimalWith(whole, Math.max(digits, 0));
  return { args: [input], type, options, canFail: whole > MAX_PRECISION };
}

function ofFloats({ name, operands }: Request): Typing {
  const args = operands.map((operand) => convert(requireNumber(name, typed(operand, FLOAT64)), FLOAT64));
  return { args, type: FLOAT64 };
}

/** The sign of an exact number is exact, so that a decimal that is multiplied by it stays a decimal. */
function sign({ name, operands }: Request): Typing {
  const input = requireNumber(name, typed(operands[0]));
  return { args: [input], type: input.type.kind === 'float' ? FLOAT64 : INT8 };
}

export const NUMBER_FUNCTIONS = {
  round: rounding,
  floor: rounding,
  ceil: rounding,
  sqrt: ofFloats,
  pow: ofFloats,
  ln: ofFloats,
  log10: ofFloats,
  exp: ofFloats,
  sign,
} satisfies Record<string, Signature>;
