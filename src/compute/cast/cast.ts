import { isUtf8 } from 'node:buffer';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { floatMayRound } from '../../types/casts.js';
import {
  type DataType,
  isExact,
  isNested,
  isTemporal,
  sameType,
  scaleOf,
  TICKS_PER_SECOND,
  type TypeOf,
} from '../../types/data-type.js';
import { SECONDS_PER_DAY } from '../../types/iso-text.js';
import { except, filledBits } from '../column/bitmap.js';
import { type Column, int32Column, makeColumn, UUID_BYTES } from '../column/column.js';
import { type Checked, floatConstant, integerConstant, nullColumn, nullWhereFailed } from '../column/operand.js';
import { failStrings } from '../column/scalars.js';
import { codesOf, flatten, shifted, takeBits, takeByCodes, toStorage } from '../column/take.js';
import { isText } from '../column/utf8.js';
import { exactArithmetic, fit, floatSign, floorDivide, roundFloats } from '../elementwise/arithmetic.js';
import { compare, compareWithZero, smallDictionary } from '../elementwise/compare.js';
import { exactOperands, findRounded, numberKeys } from '../elementwise/number-keys.js';
import { formatColumn } from '../text/format.js';
import { parseColumn } from '../text/parse.js';
import { castNested } from './cast-nested.js';
import { castVariant } from './cast-variant.js';

type Temporal = TypeOf<'date' | 'time' | 'timestamp'>;

const sure = (column: Column): Checked => ({ column, failed: 0 });

/** Converts values to another type. The plan has checked that there is such a cast. */
export function cast(arena: Arena, column: Column, from: DataType, to: DataType): Checked {
  if (from.kind === 'null') return sure(nullColumn(arena, to, column.length));
  if (sameType(from, to)) return sure(column);
  if (from.kind === 'variant') return castVariant(arena, column, to);
  if (isNested(to))
    return castNested(arena, column, from, to, (part, before, after) => cast(arena, part, before, after));
  if (column.storage === StorageType.Bytes) return castBytes(arena, column, from, to);
  if (to.kind === 'string') return sure(formatColumn(arena, column, from));
  if (to.kind === 'binary') return sure(numberKeys(arena, column, from));
  if (isTemporal(from) && isTemporal(to)) return castTemporal(arena, column, from, to);
  const numbers = from.kind === 'bool' ? toStorage(arena, column, StorageType.I32) : column;
  if (to.kind === 'bool') return sure(compareWithZero(arena, 'neq', numbers, column.length));
  if (to.kind === 'float') {
    const floats = from.kind === 'float' ? numbers : exactToFloat(arena, numbers, scaleOf(from), to.bits);
    return narrowFloats(arena, floats, to);
  }
  if (!isExact(to)) throw new Error(`There is no cast from ${from.kind} to ${to.kind}.`);
  if (from.kind === 'float') return fit(arena, floatToExact(arena, numbers, to), to);
  return fit(arena, movePoint(arena, numbers, scaleOf(to) - scaleOf(from)), to);
}

/** As `cast`, but a number whose whole digits a float may change fails too. */
export function castExactly(arena: Arena, column: Column, from: DataType, to: DataType): Checked {
  if (!floatMayRound(from, to)) return cast(arena, column, from, to);
  if (isNested(to))
    return castNested(arena, column, from, to, (part, before, after) => castExactly(arena, part, before, after));
  return { column: exactToFloat(arena, column, scaleOf(from)), failed: findRounded(arena, column, from) };
}

/** As `cast`, with null for each value or part of one that cannot be converted. A key cannot be null, so its map is. */
export function tryCast(arena: Arena, column: Column, from: DataType, to: DataType): Column {
  const result =
    isNested(from) && isNested(to)
      ? castNested(arena, column, from, to, (part, before, after, isKey) =>
          isKey ? cast(arena, part, before, after) : sure(tryCast(arena, part, before, after)),
        )
      : cast(arena, column, from, to);
  return nullWhereFailed(arena, result);
}

