import { SpillwayError } from '../errors.js';
import type { Arena } from '../memory/arena.js';
import type { Address } from '../memory/heap.js';
import { formatScalar } from '../plan/scalars.js';
import { type DataType, type Slot, sameType, TICKS_PER_SECOND, typeName } from '../plan/types.js';
import { both, countBits, except, selectBits } from './bitmap.js';
import type { Column } from './column.js';
import { cast } from './expression/cast.js';
import { compare } from './expression/compare.js';
import { scalarAt } from './scalars.js';

/** Fails if a slot that is declared not null has a null in a `live` row (0 for all). */
export function checkNoNulls(
  arena: Arena,
  { length, validity }: Pick<Column, 'length' | 'validity'>,
  slot: Slot,
  live: Address,
): void {
  if (slot.nullable || validity === 0 || countBits(arena, except(arena, live, validity, length), length) === 0) return;
  throw new SpillwayError('SCHEMA_MISMATCH', `it has nulls where the ${typeName(slot.type)} is declared not null.`);
}

/** Converts stored values to the type that a table shows them as, failing on any that would change. */
export function conform(arena: Arena, column: Column, stored: DataType, type: DataType): Column {
  const { length, validity } = column;
  if (sameType(stored, type)) return column;
  const result = cast(arena, column, stored, type);
  const coarser = 'unit' in stored && 'unit' in type && TICKS_PER_SECOND[type.unit] < TICKS_PER_SECOND[stored.unit];
  const changed = coarser
    ? compare(arena, 'neq', cast(arena, result.column, type, stored).column, column, length).values
    : result.failed;
  const lost = changed !== 0 && selectBits(arena, both(arena, changed, validity, length), length);
  if (!lost || lost.count === 0) return result.column;
  const value = formatScalar(scalarAt(arena.heap, column, stored, arena.heap.u32(lost.rows)), stored);
  throw new SpillwayError(
    'SCHEMA_MISMATCH',
    `${value} cannot be read as ${typeName(type)} without loss. Declare the column as "${typeName(stored)}" in the schema option.`,
  );
}
