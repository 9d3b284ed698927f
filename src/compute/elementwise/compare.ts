import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { Comparison } from '../../plan/bound/plan.js';
import { bitmapBytes, type Column, makeColumn, offsetSpan, stringBuffers } from '../column/column.js';
import { align, bothValid, type Datum, floatConstant, integerConstant, maskOf } from '../column/operand.js';

/** Every storage type has a total order, so `=` and `<` give the rest. */
const FORMS: Record<Comparison, { less: boolean; swap: boolean; invert: boolean }> = {
  eq: { less: false, swap: false, invert: false },
  neq: { less: false, swap: false, invert: true },
  lt: { less: true, swap: false, invert: false },
  gte: { less: true, swap: false, invert: true },
  gt: { less: true, swap: true, invert: false },
  lte: { less: true, swap: true, invert: true },
};

/** The dictionary of a column, if testing its entries is less work than testing the rows. */
export function smallDictionary(column: Column): Column | undefined {
  return column.dictionary && column.dictionary.length <= column.length ? column.dictionary : undefined;
}

/** For each row of a dictionary column, the bit of its entry. */
export function bitsByCode(arena: Arena, entryBits: Address, { dictionary, values, length }: Column): Address {
  if (entryBits === 0) return 0;
  const bits = arena.allocate(bitmapBytes(length));
  arena.kernels.lookUpBits(bits, entryBits, dictionary!.length, values, length);
  return bits;
}

function testBytes(arena: Arena, less: boolean, a: Datum, b: Datum, length: number): Address {
  const aEntries = b.constant && smallDictionary(a);
  if (aEntries) return bitsByCode(arena, testBytes(arena, less, aEntries, b, aEntries.length), a);
  const bEntries = a.constant && smallDictionary(b);
  if (bEntries) return bitsByCode(arena, testBytes(arena, less, a, bEntries, bEntries.length), b);
  const { heap, kernels } = arena;
  const bits = arena.allocate(bitmapBytes(length));
  if (!less && b.constant && !a.constant && !a.dictionary) {
    kernels.equalText(bits, a.values, a.offsets, b.values + heap.u32(b.offsets), offsetSpan(heap, b), length);
  } else kernels.compareBytes(less, bits, ...stringBuffers(a), maskOf(a), ...stringBuffers(b), maskOf(b), length);
  return bits;
}

function testNumbers(arena: Arena, less: boolean, left: Datum, right: Datum, length: number): Address {
  const [a, b] = align(arena, left, right);
  const bits = arena.allocate(bitmapBytes(length));
  arena.kernels.compare(a.storage, less, bits, a.values, maskOf(a), b.values, maskOf(b), length);
  return bits;
}

export function compare(arena: Arena, how: Comparison, left: Datum, right: Datum, length: number): Column {
  const { less, swap, invert } = FORMS[how];
  const test = left.storage === StorageType.Bytes ? testBytes : testNumbers;
  const bits = swap ? test(arena, less, right, left, length) : test(arena, less, left, right, length);
  if (invert) arena.kernels.invertBits(bits, bits, length);
  return makeColumn(StorageType.Bit, length, bothValid(arena, left, right, length), bits);
}

export function compareWithZero(arena: Arena, how: Comparison, operand: Datum, length: number): Column {
  const zero =
    operand.storage === StorageType.F64 ? floatConstant(arena, 0) : integerConstant(arena, 0n, operand.storage);
  return compare(arena, how, operand, zero, length);
}
