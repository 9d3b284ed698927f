import { MathOp, Packed, Rounding, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Arithmetic } from '../../plan/bound/plan.js';
import { type DataType, rangeOf } from '../../types/data-type.js';
import { powerOfTen } from '../../types/fractions.js';
import { both, countBits, filledBits } from '../column/bitmap.js';
import { type Column, makeColumn, storageOf, widthOf } from '../column/column.js';
import { align, bothValid, type Checked, type Datum, maskOf } from '../column/operand.js';
import { writeInteger } from '../column/scalars.js';
import { toStorage } from '../column/take.js';
import { compareWithZero } from './compare.js';

const OPS: Record<Arithmetic, MathOp> = {
  add: MathOp.Add,
  sub: MathOp.Sub,
  mul: MathOp.Mul,
  div: MathOp.Div,
  mod: MathOp.Mod,
};

function resultValidity(arena: Arena, op: MathOp, left: Datum, right: Datum, length: number): number {
  const validity = bothValid(arena, left, right, length);
  if (op !== MathOp.Div && op !== MathOp.Mod) return validity;
  const divisible = compareWithZero(arena, 'neq', right, length).values;
  return countBits(arena, divisible, length) === length ? validity : both(arena, validity, divisible, length);
}

export function floatArithmetic(arena: Arena, how: Arithmetic, a: Datum, b: Datum, length: number): Column {
  const values = arena.allocate(8 * length);
  arena.kernels.floatMath(OPS[how], values, a.values, maskOf(a), b.values, maskOf(b), length);
  return makeColumn(StorageType.F64, length, resultValidity(arena, OPS[how], a, b, length), values);
}

export function floatSign(arena: Arena, how: 'abs' | 'neg', { length, validity, values }: Column): Column {
  const target = arena.allocate(8 * length);
  arena.kernels.floatSign(how === 'abs', target, values, length);
  return makeColumn(StorageType.F64, length, validity, target);
}

/** Rounds floats to those of a narrower type. They stay in the F64 storage type. */
export function roundFloats(arena: Arena, column: Column, bits: 16 | 32 | 64): Column {
  if (bits === 64) return column;
  const { length } = column;
  const format = bits === 32 ? Packed.F32 : Packed.F16;
  const packed = arena.allocate(4 * length);
  const values = arena.allocate(8 * length);
  arena.kernels.pack(format, packed, column.values, length);
  arena.kernels.unpack(format, values, packed, length);
  return makeColumn(StorageType.F64, length, column.validity, values);
}

/**
 * Arithmetic on stored integers: in 64 bits if this batch's values allow, and otherwise in 128. A quotient is scaled by
 * `10 ** digits`. Only results past 128 bits fail; `fit` applies a type's own range.
 */
export function exactArithmetic(
  arena: Arena,
  how: Arithmetic,
  left: Datum,
  right: Datum,
  length: number,
  digits = 0,
): Checked {
  const op = OPS[how];
  const validity = resultValidity(arena, op, left, right, length);
  if (digits >= 0 && left.storage !== StorageType.I128 && right.storage !== StorageType.I128) {
    const [a, b] = align(arena, left, right, StorageType.I64);
    const values = arena.allocate(8 * length);
    const fits =
      op === MathOp.Div
        ? arena.kernels.divideSmall(
            Rounding.HalfAway,
            values,
            a.values,
            maskOf(a),
            Number(powerOfTen(digits)),
            b.values,
            maskOf(b),
            length,
          )
        : arena.kernels.narrowMath(op, values, a.values, maskOf(a), b.values, maskOf(b), length);
    if (fits) return { column: makeColumn(StorageType.I64, length, validity, values), failed: 0 };
  }
  const [a, b] = align(arena, left, right, StorageType.I128);
  const values = arena.allocate(16 * length);
  const failed = filledBits(arena, length, false);
  const any = arena.kernels.wideMath(op, values, failed, a.values, maskOf(a), b.values, maskOf(b), digits, length);
  return { column: makeColumn(StorageType.I128, length, validity, values), failed: any ? failed : 0 };
}

/** Divides I64 by a positive number, rounding down. With `remainder`, it gives what is left over instead. */
export function floorDivide(arena: Arena, column: Column, divisor: number, remainder = false): Column {
  const values = arena.allocate(8 * column.length);
  arena.kernels.floorDivide(remainder, values, column.values, divisor, column.length);
  return makeColumn(StorageType.I64, column.length, column.validity, values);
}

/** Moves integers that are known to fit a type into a storage type that the type allows. */
export function toStorageOf(arena: Arena, column: Column, type: DataType): Column {
  const storage = storageOf(type);
  return toStorage(arena, column, storage === StorageType.I128 ? Math.max(column.storage, StorageType.I64) : storage);
}

/** For each type and storage type: the least and the greatest value, or null if the type holds all that can be stored. */
const storedBounds = new WeakMap<DataType, (Buffer | null)[]>();

function boundsOf(type: DataType, storage: StorageType): Buffer | null {
  const known = storedBounds.get(type) ?? [];
  if (known[storage] !== undefined) return known[storage];
  const [min, max] = rangeOf(type);
  const width = widthOf(storage);
  const limit = 1n << BigInt(8 * width - 1);
  const bounds = Buffer.alloc(2 * width);
  writeInteger(bounds, 0, storage, min > -limit ? min : -limit);
  writeInteger(bounds, width, storage, max < limit ? max : limit - 1n);
  known[storage] = min <= -limit && max >= limit - 1n ? null : bounds;
  storedBounds.set(type, known);
  return known[storage];
}

/** As `toStorageOf`, failing the integers that lie outside the type. */
export function fit(arena: Arena, { column, failed }: Checked, type: DataType): Checked {
  const { storage, length } = column;
  const bounds = boundsOf(type, storage);
  if (!bounds) return { column: toStorageOf(arena, column, type), failed };
  const least = arena.copyOf(bounds);
  const outside = failed || filledBits(arena, length, false);
  const any = arena.kernels.checkRange(storage, outside, column.values, least, least + widthOf(storage), length);
  return { column: toStorageOf(arena, column, type), failed: any ? outside : failed };
}
