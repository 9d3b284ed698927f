import { Lane } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { childFields, type DataType } from '../../types/data-type.js';
import { both, filledBits } from './bitmap.js';
import { bitmapBytes, bytesOf, type Column, laneOf, makeColumn, makeList, makeStruct, widthOf } from './column.js';
import { columnOfScalars, fitsI64, writeInteger } from './scalars.js';
import { toLane } from './take.js';

/** A column, or one value that stands for every row. A constant is never null, and a number is stored `CONSTANT_ROWS` times. */
export type Operand = Column;

/** A result, with a bit for each row that has none because it overflowed or did not convert; 0 if there is no such row. */
export interface Checked {
  readonly column: Column;
  readonly failed: Address;
}

/** Kernels load up to four values of an operand at once. */
export const CONSTANT_ROWS = 4;

/** What kernels AND an operand's offsets with. */
export function maskOf(operand: Operand): number {
  return operand.constant ? 0 : -1;
}

export function asConstant({ lane, length, validity, values, offsets, dictionary, children }: Column): Operand {
  return { lane, length, validity, values, offsets, dictionary, children, constant: true };
}

export function integerConstant(arena: Arena, value: bigint, lane = fitsI64(value) ? Lane.I64 : Lane.I128): Operand {
  const size = bytesOf(lane, CONSTANT_ROWS);
  const values = arena.allocate(size);
  const bytes = arena.heap.bytes(values, size);
  for (let at = 0; at < size; at += widthOf(lane)) writeInteger(bytes, at, lane, value);
  return asConstant(makeColumn(lane, CONSTANT_ROWS, 0, values));
}

export function floatConstant(arena: Arena, value: number): Operand {
  const values = arena.allocate(8 * CONSTANT_ROWS);
  for (let row = 0; row < CONSTANT_ROWS; row++) arena.heap.setF64(values + 8 * row, value);
  return asConstant(makeColumn(Lane.F64, CONSTANT_ROWS, 0, values));
}

export function nullColumn(arena: Arena, type: DataType, length: number): Column {
  const lane = laneOf(type);
  const zeros = arena.filled(Math.max(bytesOf(lane, length + 1), bitmapBytes(length)), 0);
  if (lane === Lane.List) return makeList(length, zeros, zeros, nullColumn(arena, childFields(type)[0]!.type, 0));
  if (lane !== Lane.Struct) return makeColumn(lane, length, zeros, zeros, lane === Lane.Bytes ? zeros : 0);
  return makeStruct(
    length,
    zeros,
    childFields(type).map((field) => nullColumn(arena, field.type, length)),
  );
}

/** A column with the operand's value in each row. */
export function expand(arena: Arena, operand: Operand, length: number): Column {
  if (!operand.constant) return operand;
  const { lane, values, offsets } = operand;
  if (lane === Lane.Bytes) {
    return makeColumn(lane, length, 0, arena.filled(4 * length, 0), 0, makeColumn(lane, 1, 0, values, offsets));
  }
  const repeated = arena.allocate(bytesOf(lane, length));
  arena.kernels.repeat(repeated, values, bytesOf(lane, length));
  return makeColumn(lane, length, 0, repeated);
}

/** A column with one value in every row. */
export function repeatScalar(arena: Arena, type: DataType, value: Scalar, length: number): Column {
  if (value === null) return nullColumn(arena, type, length);
  if (typeof value === 'boolean') return makeColumn(Lane.Bit, length, 0, filledBits(arena, length, value));
  return expand(arena, constantOf(arena, type, value), length);
}

export function constantOf(arena: Arena, type: DataType, value: string): Operand {
  return asConstant(
    columnOfScalars(arena, type, new Array(laneOf(type) === Lane.Bytes ? 1 : CONSTANT_ROWS).fill(value)),
  );
}

/** Two operands of one type in one lane, and no narrower than `least`. */
export function align(arena: Arena, left: Operand, right: Operand, least = Lane.I32): [Operand, Operand] {
  const lane = Math.max(least, left.lane, right.lane);
  const widen = (operand: Operand): Operand => {
    const wide = toLane(arena, operand, lane);
    return operand.constant && wide !== operand ? asConstant(wide) : wide;
  };
  return [widen(left), widen(right)];
}

export function bothValid(arena: Arena, left: Operand, right: Operand, length: number): Address {
  return both(arena, left.validity, right.validity, length);
}
