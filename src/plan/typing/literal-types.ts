import { invalidPlan } from '../../errors/messages.js';
import { isBigInteger, UINT64 } from '../../types/common-type.js';
import {
  BINARY,
  BOOL,
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  INTEGER,
  MAX_PRECISION,
  NULL,
  STRING,
  TIMESTAMP,
  typeName,
} from '../../types/data-type.js';
import { digitCount } from '../../types/fractions.js';
import { constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import { describeLiteral, floatText, type Literal } from '../literals/literals.js';
import { exactValueOf, place, placeWellFormed } from '../literals/placement.js';

/** Tried in this order for a date or time that the type beside it cannot hold. */
const UNITS = ['us', 'ns', 'ms'] as const;

/**
 * Gives a literal a type that holds it exactly, and is as near as can be to that of the operand beside it.
 * If the two are unrelated, the literal gets the type that it would have alone, and the caller reports the mismatch.
 */
export function typeLiteral(literal: Literal, beside: DataType = NULL): BoundExpression {
  const related = placeWellFormed(literal, beside).fit !== 'mismatch';
  if (related && beside.kind === 'float' && literal.kind === 'bigint' && place(literal, FLOAT64).fit !== 'exact') {
    // Like any integer that meets a float, it is rounded.
    return constant(floatText(Number(literal.value)), FLOAT64);
  }
  for (const type of related ? typesBeside(literal, beside) : typesAlone(literal)) {
    const placement = place(literal, type);
    if (placement.fit === 'exact') return constant(placement.value, type);
  }
  const where = related ? ` beside ${typeName(beside)}` : '';
  throw invalidPlan(`No type can hold ${describeLiteral(literal)}${where} exactly. Round it, or cast to another type.`);
}

function typesAlone(literal: Literal): readonly DataType[] {
  switch (literal.kind) {
    case 'null':
      return [NULL];
    case 'bool':
      return [BOOL];
    case 'number':
      return literal.value === '-0' ? [FLOAT64] : [INTEGER, FLOAT64];
    case 'bigint':
      return [INT64, UINT64];
    case 'text':
      return [STRING];
    case 'instant':
      return [TIMESTAMP, { kind: 'timestamp', unit: 'ns', zone: 'UTC' }];
    case 'bytes':
      return [BINARY];
  }
}

function typesBeside(literal: Literal, beside: DataType): readonly DataType[] {
  if (literal.kind === 'null') return [beside];
  switch (beside.kind) {
    case 'int':
    case 'integer':
      if (isBigInteger(beside) && exactValueOf(literal)?.denominator === 1n) return [beside, INT64, UINT64];
      return literal.kind === 'bigint' ? typesAlone(literal) : [beside, INTEGER, FLOAT64];
    case 'decimal':
      return smallestDecimal(literal);
    case 'float':
      return [beside, FLOAT64];
    case 'date':
      return [beside, ...UNITS.map((unit) => ({ kind: 'timestamp', unit, zone: 'UTC' }) as const)];
    case 'time':
    case 'timestamp':
      return [beside, ...UNITS.map((unit) => ({ ...beside, unit }))];
    case 'string':
    case 'binary':
      // Text beside JSON need not be JSON.
      return typesAlone(literal);
    default:
      return [beside];
  }
}

/** A literal claims only the digits it has, so that `price * 2` is not as wide as `price * price`. */
function smallestDecimal(literal: Literal): readonly DataType[] {
  const value = exactValueOf(literal);
  if (!value) return [];
  const scale = digitCount(value.denominator) - 1;
  const precision = Math.max(digitCount(value.numerator), scale);
  return precision <= MAX_PRECISION ? [decimal(precision, scale)] : [];
}
