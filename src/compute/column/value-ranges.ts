// Decimals and times are stored as integers that could hold more than their types allow.

import { SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { type DataType, rangeOf, TICKS_PER_SECOND, type TypeOf } from '../../types/data-type.js';
import { SECONDS_PER_DAY } from '../../types/iso-text.js';
import { type Column, widthOf } from './column.js';

type Range = readonly [min: bigint, max: bigint];

const ranges = new WeakMap<DataType, Range>();

/** As `rangeOf`, but a time lies between 00:00:00 and 24:00:00. */
export function validRange(type: DataType): Range {
  const range =
    ranges.get(type) ??
    (type.kind === 'time' ? [0n, SECONDS_PER_DAY * BigInt(TICKS_PER_SECOND[type.unit])] : rangeOf(type));
  ranges.set(type, range);
  return range;
}

/** Whether every row of a column of integers, decimals or times lies in the range. Null rows count too. */
export function allWithin(arena: Arena, { storage, values, length }: Column, [min, max]: Range): boolean {
  const width = widthOf(storage);
  if (max >> BigInt(8 * width - 1) > 0n) return true;
  const bounds = arena.allocate(32);
  arena.heap.view(BigInt64Array, bounds, 4).set([min, min >> 64n, max, max >> 64n]);
  return arena.kernels.allWithin(width, values, bounds, length) !== 0;
}

/** A `time` may be 24:00:00, as in SQL, but in Arrow and Parquet the day ends before that. Null rows must be zero. */
export function checkBeforeEndOfDay(arena: Arena, times: Column, type: TypeOf<'time'>): void {
  const [midnight, endOfDay] = validRange(type);
  if (allWithin(arena, times, [midnight, endOfDay - 1n])) return;
  throw new SpillwayError(
    'INVALID_VALUE',
    'Arrow and Parquet have no time 24:00:00. Cast the column to "string", or replace that value.',
  );
}
