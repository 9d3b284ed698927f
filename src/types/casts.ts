import {
  BINARY,
  childFields,
  type DataType,
  isExact,
  isNested,
  rangeOf,
  sameType,
  scaleOf,
  TICKS_PER_SECOND,
} from './data-type.js';
import { ceiling, type Fraction, floor, powerOfTen } from './fractions.js';
import { SECONDS_PER_DAY } from './iso-text.js';
import { pairParts } from './nested-types.js';

/**
 * Numbers that no numeric type holds all of, such as those of an int64 and a float64, are compared as byte strings that
 * sort as they do. Only the planner casts a number to this type.
 */
export const NUMBER_KEY = BINARY;

/** Whether the floats of a common type would round some number of `from`, at any depth. */
export function floatMayRound(from: DataType, to: DataType): boolean {
  if (isNested(to)) return pairParts(from, to)?.some((pair) => floatMayRound(...pair)) ?? false;
  if (to.kind !== 'float') return false;
  return from.kind === 'decimal' ? from.precision > TRUSTED_DIGITS : from.kind === 'int' && from.bits === 64;
}

/** Whether arithmetic works on the type. */
export function isNumeric(type: DataType): boolean {
  return isExact(type) || type.kind === 'float';
}

/** Whether the type's values are points on the calendar. */
export function isInstant(type: DataType): boolean {
  return type.kind === 'date' || type.kind === 'timestamp';
}

/** Whether there is a conversion between the types. It may still fail for some values. */
export function canCast(from: DataType, to: DataType): boolean {
  if (from.kind === 'null') return true;
  if (isNested(to)) return pairParts(from, to)?.every((pair) => canCast(...pair)) ?? false;
  if (from.kind === to.kind) return true;
  if (to.kind === 'null' || to.kind === 'interval' || to.kind === 'variant') return false;
  if (from.kind === 'string' || from.kind === 'variant' || to.kind === 'string') return true;
  if (from.kind === 'timestamp' && to.kind === 'time') return true;
  const both = (test: (type: DataType) => boolean) => test(from) && test(to);
  return (
    both((type) => isNumeric(type) || type.kind === 'bool') ||
    both(isInstant) ||
    both((type) => type.kind === 'uuid' || type.kind === 'binary')
  );
}

/** Whether a strict cast, which `canCast` allows, fails for some value of `from`. */
export function castCanFail(from: DataType, to: DataType): boolean {
  if (from.kind === 'null' || sameType(from, to)) return false;
  if (isNested(to)) {
    // A struct that is stored in a table may gain fields, which are null.
    const targets = new Map(childFields(to).map(({ name, type }) => [name, type]));
    return childFields(from).some(({ name, type }) => castCanFail(type, targets.get(name)!));
  }
  if (from.kind === 'variant') return true;
  if (from.kind === 'string') return to.kind !== 'binary';
  // Bytes may be neither UTF-8 nor 16 long.
  if (from.kind === 'binary') return true;
  if (to.kind === 'float') return from.kind === 'float' ? to.bits < from.bits : to.bits === 16;
  if (!isExact(to) && !isInstant(to)) return false;
  if (from.kind === 'float') return true;

  const [min, max] = from.kind === 'bool' ? [0n, 1n] : rangeOf(from);
  const [source, target] = [resolutionOf(from), resolutionOf(to)];
  const converted = (stored: bigint) => ({
    numerator: stored * source.denominator * target.numerator,
    denominator: source.numerator * target.denominator,
  });
  const [least, greatest] = rangeOf(to);
  return floor(converted(min)) < least || ceiling(converted(max)) > greatest;
}

/** Whether both types are exact, and every number of `other` is one of `type`. */
export function holdsAll(type: DataType, other: DataType): boolean {
  return isExact(type) && isExact(other) && scaleOf(type) >= scaleOf(other) && !castCanFail(other, type);
}

/** Any decimal of this many digits survives the trip through a double. A longer one is probably rounding noise. */
export const TRUSTED_DIGITS = 15;

/** How many stored units make one of the type's natural unit: a one for numbers, a second for dates and times. */
export function resolutionOf(type: DataType): Fraction {
  if (type.kind === 'date') return { numerator: 1n, denominator: SECONDS_PER_DAY };
  return {
    numerator: 'unit' in type ? BigInt(TICKS_PER_SECOND[type.unit]) : powerOfTen(scaleOf(type)),
    denominator: 1n,
  };
}
