import { isInstant, isNumeric } from './casts.js';
import {
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  INTEGER,
  isNested,
  MAX_PRECISION,
  rangeOf,
  sameType,
  scaleOf,
  TICKS_PER_SECOND,
  type TimeUnit,
} from './data-type.js';
import { digitCount } from './fractions.js';
import { agreedType, meetParts, pairParts } from './nested-types.js';

export const FLOAT32: DataType = { kind: 'float', bits: 32 };
export const UINT64: DataType = { kind: 'int', bits: 64, signed: false };

/** Whether the type is int64 or uint64, whose values are bigints in rows. */
export function isBigInteger(type: DataType): boolean {
  return type.kind === 'int' && type.bits === 64;
}

/** Whether the type is one of uint8 to uint64. */
export function isUnsigned(type: DataType): boolean {
  return type.kind === 'int' && !type.signed;
}

/** Whether every stored integer of `inner` is one of `outer`. */
export function contains(outer: DataType, inner: DataType): boolean {
  const [[outerMin, outerMax], [innerMin, innerMax]] = [rangeOf(outer), rangeOf(inner)];
  return outerMin <= innerMin && innerMax <= outerMax;
}

/** How many digits the values of an exact type can have before the point. */
export function wholeDigits(type: DataType): number {
  return type.kind === 'decimal' ? type.precision - type.scale : digitCount(rangeOf(type)[1]);
}

/** A decimal with these digits before and after the point, giving up some of the former if there are too many. */
export function decimalWith(whole: number, scale: number): DataType {
  return decimal(Math.min(Math.max(whole + scale, 1), MAX_PRECISION), scale);
}

/** The type that values of this type are computed in. Nothing computes in float16. */
export function computedAs(type: DataType): DataType {
  return type.kind === 'float' && type.bits === 16 ? FLOAT32 : type;
}

/** The type that values of both types convert to when they meet, if there is one. */
export function commonType(left: DataType, right: DataType): DataType | undefined {
  if (left.kind === 'null') return right;
  if (right.kind === 'null') return left;
  if (isNested(left)) return pairParts(left, right) && meetParts(left, right, commonType);
  if (sameType(left, right)) return agreedType(left, right);
  if (isNumeric(left) && isNumeric(right)) return commonNumber(left, right);
  if (left.kind === 'time' && right.kind === 'time') return { kind: 'time', unit: finer(left.unit, right.unit) };
  if (left.kind === 'timestamp' && right.kind === 'timestamp') {
    return { kind: 'timestamp', unit: finer(left.unit, right.unit), zone: left.zone ?? right.zone };
  }
  if (isInstant(left) && isInstant(right)) return left.kind === 'timestamp' ? left : right;
  return undefined;
}

function commonNumber(left: DataType, right: DataType): DataType {
  const both = [left, right];
  if (both.some((type) => type.kind === 'float')) return both.every(fitsFloat32) ? FLOAT32 : FLOAT64;
  if (both.some((type) => type.kind === 'decimal')) {
    return decimalWith(Math.max(...both.map(wholeDigits)), Math.max(...both.map(scaleOf)));
  }
  if (contains(left, right)) return left;
  if (contains(right, left)) return right;
  // One is signed and the other is not. Numbers must stay numbers in rows, and bigints bigints.
  return both.some(isBigInteger) ? INT64 : INTEGER;
}

function fitsFloat32(type: DataType): boolean {
  return type.kind === 'float' ? type.bits <= 32 : type.kind === 'int' && type.bits <= 16;
}

/** The unit with more ticks to a second. */
export function finer(left: TimeUnit, right: TimeUnit): TimeUnit {
  return TICKS_PER_SECOND[left] >= TICKS_PER_SECOND[right] ? left : right;
}
