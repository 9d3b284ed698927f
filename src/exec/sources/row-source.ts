import { type RowInput, RowSource } from '../../io/rows/source.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Schema } from '../../types/data-type.js';
import { type Opener, readThenFilter } from './sources.js';

export type { RowInput };

export function rowSource(input: RowInput, declared: Schema | undefined): Opener {
  return {
    async open(run, inspecting, demand) {
      const metrics = run.addMetrics('scan');
      const source = new RowSource(input, run.context(metrics), run.signal, inspecting);
      run.defer(() => source.close());
      const layout = await source.sample(declared);
      const schema = source.isEmpty ? assumeColumns(layout.schema, demand) : layout.schema;
      const total = Array.isArray(input) ? input.length : undefined;
      return {
        label: 'rows',
        schema,
        statistics: total === undefined ? undefined : { rows: total, columns: new Map() },
        read(step) {
          const progress: { fraction: number | undefined } = { fraction: total && 0 };
          run.progress.push(progress);
          return readThenFilter(run, step, schema, metrics, (fields) =>
            source.read(layout, fields, (rows) => {
              progress.fraction = total && rows / total;
            }),
          );
        },
      };
    },
  };
}