/** The nearest floats to integers with `scale` digits after the point. For fewer `bits`, the caller narrows them. */
export function exactToFloat(arena: Arena, column: Column, scale: number, bits = 64): Column {
  const { length, validity } = column;
  const target = arena.allocate(8 * length);
  if (column.storage === StorageType.I32 && scale === 0) arena.kernels.int32sToFloats(target, column.values, length);
  else {
    const { storage, source } = exactOperands(arena, column, scale);
    arena.kernels.exactToFloat(storage, target, ...source, bits < 64, length);
  }
  return makeColumn(StorageType.F64, length, validity, target);
}

function floatToExact(arena: Arena, { length, values, validity }: Column, to: DataType): Checked {
  const power = Number(10n ** BigInt(scaleOf(to)));
  // The float for a large power of ten may lie below it, and then the exact range would let 1.0 pass as 0.999….
  const limit = to.kind === 'decimal' ? Number(10n ** BigInt(to.precision)) : 2 ** 127;
  const small = arena.allocate(8 * length);
  if (arena.kernels.floatToSmall(small, values, power, limit, to.kind !== 'decimal', length))
    return sure(makeColumn(StorageType.I64, length, validity, small));
  const target = arena.allocate(16 * length);
  const failed = filledBits(arena, length, false);
  const any = arena.kernels.floatToExact(target, failed, values, power, limit, to.kind !== 'decimal', length);
  return { column: makeColumn(StorageType.I128, length, validity, target), failed: any ? failed : 0 };
}

function narrowFloats(arena: Arena, column: Column, { bits }: TypeOf<'float'>): Checked {
  if (bits === 64) return sure(column);
  const { length } = column;
  const rounded = roundFloats(arena, column, bits);
  const infinity = floatConstant(arena, Infinity);
  const infinite = (floats: Column) => compare(arena, 'eq', floatSign(arena, 'abs', floats), infinity, length).values;
  return { column: rounded, failed: except(arena, infinite(rounded), infinite(column), length) };
}

/** Multiplies by `10 ** digits`, rounding half away from zero. */
function movePoint(arena: Arena, column: Column, digits: number): Checked {
  if (digits === 0) return sure(column);
  const power = integerConstant(arena, 10n ** BigInt(Math.abs(digits)));
  return exactArithmetic(arena, digits > 0 ? 'mul' : 'div', column, power, column.length);
}

function ticksPerDay(type: Temporal): number {
  return type.kind === 'date' ? 1 : Number(SECONDS_PER_DAY) * TICKS_PER_SECOND[type.unit];
}

function castTemporal(arena: Arena, column: Column, from: Temporal, to: Temporal): Checked {
  const { length } = column;
  const [before, after] = [ticksPerDay(from), ticksPerDay(to)];
  const ticks = from.kind === 'timestamp' && to.kind === 'time' ? floorDivide(arena, column, before, true) : column;
  if (after === before) return sure(ticks);
  if (after < before) return fit(arena, sure(floorDivide(arena, ticks, before / after)), to);
  return fit(arena, exactArithmetic(arena, 'mul', ticks, integerConstant(arena, BigInt(after / before)), length), to);
}

function castBytes(arena: Arena, column: Column, from: DataType, to: DataType): Checked {
  if (to.kind === 'binary' || to.kind === from.kind) return sure(column);
  const entries = smallDictionary(column);
  if (entries) {
    const { column: converted, failed } = castBytes(arena, entries, from, to);
    return { column: takeByCodes(arena, converted, column), failed: takeBits(arena, failed, codesOf(column)) };
  }
  const flat = flatten(arena, column);
  if (from.kind === 'string') return parseColumn(arena, flat, to);
  if (from.kind === 'uuid') return sure(formatColumn(arena, flat, from));
  if (to.kind === 'uuid') return { column: flat, failed: otherLengths(arena, flat, UUID_BYTES) };
  return { column: flat, failed: isText(arena.heap, flat) ? 0 : failStrings(arena, flat, (bytes) => !isUtf8(bytes)) };
}

function otherLengths(arena: Arena, { offsets, length }: Column, bytes: number): Address {
  const expectedEnds = shifted(arena, offsets, bytes, length);
  return compare(arena, 'neq', int32Column(offsets + 4, length), int32Column(expectedEnds, length), length).values;
}
