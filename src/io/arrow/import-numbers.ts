import * as arrow from 'apache-arrow';
import { both, countBits } from '../../compute/column/bitmap.js';
import { type Column, makeColumn, storageOf, widthOf } from '../../compute/column/column.js';
import { integerConstant } from '../../compute/column/operand.js';
import { validRange } from '../../compute/column/value-ranges.js';
import { exactArithmetic, fit, floorDivide } from '../../compute/elementwise/arithmetic.js';
import { compare, compareWithZero } from '../../compute/elementwise/compare.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type DataType, type TypeOf, typeName } from '../../types/data-type.js';
import { MILLISECONDS_PER_DAY } from '../../types/iso-text.js';
import { copyValues, type ForeignRows, invalidValue } from './buffers.js';
import { packingOf } from './layout.js';

/** Copies in numbers, dates or times, and sees to it that every one is a value of `type`. */
export function importNumbers(arena: Arena, run: ForeignRows, type: DataType, validity: Address): Column {
  const stored = storedNumbers(arena, run, type, validity);
  if (type.kind === 'int' || type.kind === 'float') return stored;
  const { column, failed } = fit(arena, { column: inOurUnit(arena, stored, run.data.type), failed: 0 }, type);
  if (failed !== 0 && anyValid(arena, failed, column)) throw invalidValue(`A value does not fit ${typeName(type)}.`);
  if (type.kind === 'time') checkTimes(arena, column, type);
  return column;
}

/** The numbers as the data has them, in a storage type that is wide enough. */
function storedNumbers(arena: Arena, run: ForeignRows, type: DataType, validity: Address): Column {
  const { count } = run;
  const inStorage = (storage: StorageType, values = copyValues(arena, run, widthOf(storage))) =>
    makeColumn(storage, count, validity, values);
  const packing = packingOf(type);
  if (packing) {
    const values = arena.allocate(count * widthOf(storageOf(type)));
    arena.kernels.unpack(packing.format, values, copyValues(arena, run, packing.width), count);
    return inStorage(storageOf(type), values);
  }
  if (type.kind === 'date') return inStorage(isDate64(run.data.type) ? StorageType.I64 : StorageType.I32);
  if (type.kind !== 'decimal') return inStorage(storageOf(type));
  const { bitWidth = 128 } = run.data.type as arrow.Decimal;
  if (bitWidth !== 256)
    return inStorage(bitWidth === 32 ? StorageType.I32 : bitWidth === 64 ? StorageType.I64 : StorageType.I128);
  const values = copyValues(arena, run, 32);
  arena.kernels.narrowDecimal256(values, values, count);
  return inStorage(StorageType.I128, values);
}

function isDate64(type: arrow.DataType): boolean {
  return arrow.DataType.isDate(type) && type.unit === arrow.DateUnit.MILLISECOND;
}

/** Turns seconds into milliseconds, and the milliseconds of a date into days. */
function inOurUnit(arena: Arena, column: Column, type: arrow.DataType): Column {
  const { length } = column;
  if ((arrow.DataType.isTime(type) || arrow.DataType.isTimestamp(type)) && type.unit === arrow.TimeUnit.SECOND) {
    return exactArithmetic(arena, 'mul', column, integerConstant(arena, 1000n), length).column;
  }
  if (!isDate64(type)) return column;
  const timeOfDay = floorDivide(arena, column, MILLISECONDS_PER_DAY, true);
  if (anyValid(arena, compareWithZero(arena, 'neq', timeOfDay, length).values, column)) {
    throw invalidValue('A date is not at midnight UTC. To keep the time of day, give the column a timestamp type.');
  }
  return floorDivide(arena, column, MILLISECONDS_PER_DAY);
}

function checkTimes(arena: Arena, times: Column, type: TypeOf<'time'>): void {
  const day = integerConstant(arena, validRange(type)[1]);
  const outside = [compareWithZero(arena, 'lt', times, times.length), compare(arena, 'gt', times, day, times.length)];
  if (outside.some(({ values }) => anyValid(arena, values, times))) {
    throw invalidValue('A time lies outside 00:00:00 to 24:00:00.');
  }
}

function anyValid(arena: Arena, bits: Address, { validity, length }: Column): boolean {
  return countBits(arena, both(arena, bits, validity, length), length) > 0;
}
