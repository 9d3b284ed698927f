import { invalidPlan } from '../../errors/messages.js';
import { resolutionOf, TRUSTED_DIGITS } from '../../types/casts.js';
import { type DataType, isExact, rangeOf, type TypeOf, typeName } from '../../types/data-type.js';
import { ceiling, type Fraction, floor, parseNumeric } from '../../types/fractions.js';
import { parseInstant, parseTime } from '../../types/iso-text.js';
import { floatNeighbours } from './float-neighbours.js';
import { describeLiteral, floatText, type Literal, NANOSECONDS_PER_SECOND } from './literals.js';
import type { Scalar } from './scalars.js';

/** Where a literal falls among the values of a type. */
export type Placement =
  | { readonly fit: 'exact'; readonly value: Scalar }
  /** Strictly between two neighbouring values. One is missing when the literal is beyond the type's range. */
  | { readonly fit: 'between'; readonly below: string | undefined; readonly above: string | undefined }
  /** The right kind of literal, but it stands for no value. `reason` completes a sentence about it. */
  | { readonly fit: 'malformed'; readonly reason: string }
  | { readonly fit: 'mismatch' };

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const MISMATCH: Placement = { fit: 'mismatch' };

const exact = (value: Scalar): Placement => ({ fit: 'exact', value });
const malformed = (reason: string): Placement => ({ fit: 'malformed', reason });

/** Finds the literal's place in the type, without ever rounding it. */
export function place(literal: Literal, type: DataType): Placement {
  if (literal.kind === 'null') return exact(null);
  if (isExact(type)) return placeExactNumber(literal, type);
  switch (type.kind) {
    case 'null':
    case 'interval':
    case 'variant':
    case 'list':
    case 'map':
    case 'struct':
      return MISMATCH;
    case 'bool':
      return literal.kind === 'bool' ? exact(literal.value) : MISMATCH;
    case 'string':
      return literal.kind === 'text' ? exact(literal.value) : MISMATCH;
    case 'binary':
      return literal.kind === 'bytes' ? exact(literal.value) : MISMATCH;
    case 'uuid':
      if (literal.kind !== 'text') return MISMATCH;
      if (!UUID.test(literal.value)) return malformed('is not a UUID. Write 32 hex digits, grouped 8-4-4-4-12');
      return exact(literal.value.replaceAll('-', '').toLowerCase());
    case 'float':
      return placeFloat(literal, type);
    case 'time':
      return placeTime(literal, type);
    case 'date':
    case 'timestamp':
      return placeInstant(literal, type);
  }
}

/** Like `place`, but a literal that stands for no value, such as the 30th of February, is an error. */
export function placeWellFormed(literal: Literal, type: DataType): Exclude<Placement, { fit: 'malformed' }> {
  const placement = place(literal, type);
  if (placement.fit !== 'malformed') return placement;
  throw invalidPlan(`Cannot use ${describeLiteral(literal)} as ${typeName(type)}: it ${placement.reason}.`);
}

/** The exact value of a finite number, a bigint or numeric text. A number means the digits that were typed. */
export function exactValueOf(literal: Literal): Fraction | undefined {
  if (literal.kind !== 'number' && literal.kind !== 'bigint' && literal.kind !== 'text') return undefined;
  if (literal.kind === 'number' && Number.isInteger(Number(literal.value)) && isNoisy(literal.value)) {
    // 2 ** 62 prints as 4611686018427388000, which is another integer.
    return { numerator: BigInt(Number(literal.value)), denominator: 1n };
  }
  return parseNumeric(literal.value);
}

function isNoisy(numberText: string): boolean {
  return numberText.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '').length > TRUSTED_DIGITS;
}

function placeExactNumber(literal: Literal, type: DataType): Placement {
  const isDecimal = type.kind === 'decimal';
  if (literal.kind !== 'number' && literal.kind !== 'bigint' && !(literal.kind === 'text' && isDecimal))
    return MISMATCH;
  // Beside integers, a whole number is what it is in binary, as it would be in a column of floats.
  const isWhole = !isDecimal && literal.kind === 'number' && Number.isInteger(Number(literal.value));
  const value = isWhole ? { numerator: BigInt(Number(literal.value)), denominator: 1n } : exactValueOf(literal);
  if (!value) {
    if (literal.kind === 'text') return malformed('is not a number');
    // NaN sorts last, like Infinity.
    const [min, max] = rangeOf(type);
    return placeStored({ numerator: literal.value === '-Infinity' ? min - 1n : max + 1n, denominator: 1n }, type);
  }
  if (isDecimal && literal.kind === 'number' && value.denominator > 1n && isNoisy(literal.value)) {
    return malformed(
      `has over ${TRUSTED_DIGITS} significant digits, which beside a decimal is likely a rounding error of JavaScript's. ` +
        'Round it, or write the exact digits as text',
    );
  }
  return placeValue(value, type);
}

function placeFloat(literal: Literal, type: TypeOf<'float'>): Placement {
  if (literal.kind !== 'number' && literal.kind !== 'bigint') return MISMATCH;
  const value = literal.kind === 'number' ? Number(literal.value) : BigInt(literal.value);
  const [below, above] = floatNeighbours(value, type.bits);
  return below < above ? { fit: 'between', below: floatText(below), above: floatText(above) } : exact(floatText(below));
}

function placeTime(literal: Literal, type: DataType): Placement {
  if (literal.kind !== 'text') return MISMATCH;
  const seconds = parseTime(literal.value);
  return seconds ? placeValue(seconds, type) : malformed('is not a valid time. Write one such as "09:30:00"');
}

function placeInstant(literal: Literal, type: DataType): Placement {
  if (literal.kind === 'instant') {
    return placeValue({ numerator: BigInt(literal.value), denominator: NANOSECONDS_PER_SECOND }, type);
  }
  if (literal.kind !== 'text') return MISMATCH;
  const seconds = parseInstant(literal.value);
  if (seconds) return placeValue(seconds, type);
  return malformed('is not a valid date. Write one that exists, such as "2026-01-31" or "2026-01-31T09:30:00Z"');
}

function placeValue(value: Fraction, type: DataType): Placement {
  const { numerator, denominator } = resolutionOf(type);
  return placeStored({ numerator: value.numerator * numerator, denominator: value.denominator * denominator }, type);
}

function placeStored(stored: Fraction, type: DataType): Placement {
  const [min, max] = rangeOf(type);
  const [below, above] = [floor(stored), ceiling(stored)];
  if (above > max) return { fit: 'between', below: String(max), above: undefined };
  if (below < min) return { fit: 'between', below: undefined, above: String(min) };
  return below === above ? exact(String(below)) : { fit: 'between', below: String(below), above: String(above) };
}
