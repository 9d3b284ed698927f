import type { Batch } from '../../compute/column/column.js';
import type { Arena } from '../../memory/arena.js';
import type { Schema } from '../../types/data-type.js';
import { objectReader } from './nested.js';
import type { Row } from './objects.js';
import type { RowOptions } from './values.js';

export type { Row };

/** Turns batches into plain objects that refer neither to the heap nor to each other. */
export function rowReader(schema: Schema, options: RowOptions = {}): (arena: Arena, batch: Batch) => Row[] {
  const read = objectReader(schema, options, 'Column');
  return (arena, { length, columns }) => read(arena, length, columns);
}
