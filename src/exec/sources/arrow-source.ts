import { type ArrowInput, ArrowSource, type ExpectedBatches } from '../../io/arrow/source.js';
import { arrowStatistics } from '../../io/arrow/statistics.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Schema } from '../../types/data-type.js';
import type { OpenSource, SourceOpening } from './source.js';

/** Opens batches from other code until the run closes. `given` is what that code was given, if it is a callback. */
export async function openArrow(
  { run, inspecting, demand }: SourceOpening,
  input: ArrowInput,
  expectations: ExpectedBatches = {},
  given?: Schema,
): Promise<OpenSource> {
  const source = await ArrowSource.open(input, run.signal, inspecting, { ...expectations, wantsAll: demand.others });
  run.defer(() => source.close());
  const schema = source.isEmpty ? assumeColumns(source.schema, demand, given) : source.schema;
  return {
    label: 'arrow',
    schema,
    statistics: arrowStatistics(input),
    scan({ fields }) {
      const progress = { fraction: undefined as number | undefined };
      run.metrics.progress.push(progress);
      return { batches: (context) => source.read(context, fields, run.signal, progress) };
    },
  };
}
