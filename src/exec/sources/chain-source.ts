import { pickColumns } from '../../compute/cast/pick-columns.js';
import { reshape } from '../../ops/reshape.js';
import type { Schema } from '../../types/data-type.js';
import type { OperatorChain } from '../executor/operator-chain.js';
import type { OpenSource } from './source.js';

/** The rows of another plan of the run as a source. */
export function chainSource(label: string, schema: Schema, chain: () => OperatorChain): OpenSource {
  return {
    label,
    schema,
    scan: ({ fields }) => ({
      batches: (context) =>
        reshape(chain().start(), context, (arena, batch) => pickColumns(arena, batch, schema, fields)),
    }),
  };
}
