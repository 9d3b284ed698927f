import type { Batch } from '../../compute/column/column.js';
import { repeatScalar } from '../../compute/column/operand.js';
import type { Arena } from '../../memory/arena.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { Schema } from '../../types/data-type.js';

/** The fields of a scan that have one value throughout a file, by their places, which ascend. The file stores the rest. */
export type FileConstants = readonly (readonly [place: number, value: Scalar])[];

export function storedFields(fields: Schema, constants: FileConstants): Schema {
  const places = new Set(constants.map(([place]) => place));
  return fields.filter((_, place) => !places.has(place));
}

/** A batch of all the fields, from one of those that are stored. */
export function completeBatch(arena: Arena, fields: Schema, constants: FileConstants, stored: Batch): Batch {
  const { length } = stored;
  const columns = [...stored.columns];
  for (const [place, value] of constants)
    columns.splice(place, 0, repeatScalar(arena, fields[place]!.type, value, length));
  return { length, columns };
}
