import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { resolutionOf } from '../../types/casts.js';
import { type DataType, typeName } from '../../types/data-type.js';
import { formatDate, formatInstant, formatTime } from '../../types/iso-text.js';
import { describeLiteral, type Literal } from './literals.js';
import { placeWellFormed } from './placement.js';

/** A huge text would bury the plan or the message that shows it. */
const LONGEST_SHOWN = 1000;

/**
 * A literal as a scalar of the type. A value that the type cannot hold exactly is `INVALID_PLAN`.
 *
 * @example
 * toScalar(toLiteral(0.05), decimal(12, 2)); // '5'
 * toScalar(toLiteral('1970-01-03'), DATE); // '2'
 */
export function toScalar(literal: Literal, type: DataType): Scalar {
  const placement = placeWellFormed(literal, type);
  if (placement.fit === 'exact') return placement.value;
  const problem =
    placement.fit === 'between' ? 'would have to be rounded, or is out of range' : 'is another kind of value';
  throw invalidPlan(`Cannot use ${describeLiteral(literal)} as ${typeName(type)}: it ${problem}.`);
}

/**
 * The scalar in SQL-like notation, on one line, for messages and `explain`.
 *
 * @example
 * formatScalar('5', decimal(12, 2)); // 0.05
 * formatScalar('2', DATE); // DATE '1970-01-03'
 */
export function formatScalar(scalar: Scalar, type: DataType): string {
  if (typeof scalar !== 'string') return String(scalar).toUpperCase();
  if (scalar.length > LONGEST_SHOWN) return `${formatScalar(scalar.slice(0, LONGEST_SHOWN), type)}…`;
  switch (type.kind) {
    case 'decimal':
      return formatDecimal(scalar, type.scale);
    case 'string':
      return `'${quote(scalar).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "''")}'`;
    case 'binary':
      return `X'${scalar}'`;
    case 'uuid':
      return `UUID '${formatUuid(scalar)}'`;
    case 'date':
      return `DATE '${formatDate(Number(scalar))}'`;
    case 'time':
      return `TIME '${formatTime({ numerator: BigInt(scalar), denominator: resolutionOf(type).numerator })}'`;
    case 'timestamp': {
      const text = formatInstant({ numerator: BigInt(scalar), denominator: resolutionOf(type).numerator });
      return `TIMESTAMP '${text}${type.zone === null ? '' : 'Z'}'`;
    }
    default:
      return scalar;
  }
}

export function formatUuid(hex: string): string {
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export function formatDecimal(unscaled: string, scale: number): string {
  if (scale === 0) return unscaled;
  const sign = unscaled.startsWith('-') ? '-' : '';
  const digits = unscaled.slice(sign.length).padStart(scale + 1, '0');
  return `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/**
 * One value of a known type, in a form that survives JSON:
 *
 * | Type | Value |
 * | --- | --- |
 * | bool | `true` or `false` |
 * | int, integer, decimal, date, time, timestamp | the digits of the stored integer: unscaled, days, or ticks |
 * | float | text that `Number` reads back exactly, `'NaN'` and `'-0'` included |
 * | string | itself |
 * | binary, uuid | its bytes in lower-case hex |
 */
export type Scalar = string | boolean | null;
