import { type RowInput, RowSource } from '../../io/rows/source.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Schema } from '../../types/data-type.js';
import type { Source } from './source.js';

export type { RowInput };

export function rowSource(input: RowInput, declared: Schema | undefined): Source {
  return {
    async open({ run, id, inspecting, demand }) {
      const metrics = run.metrics.add(id, 'scan');
      const source = new RowSource(input, run.context(metrics), run.signal, inspecting);
      run.defer(() => source.close());
      const layout = await source.sample(declared);
      const schema = source.isEmpty ? assumeColumns(layout.schema, demand) : layout.schema;
      const total = Array.isArray(input) ? input.length : undefined;
      return {
        label: 'rows',
        schema,
        statistics: total === undefined ? undefined : { rows: total, columns: new Map() },
        metrics,
        scan({ fields }) {
          const progress: { fraction: number | undefined } = { fraction: total && 0 };
          run.metrics.progress.push(progress);
          const onRows = (rows: number): void => {
            progress.fraction = total && rows / total;
          };
          return { batches: () => source.read(layout, fields, onRows) };
        },
      };
    },
  };
}
