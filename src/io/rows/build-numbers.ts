// The columns of a fixed width. With `converts`, they take any value that stands for one of theirs. A null row is
// left as zero, for the caller to mark.
import { isDate } from 'node:util/types';
import { cast } from '../../compute/cast/cast.js';
import { bitmapBytes, bytesOf, type Column, makeColumn, storageOf } from '../../compute/column/column.js';
import { fitsI64 } from '../../compute/column/scalars.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { TRUSTED_DIGITS } from '../../types/casts.js';
import { type DataType, FLOAT64, rangeOf, TICKS_PER_SECOND, type TypeOf } from '../../types/data-type.js';
import { notA } from './conversion-error.js';
import { dayOf } from './days.js';
import { intervalOf } from './intervals.js';
import { isAbsent, type Values } from './parts.js';
import { PreciseDate } from './precise-date.js';

const WORD = 2 ** 32;
/** A `numeric` or a `bigint` as a database prints it. The group is its whole part. */
const NUMBER_TEXT = /^(?:(-?\d+)(?:\.\d+)?|NaN|-?Infinity)$/;

/** Stores a safe integer in 64 bits, without making a bigint of it. */
function setWide(words: Int32Array, row: number, value: number): void {
  words[2 * row] = value;
  words[2 * row + 1] = Math.floor(value / WORD);
}

export function buildBooleans(arena: Arena, values: Values, type: DataType): Column {
  const { length } = values;
  const address = arena.filled(bitmapBytes(length), 0);
  const bits = arena.heap.bytes(address, bitmapBytes(length));
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (value === true) bits[row >>> 3]! |= 1 << (row & 7);
    else if (value !== false && !isAbsent(value)) throw notA(type, values, row);
  }
  return makeColumn(StorageType.Bit, length, 0, address);
}

export function buildFloats(arena: Arena, values: Values, type: TypeOf<'float'>, converts: boolean): Column {
  const { length } = values;
  const address = arena.allocate(8 * length);
  const floats = arena.heap.view(Float64Array, address, length);
  for (let row = 0; row < length; row++) {
    const value = values[row] ?? 0;
    if (typeof value === 'number') floats[row] = value;
    else if (converts && typeof value === 'bigint' && isExactFloat(value)) floats[row] = Number(value);
    else if (converts && typeof value === 'string' && isFloatText(value)) floats[row] = Number(value);
    else throw notA(type, values, row);
  }
  const wide = makeColumn(StorageType.F64, length, 0, address);
  if (type.bits === 64) return wide;
  // Whoever declares a small float asks for rounding, but not for overflow.
  const { column } = cast(arena, wide, FLOAT64, type);
  const rounded = arena.heap.view(Float64Array, column.values, length);
  const lost = floats.findIndex((value, row) =>
    converts ? Number.isFinite(value) && !Number.isFinite(rounded[row]) : !Object.is(value, rounded[row]),
  );
  if (lost >= 0) throw notA(type, values, lost);
  return column;
}

function isExactFloat(value: bigint): boolean {
  return Number.isFinite(Number(value)) && BigInt(Number(value)) === value;
}

/** A fraction is rounded to the nearest float, but whole digits must not change. */
function isFloatText(text: string): boolean {
  const match = NUMBER_TEXT.exec(text);
  const whole = match?.[1];
  return match !== null && (whole === undefined || whole.length <= TRUSTED_DIGITS || isExactFloat(BigInt(whole)));
}

/** Integers that are numbers in rows. */
export function buildIntegers(arena: Arena, values: Values, type: DataType, converts: boolean): Column {
  const { length } = values;
  const storage = storageOf(type);
  const [min, max] = rangeOf(type).map(Number) as [number, number];
  const address = arena.allocate(bytesOf(storage, length));
  const words = arena.heap.view(Int32Array, address, bytesOf(storage, length) / 4);
  for (let row = 0; row < length; row++) {
    const given = values[row] ?? 0;
    const value = converts && typeof given === 'bigint' ? Number(given) : given;
    if (typeof value !== 'number' || !Number.isInteger(value) || value < min || value > max) {
      throw notA(type, values, row);
    }
    if (storage === StorageType.I32) words[row] = value;
    else setWide(words, row, value);
  }
  return makeColumn(storage, length, 0, address);
}

