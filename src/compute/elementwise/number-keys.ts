import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type DataType, MAX_PRECISION, scaleOf } from '../../types/data-type.js';
import { powerOfTen } from '../../types/fractions.js';
import { filledBits } from '../column/bitmap.js';
import type { Column } from '../column/column.js';
import { integerConstant } from '../column/operand.js';
import { fixedStrings } from '../column/strings.js';
import { toStorage } from '../column/take.js';

/** The layout is drawn in the kernel. */
const NUMBER_KEY_BYTES = 41;

function powerAt(arena: Arena, exponent: number): Address {
  return integerConstant(arena, powerOfTen(exponent), StorageType.I128).values;
}

/** Integers over a power of ten, as the kernels that place them among the floats take them. */
export function exactOperands(arena: Arena, column: Column, scale: number) {
  const { storage, values } = toStorage(arena, column, Math.max(column.storage, StorageType.I64));
  return { storage, source: [values, powerAt(arena, scale), Number(powerOfTen(scale))] as const };
}

/** Byte strings that compare as the numbers do, with each other and with those of any other numeric type. */
export function numberKeys(arena: Arena, column: Column, type: DataType): Column {
  const { length, validity } = column;
  const keys = arena.allocate(NUMBER_KEY_BYTES * length);
  if (type.kind === 'float') arena.kernels.floatKeys(keys, column.values, length);
  else {
    const { storage, source } = exactOperands(arena, column, scaleOf(type));
    arena.kernels.exactKeys(storage, keys, ...source, powerAt(arena, MAX_PRECISION - scaleOf(type)), length);
  }
  return fixedStrings(arena, keys, NUMBER_KEY_BYTES, length, validity);
}

/** A bit for each exact number beyond 2^53 that no float64 equals, or 0 if there is none. */
export function findRounded(arena: Arena, column: Column, type: DataType): Address {
  const bits = filledBits(arena, column.length, false);
  const { storage, source } = exactOperands(arena, column, scaleOf(type));
  return arena.kernels.findRounded(storage, bits, ...source, column.length) ? bits : 0;
}
