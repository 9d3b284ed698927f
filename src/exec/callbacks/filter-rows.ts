import { pickColumns } from '../../compute/cast/pick-columns.js';
import type { Batches } from '../../compute/column/column.js';
import { selectRows } from '../../compute/column/select-rows.js';
import type { Row } from '../../io/rows/reader.js';
import { Arena } from '../../memory/arena.js';
import type { Schema } from '../../types/data-type.js';
import type { CallbackBody } from '../planning.js';
import { type Callback, callRows } from './row-calls.js';

/** Keeps the rows for which the function gives a truthy value. They stay columns throughout. */
export function filterRows(callback: Callback<Row>): CallbackBody {
  return async (opening) => {
    const { run, schema, input } = opening;
    const metrics = run.metrics.add(opening.id, callback.name);
    const context = run.context(metrics);

    async function* read(fields: Schema): Batches {
      using arena = new Arena(context.account);
      for await (const outcomes of callRows(opening, context, callback, false)) {
        for (const { group, positions, results } of outcomes) {
          const kept = positions.filter((_, index) => results[index]);
          if (kept.length === 0) continue;
          yield selectRows(arena, pickColumns(arena, group.batch, input.schema, fields), kept);
          arena.reset();
        }
      }
    }
    return { label: `Call ${callback.name}`, schema, metrics, scan: ({ fields }) => ({ batches: () => read(fields) }) };
  };
}
