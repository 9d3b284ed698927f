import type { Arena } from '../../memory/arena.js';
import type { Schema } from '../../types/data-type.js';
import type { Batch } from '../column/column.js';
import { cast } from './cast.js';

/** The columns that a scan asks for, from a batch that has them all. Structs shed the fields that it does not want. */
export function pickColumns(arena: Arena, { length, columns }: Batch, schema: Schema, wanted: Schema): Batch {
  const positions = new Map(schema.map(({ name }, position) => [name, position]));
  const picked = wanted.map(({ name, type }) => {
    const position = positions.get(name)!;
    return cast(arena, columns[position]!, schema[position]!.type, type).column;
  });
  return { length, columns: picked };
}