export function buildBigIntegers(arena: Arena, values: Values, type: TypeOf<'int'>, converts: boolean): Column {
  const { length } = values;
  const storage = storageOf(type);
  const stride = type.signed ? 1 : 2;
  const address = arena.filled(bytesOf(storage, length), 0);
  const longs = arena.heap.view(BigInt64Array, address, stride * length);
  const words = arena.heap.view(Int32Array, address, 2 * stride * length);
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (typeof value === 'bigint' && (type.signed ? fitsI64(value) : BigInt.asUintN(64, value) === value)) {
      longs[stride * row] = value;
    } else if (converts && typeof value === 'number' && Number.isSafeInteger(value) && (type.signed || value >= 0)) {
      setWide(words, stride * row, value);
    } else if (!isAbsent(value)) {
      throw notA(type, values, row);
    }
  }
  return makeColumn(storage, length, 0, address);
}

/** The time of a `Date`, or NaN for anything else. */
function millisecondsOf(value: unknown): number {
  return value instanceof Date || isDate(value) ? value.getTime() : Number.NaN;
}

export function buildDates(arena: Arena, values: Values, type: DataType, converts: boolean): Column {
  const { length } = values;
  const address = arena.allocate(4 * length);
  const days = arena.heap.view(Int32Array, address, length);
  for (let row = 0; row < length; row++) {
    const value = values[row];
    const day = isAbsent(value) ? 0 : dayOf(value, converts);
    if (day === undefined) throw notA(type, values, row);
    days[row] = day;
  }
  return makeColumn(StorageType.I32, length, 0, address);
}

export function buildTimestamps(arena: Arena, values: Values, type: TypeOf<'timestamp'>): Column {
  const { length } = values;
  const ticksPerMillisecond = TICKS_PER_SECOND[type.unit] / 1000;
  const nanosecondsPerTick = BigInt(1e6 / ticksPerMillisecond);
  const address = arena.allocate(8 * length);
  const words = arena.heap.view(Int32Array, address, 2 * length);
  const longs = arena.heap.view(BigInt64Array, address, length);
  for (let row = 0; row < length; row++) {
    const value = values[row];
    const milliseconds = isAbsent(value) ? 0 : millisecondsOf(value);
    const isPrecise = value instanceof PreciseDate;
    if (!isPrecise && Number.isSafeInteger(milliseconds * ticksPerMillisecond)) {
      setWide(words, row, milliseconds * ticksPerMillisecond);
      continue;
    }
    if (Number.isNaN(milliseconds)) throw notA(type, values, row);
    const nanoseconds = isPrecise ? value.epochNanoseconds : BigInt(milliseconds) * 1_000_000n;
    const ticks = nanoseconds / nanosecondsPerTick;
    if (ticks * nanosecondsPerTick !== nanoseconds || !fitsI64(ticks)) throw notA(type, values, row);
    longs[row] = ticks;
  }
  return makeColumn(StorageType.I64, length, 0, address);
}

export function buildIntervals(arena: Arena, values: Values, type: DataType, converts: boolean): Column {
  const { length } = values;
  const address = arena.filled(bytesOf(StorageType.I128, length), 0);
  const words = arena.heap.view(Int32Array, address, 4 * length);
  const longs = arena.heap.view(BigInt64Array, address, 2 * length);
  for (const [row, value] of values.entries()) {
    if (isAbsent(value)) continue;
    const parts = intervalOf(value, converts);
    if (!parts) throw notA(type, values, row);
    words.set([parts.months, parts.days], 4 * row);
    longs[2 * row + 1] = parts.nanoseconds;
  }
  return makeColumn(StorageType.I128, length, 0, address);
}
