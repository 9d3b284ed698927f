import { SpillwayError } from '../errors.js';
import type { Arena } from '../memory/arena.js';
import { formatScalar } from '../plan/scalars.js';
import { type DataType, type Field, sameType, TICKS_PER_SECOND, typeName } from '../plan/types.js';
import { both, countBits, selectBits } from './bitmap.js';
import type { Column } from './column.js';
import { cast } from './expression/cast.js';
import { compare } from './expression/compare.js';
import { scalarAt } from './scalars.js';

/** Converts stored values to the field that a table shows them as, failing on any that would change. */
export function conform(arena: Arena, column: Column, stored: DataType, { type, nullable }: Field): Column {
  const { length, validity } = column;
  if (!nullable && countBits(arena, validity, length) < length) {
    throw new SpillwayError(
      'SCHEMA_MISMATCH',
      `it has nulls, but is declared "${typeName(type)}!". Leave out the "!".`,
    );
  }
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
