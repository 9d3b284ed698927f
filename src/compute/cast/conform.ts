import { SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { formatScalar } from '../../plan/literals/scalars.js';
import { type DataType, type Slot, sameType, TICKS_PER_SECOND, typeName } from '../../types/data-type.js';
import { both, countBits, except, selectBits } from '../column/bitmap.js';
import type { Column } from '../column/column.js';
import { scalarAt } from '../column/scalars.js';
import { compare } from '../elementwise/compare.js';
import { cast, castExactly } from './cast.js';

/** Whether a column has a null in a `live` row (0 for all). */
export function hasNulls(
  arena: Arena,
  { length, validity }: Pick<Column, 'length' | 'validity'>,
  live: Address,
): boolean {
  return validity !== 0 && countBits(arena, except(arena, live, validity, length), length) > 0;
}

/** Fails if a slot that is declared not null has a null in a `live` row (0 for all). */
export function checkNoNulls(
  arena: Arena,
  column: Pick<Column, 'length' | 'validity'>,
  slot: Slot,
  live: Address,
): void {
  if (slot.nullable || !hasNulls(arena, column, live)) return;
  throw new SpillwayError('SCHEMA_MISMATCH', `it has nulls where the ${typeName(slot.type)} is declared not null.`);
}

/** Converts stored values to the type that a table shows them as, failing on any that would change. */
export function conform(arena: Arena, column: Column, stored: DataType, type: DataType): Column {
  const { length, validity } = column;
  if (sameType(stored, type)) return column;
  const result = castExactly(arena, column, stored, type);
  const coarser = 'unit' in stored && 'unit' in type && TICKS_PER_SECOND[type.unit] < TICKS_PER_SECOND[stored.unit];
  const changed = coarser
    ? compare(arena, 'neq', cast(arena, result.column, type, stored).column, column, length).values
    : result.failed;
  const lost = changed !== 0 && selectBits(arena, both(arena, changed, validity, length), length);
  if (!lost || lost.count === 0) return result.column;
  const value = formatScalar(scalarAt(arena.heap, column, stored, arena.heap.u32(lost.rows)), stored);
  // Other files may have fractions in the column, which the stored type would not hold.
  const advice =
    type.kind === 'float'
      ? `Scan the data that has the column as ${typeName(stored)} apart, and as that type.`
      : `Declare the column as "${typeName(stored)}" in the schema option.`;
  throw new SpillwayError('SCHEMA_MISMATCH', `${value} cannot be read as ${typeName(type)} without loss. ${advice}`);
}
