import { type FloatFunction, type Rounding, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { MAX_PRECISION, scaleOf } from '../../types/data-type.js';
import { powerOfTen } from '../../types/fractions.js';
import { bytesOf, type Column, makeColumn } from '../column/column.js';
import { align, integerConstant } from '../column/operand.js';
import { exactArithmetic, fit, roundFloats, toStorageOf } from '../elementwise/arithmetic.js';
import type { Implementation, Invocation } from './implementation.js';

/** Divides integers by a positive constant. */
export function roundedQuotient(arena: Arena, how: Rounding, column: Column, divisor: bigint): Column {
  const [{ storage, length, validity, values }, by] = align(arena, column, integerConstant(arena, divisor));
  const target = arena.allocate(bytesOf(storage, length));
  arena.kernels[storage === StorageType.I64 ? 'roundNarrow' : 'roundWide'](how, target, values, by.values, length);
  return makeColumn(storage, length, validity, target);
}

export function rounding(how: Rounding): Implementation {
  return ({ arena, node, args: [input], length, validity }) => {
    const { digits = 0 } = node.options;
    if (node.type.kind === 'float') {
      const target = arena.allocate(8 * length);
      arena.kernels.roundFloatsTo(how, target, input.values, Number(powerOfTen(Math.abs(digits))), digits < 0, length);
      return roundFloats(arena, makeColumn(StorageType.F64, length, validity, target), node.type.bits);
    }
    const dropped = scaleOf(node.args[0]!.type) - digits;
    const kept = roundedQuotient(arena, how, input, powerOfTen(Math.min(dropped, MAX_PRECISION)));
    if (digits >= 0) return toStorageOf(arena, kept, node.type);
    // A unit with more digits than any number is over twice as large, so everything rounds to zero.
    const unit = integerConstant(arena, dropped > MAX_PRECISION ? 0n : powerOfTen(-digits));
    return fit(arena, exactArithmetic(arena, 'mul', kept, unit, length), node.type);
  };
}

export function ofFloat(fn: FloatFunction): Implementation {
  return ({ arena, args, length, validity }) => {
    const target = arena.allocate(8 * length);
    arena.kernels.mapFloats(fn, target, args[0].values, length);
    return makeColumn(StorageType.F64, length, validity, target);
  };
}

export function sign({ arena, args: [{ storage, values }], length, validity }: Invocation): Column {
  const isFloat = storage === StorageType.F64;
  const result = isFloat ? storage : StorageType.I32;
  const target = arena.allocate(bytesOf(result, length));
  if (isFloat) arena.kernels.floatSigns(target, values, length);
  else arena.kernels.integerSigns(storage, target, values, length);
  return makeColumn(result, length, validity, target);
}

export function pow({ arena, args, length, validity }: Invocation): Column {
  const target = arena.allocate(8 * length);
  arena.kernels.raiseFloats(target, args[0].values, args[1]!.values, length);
  return makeColumn(StorageType.F64, length, validity, target);
}
