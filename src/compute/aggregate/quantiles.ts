import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { interpolates } from '../../plan/bound/aggregates.js';
import type { DataType } from '../../types/data-type.js';
import { type Column, makeColumn, withValidity } from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { take, toStorage } from '../column/take.js';
import { toStorageOf } from '../elementwise/arithmetic.js';

/** The values that lie a part of the way from `lower` to `upper`, given as an f64 for each row. */
export function interpolate(arena: Arena, type: DataType, lower: Column, upper: Column, weights: Address): Column {
  const { length } = lower;
  if (lower.storage === StorageType.F64) {
    const values = arena.allocate(8 * length);
    arena.kernels.interpolateFloats(values, lower.values, upper.values, weights, length);
    return makeColumn(StorageType.F64, length, 0, values);
  }
  const values = arena.allocate(16 * length);
  const [from, to] = [toStorage(arena, lower, StorageType.I128), toStorage(arena, upper, StorageType.I128)];
  arena.kernels.interpolateExact(values, type.kind !== 'decimal', from.values, to.values, weights, length);
  return toStorageOf(arena, makeColumn(StorageType.I128, length, 0, values), type);
}

/**
 * A quantile of each list. Their items are not null, and those that decide it lie where a sort would put them. A list
 * that has none is null. `decode` turns items into values of `type`.
 */
export function quantilesOf(
  arena: Arena,
  lists: Column,
  fraction: number,
  type: DataType,
  decode = (_: Arena, items: Column, __: DataType): Column => items,
): Column {
  const { length: count, validity, offsets } = lists;
  const items = lists.children[0]!;
  if (items.length === 0) return nullColumn(arena, type, count);
  const [lowerRows, upperRows, weights] = [
    arena.allocate(4 * count),
    arena.allocate(4 * count),
    arena.allocate(8 * count),
  ];
  arena.kernels.locateQuantiles(lowerRows, upperRows, weights, fraction, offsets, count);
  const lower = decode(arena, take(arena, items, { rows: lowerRows, count }), type);
  if (!interpolates(type)) return withValidity(lower, validity);
  const upper = decode(arena, take(arena, items, { rows: upperRows, count }), type);
  return withValidity(interpolate(arena, type, lower, upper, weights), validity);
}

/** The one or two of `size` sorted values that decide a quantile, and the fraction at which it lies among those. */
export function quantileSpan(size: number, fraction: number): { start: number; end: number; fraction: number } {
  const place = (size - 1) * fraction;
  return { start: Math.floor(place), end: Math.ceil(place) + 1, fraction: place - Math.floor(place) };
}
