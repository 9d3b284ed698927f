import { contains, finer, wholeDigits } from './common-type.js';
import {
  type DataType,
  decimal,
  FLOAT64,
  INT32,
  INT64,
  isExact,
  isNested,
  MAX_PRECISION,
  NULL,
  sameType,
  scaleOf,
  typeName,
} from './data-type.js';
import { agreedType, meetParts } from './nested-types.js';

const INT16: DataType = { kind: 'int', bits: 16, signed: true };

/** The bits of whole numbers that each float holds exactly. */
const SIGNIFICANDS = { 16: 11, 32: 24, 64: 53 };

/** The narrowest type that holds every value of both without loss, if there is one. Structs get the fields of both. */
export function widen(left: DataType, right: DataType): DataType | undefined {
  if (right.kind === 'null') return left;
  if (left.kind === 'null') return right;
  if (isNested(left)) return meetParts(left, right, widen);
  if (sameType(left, right)) return agreedType(left, right);
  if (isExact(left) && isExact(right)) {
    const scale = Math.max(scaleOf(left), scaleOf(right));
    const whole = [left, right, INT16, INT32, INT64].find((type) => contains(type, left) && contains(type, right));
    if (whole && left.kind !== 'decimal' && right.kind !== 'decimal') return whole;
    const precision = Math.max(wholeDigits(left), wholeDigits(right)) + scale;
    return precision <= MAX_PRECISION ? decimal(precision, scale) : undefined;
  }
  if (left.kind === 'float' && right.kind === 'float') return left.bits > right.bits ? left : right;
  if (left.kind === 'int' && right.kind === 'float') return widen(right, left);
  if (left.kind === 'float' && right.kind === 'int') {
    const bits = ([16, 32, 64] as const).find((size) => size >= left.bits && SIGNIFICANDS[size] >= right.bits);
    return bits && { kind: 'float', bits };
  }
  if (left.kind === 'time' && right.kind === 'time') return { kind: 'time', unit: finer(left.unit, right.unit) };
  if (left.kind === 'timestamp' && right.kind === 'timestamp') {
    // An instant and a wall-clock time are different things.
    if ((left.zone === null) !== (right.zone === null)) return undefined;
    return {
      kind: 'timestamp',
      unit: finer(left.unit, right.unit),
      zone: left.zone === right.zone ? left.zone : 'UTC',
    };
  }
  return undefined;
}

const isWhole = ({ kind }: DataType): boolean => kind === 'int' || kind === 'integer';
const isFloat = ({ kind }: DataType): boolean => kind === 'float';

/**
 * The type of a column that has all these types in one file or another, whatever their order. Integers and floats meet
 * as float64, which does not hold every int64, so those are checked as they are read.
 */
export function typeForAll(types: readonly DataType[]): DataType | undefined {
  const areNumbers = types.every((type) => isWhole(type) || isFloat(type));
  if (areNumbers && types.some(isWhole) && types.some(isFloat)) return FLOAT64;
  return types
    .toSorted((left, right) => typeName(left).localeCompare(typeName(right), 'en'))
    .reduce<DataType | undefined>((all, type) => all && widen(all, type), NULL);
}

/**
 * Whether data of one type may be read as a declared type. Beyond widening, a declaration may say what files cannot:
 * that int64 values fit a number or a float64, that bytes are text, that dates are midnights, or which unit and zone
 * times have. Those are checked value by value.
 */
export function canReadAs(stored: DataType, declared: DataType): boolean {
  const wider = widen(stored, declared);
  if (wider && sameType(wider, declared)) return true;
  if (declared.kind === 'float') return declared.bits === 64 && isWhole(stored);
  if (declared.kind === 'integer') return stored.kind === 'int';
  if (stored.kind === 'date') return declared.kind === 'timestamp' && declared.zone === null;
  if (declared.kind === 'time' || declared.kind === 'timestamp') return stored.kind === declared.kind;
  if (declared.kind === 'binary') return stored.kind === 'string' || stored.kind === 'uuid';
  return (declared.kind === 'string' || declared.kind === 'uuid') && stored.kind === 'binary';
}
