import type { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { childFields, type DataType } from '../../types/data-type.js';
import { both, except, filledBits } from './bitmap.js';
import {
  bitmapBytes,
  bytesOf,
  type Column,
  makeColumn,
  makeList,
  makeStruct,
  storageOf,
  widthOf,
  withValidity,
} from './column.js';
import { columnOfScalars, fitsI64, writeInteger } from './scalars.js';
import { toStorage } from './take.js';

/** A column, or one value for every row. A constant is never null, and a number is stored `CONSTANT_ROWS` times. */
export type Datum = Column;

/** A result, with a bit for each row that has none because it overflowed or did not convert; 0 if no row failed. */
export interface Checked {
  readonly column: Column;
  readonly failed: Address;
  /**
   * Makes the error for a failed row, if it is not the usual one for an overflow or a cast. It is called only for the first
   * such row whose result is used. `values` shows that row's operands.
   */
  readonly failure?: (values: string, row: number) => SpillwayError;
}

/** The result, with null in each row that failed. */
export function nullWhereFailed(arena: Arena, { column, failed }: Checked): Column {
  return failed === 0 ? column : withValidity(column, except(arena, column.validity, failed, column.length));
}

/** Kernels load up to four values of an operand at once. */
export const CONSTANT_ROWS = 4;

/** What kernels AND an operand's offsets with. */
export function maskOf(operand: Datum): number {
  return operand.constant ? 0 : -1;
}

export function asConstant({ storage, length, validity, values, offsets, dictionary, children }: Column): Datum {
  return { storage, length, validity, values, offsets, dictionary, children, constant: true };
}

export function integerConstant(
  arena: Arena,
  value: bigint,
  storage = fitsI64(value) ? StorageType.I64 : StorageType.I128,
): Datum {
  const size = bytesOf(storage, CONSTANT_ROWS);
  const values = arena.allocate(size);
  const bytes = arena.heap.bytes(values, size);
  for (let at = 0; at < size; at += widthOf(storage)) writeInteger(bytes, at, storage, value);
  return asConstant(makeColumn(storage, CONSTANT_ROWS, 0, values));
}

export function floatConstant(arena: Arena, value: number): Datum {
  const values = arena.allocate(8 * CONSTANT_ROWS);
  for (let row = 0; row < CONSTANT_ROWS; row++) arena.heap.setF64(values + 8 * row, value);
  return asConstant(makeColumn(StorageType.F64, CONSTANT_ROWS, 0, values));
}

export function nullColumn(arena: Arena, type: DataType, length: number): Column {
  const storage = storageOf(type);
  const zeros = arena.filled(Math.max(bytesOf(storage, length + 1), bitmapBytes(length)), 0);
  if (storage === StorageType.List)
    return makeList(length, zeros, zeros, nullColumn(arena, childFields(type)[0]!.type, 0));
  if (storage !== StorageType.Struct)
    return makeColumn(storage, length, zeros, zeros, storage === StorageType.Bytes ? zeros : 0);
  const fields = childFields(type).map((field) => nullColumn(arena, field.type, length));
  return makeStruct(length, zeros, fields);
}

/** A column with the operand's value in each row. */
export function expand(arena: Arena, operand: Datum, length: number): Column {
  if (!operand.constant) return operand;
  const { storage, values, offsets } = operand;
  if (storage === StorageType.Bytes) {
    return makeColumn(storage, length, 0, arena.filled(4 * length, 0), 0, makeColumn(storage, 1, 0, values, offsets));
  }
  const repeated = arena.allocate(bytesOf(storage, length));
  arena.kernels.repeat(repeated, values, bytesOf(storage, length));
  return makeColumn(storage, length, 0, repeated);
}

/** A column with one value in every row. */
export function repeatScalar(arena: Arena, type: DataType, value: Scalar, length: number): Column {
  if (value === null) return nullColumn(arena, type, length);
  if (typeof value === 'boolean') return makeColumn(StorageType.Bit, length, 0, filledBits(arena, length, value));
  return expand(arena, constantOf(arena, type, value), length);
}

export function constantOf(arena: Arena, type: DataType, value: string): Datum {
  return asConstant(
    columnOfScalars(arena, type, new Array(storageOf(type) === StorageType.Bytes ? 1 : CONSTANT_ROWS).fill(value)),
  );
}

/** Two operands of one type in one storage type, and no narrower than `least`. */
export function align(arena: Arena, left: Datum, right: Datum, least = StorageType.I32): [Datum, Datum] {
  const storage = Math.max(least, left.storage, right.storage);
  const widen = (operand: Datum): Datum => {
    const wide = toStorage(arena, operand, storage);
    return operand.constant && wide !== operand ? asConstant(wide) : wide;
  };
  return [widen(left), widen(right)];
}

export function bothValid(arena: Arena, left: Datum, right: Datum, length: number): Address {
  return both(arena, left.validity, right.validity, length);
}
