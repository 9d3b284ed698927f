import { exactToFloat } from '../../compute/cast/cast.js';
import type { Column } from '../../compute/column/column.js';
import { clearNulls } from '../../compute/column/nulls.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { flatten, slice, toStorage } from '../../compute/column/take.js';
import { floorDivide } from '../../compute/elementwise/arithmetic.js';
import { formatColumn } from '../../compute/text/format.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { type DataType, TICKS_PER_SECOND, type TypeOf } from '../../types/data-type.js';
import { MILLISECONDS_PER_DAY } from '../../types/iso-text.js';
import { PreciseDate } from './precise-date.js';
import { variantValues } from './variant.js';

/** How the types that have no exact JavaScript number appear in rows. */
export interface RowOptions {
  readonly int64?: 'bigint' | 'number' | undefined;
  readonly decimal?: 'string' | 'number' | undefined;
}

type FlatType = Exclude<DataType, TypeOf<'list' | 'map' | 'struct'>>;

/** A `Date` reaches this far to either side of the epoch. */
const MAX_DATE_MILLISECONDS = 8.64e15;

/**
 * The JavaScript value of each row; those of null rows mean nothing. No value refers to the heap, though the list may,
 * so it is good only until the arena is reset.
 */
export function valuesOf(arena: Arena, column: Column, type: FlatType, options: RowOptions): ArrayLike<unknown> {
  switch (type.kind) {
    case 'null':
      return new Array(column.length).fill(null);
    case 'bool':
      return booleans(arena, column);
    case 'int':
      if (type.bits === 64 && options.int64 !== 'number') return bigints(arena, column, type);
      if (column.storage === StorageType.I32) return arena.heap.view(Int32Array, column.values, column.length);
      return safeIntegers(arena, column, type, "Leave out `int64: 'number'` to get it as a bigint.");
    case 'integer':
      return safeIntegers(arena, column, type, "Cast the column to 'int64' to get it as a bigint.");
    case 'float':
      return floats(arena, column);
    case 'decimal':
      if (options.decimal !== 'number') return decodeStrings(arena, formatColumn(arena, column, type));
      if (type.scale > 0) return floats(arena, exactToFloat(arena, column, type.scale));
      return safeIntegers(arena, column, type, "Leave out `decimal: 'number'` to get it as exact text.");
    case 'string':
    case 'uuid':
    case 'time':
      return decodeStrings(arena, formatColumn(arena, column, type));
    case 'binary':
      return byteArrays(arena, flatten(arena, column));
    case 'date':
    case 'timestamp':
      return dates(arena, clearNulls(arena, column), type);
    case 'interval':
      return intervals(arena, toStorage(arena, column, StorageType.I128));
    case 'variant':
      return variantValues(arena, column, options);
  }
}

function intervals({ heap }: Arena, { values, length }: Column): unknown[] {
  const narrow = heap.view(Int32Array, values, 4 * length);
  const wide = heap.view(BigInt64Array, values, 2 * length);
  return Array.from({ length }, (_, row) => ({
    months: narrow[4 * row],
    days: narrow[4 * row + 1],
    nanoseconds: wide[2 * row + 1],
  }));
}

function floats({ heap }: Arena, { values, length }: Column): Float64Array {
  return heap.view(Float64Array, values, length);
}

function booleans({ heap }: Arena, { values, length }: Column): boolean[] {
  const bits = heap.bytes(values, Math.ceil(length / 8));
  const result = new Array<boolean>(length);
  for (let row = 0; row < length; row++) result[row] = ((bits[row >>> 3]! >> (row & 7)) & 1) === 1;
  return result;
}

function bigints(arena: Arena, column: Column, { signed }: TypeOf<'int'>): ArrayLike<bigint> {
  const { values, length } = toStorage(arena, column, StorageType.I64);
  return signed ? arena.heap.view(BigInt64Array, values, length) : arena.heap.view(BigUint64Array, values, length);
}

function safeIntegers(arena: Arena, column: Column, type: DataType, advice: string): Float64Array {
  const numbers = floats(arena, exactToFloat(arena, clearNulls(arena, column), 0));
  for (let row = 0; row < numbers.length; row++) {
    if (Math.abs(numbers[row]!) > Number.MAX_SAFE_INTEGER) throw tooLarge(arena, column, type, row, 'number', advice);
  }
  return numbers;
}

function byteArrays({ heap }: Arena, column: Column): Uint8Array[] {
  const offsets = heap.view(Uint32Array, column.offsets, column.length + 1);
  const bytes = heap.view(Uint8Array, column.values, offsets[column.length]!);
  return Array.from({ length: column.length }, (_, row) => bytes.slice(offsets[row], offsets[row + 1]));
}

function dates(arena: Arena, column: Column, type: TypeOf<'date' | 'timestamp'>): Date[] {
  const { length } = column;
  const ticksPerMillisecond = type.kind === 'date' ? 1 : TICKS_PER_SECOND[type.unit] / 1000;
  const divided = (remainder: boolean): Float64Array =>
    floats(arena, exactToFloat(arena, floorDivide(arena, column, ticksPerMillisecond, remainder), 0));
  const isFine = ticksPerMillisecond > 1;
  const wholes = isFine ? divided(false) : floats(arena, exactToFloat(arena, column, 0));
  const rests = isFine ? divided(true) : undefined;
  const millisecondsPerWhole = type.kind === 'date' ? MILLISECONDS_PER_DAY : 1;
  const nanosecondsPerTick = BigInt(1e6 / ticksPerMillisecond);
  const ticks = rests && arena.heap.view(BigInt64Array, column.values, length);

  const result = new Array<Date>(length);
  for (let row = 0; row < length; row++) {
    const milliseconds = wholes[row]! * millisecondsPerWhole;
    if (Math.abs(milliseconds) > MAX_DATE_MILLISECONDS) {
      throw tooLarge(arena, column, type, row, 'Date', "Cast the column to 'string' to get it as text.");
    }
    result[row] = rests?.[row] ? new PreciseDate(ticks![row]! * nanosecondsPerTick) : new Date(milliseconds);
  }
  return result;
}

function tooLarge(arena: Arena, column: Column, type: DataType, row: number, holder: string, advice: string): Error {
  const [text] = decodeStrings(arena, formatColumn(arena, slice(arena, column, row, 1), type));
  return new SpillwayError('INVALID_VALUE', `A JavaScript ${holder} cannot hold ${text}. ${advice}`);
}
