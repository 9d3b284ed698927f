import { expectedRows, type RowInput, RowSource } from '../../io/rows/source.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Schema } from '../../types/data-type.js';
import type { OpenSource, SourceOpening } from './source.js';

export async function openRows(
  { run, id, inspecting, demand }: SourceOpening,
  input: RowInput,
  declared: Schema | undefined,
): Promise<OpenSource> {
  const metrics = run.metrics.add(id, 'scan');
  const source = new RowSource(input, run.context(metrics), run.signal, inspecting);
  run.defer(() => source.close());
  const layout = await source.sample(declared);
  const schema = source.isEmpty ? assumeColumns(layout.schema, demand) : layout.schema;
  const total = expectedRows(input);
  return {
    label: 'rows',
    schema,
    statistics: total === undefined ? undefined : { rows: total, columns: new Map() },
    metrics,
    scan({ fields }) {
      const progress: { fraction: number | undefined } = { fraction: total && 0 };
      run.metrics.progress.push(progress);
      const onRows = (rows: number): void => {
        progress.fraction = total && Math.min(1, rows / total);
      };
      return { batches: () => source.read(layout, fields, onRows) };
    },
  };
}
