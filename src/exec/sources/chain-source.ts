import { pickColumns } from '../../compute/cast/pick-columns.js';
import type { Batches } from '../../compute/column/column.js';
import { reshape } from '../../ops/reshape.js';
import type { Schema } from '../../types/data-type.js';
import type { OpenSource } from './source.js';

/** The rows of another plan of the run as a source. */
export function chainSource(label: string, schema: Schema, start: () => Batches): OpenSource {
  return {
    label,
    schema,
    scan: ({ fields }) => ({
      batches: (context) => reshape(start(), context, (arena, batch) => pickColumns(arena, batch, schema, fields)),
    }),
  };
}
