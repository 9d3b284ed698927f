import type { Batches } from '../../compute/column/column.js';
import { type ArrowInput, ArrowSource, type ExpectedBatches } from '../../io/arrow/source.js';
import { arrowStatistics } from '../../io/arrow/statistics.js';
import type { Progression } from '../../io/range.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { columnReference } from '../../plan/bound/expressions.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { scanFields } from '../../plan/bound/scan-fields.js';
import type { SourceDescription } from '../../plan/statistics/source-description.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { measured } from '../parallel/fragment.js';
import { Flow, onAllThreads, onCallingThread, type Start } from '../physical/flow.js';
import type { Run } from '../run/run.js';
import { rangeSource } from './range-source.js';
import { type RowInput, rowSource } from './row-source.js';
import { openTable, type TableSource } from './table-source.js';

/** A source for the length of one run, which closes it. */
export interface OpenSource extends Omit<SourceDescription, 'id'> {
  read(step: BoundStep<'scan'>): Flow;
}

export type Source =
  | TableSource
  | { readonly format: 'batches'; readonly input: ArrowInput }
  | { readonly format: 'rows'; readonly input: RowInput; readonly declared: Schema | undefined }
  | { readonly format: 'range'; readonly values: Progression };

export async function openSource(source: Source, run: Run, inspecting: boolean, demand: Demand): Promise<OpenSource> {
  if (source.format === 'batches') return openArrow(run, source.input, inspecting, demand);
  if (source.format === 'rows') return rowSource(source.input, source.declared).open(run, inspecting, demand);
  if (source.format === 'range') return rangeSource(source.values).open(run, inspecting, demand);
  return openTable(source, run, inspecting, demand);
}

export interface Opener {
  open(run: Run, inspecting: boolean, demand: Demand): Promise<OpenSource>;
}

/** Opens batches from other code until the run closes. `given` is what that code was given, if it is a callback. */
export async function openArrow(
  run: Run,
  input: ArrowInput,
  inspecting: boolean,
  demand: Demand,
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
    read(step) {
      const progress = { fraction: undefined as number | undefined };
      run.progress.push(progress);
      const metrics = run.addMetrics('scan');
      return readThenFilter(run, step, schema, metrics, (fields) =>
        source.read(run.context(metrics), fields, run.signal, progress),
      );
    },
  };
}

/** Carries out a scan step for a source that can choose columns but cannot filter. */
export function readThenFilter(
  run: Run,
  step: BoundStep<'scan'>,
  schema: Schema,
  metrics: MetricsHandle,
  read: (fields: Schema) => Batches,
): Flow {
  const fields = scanFields(step, schema);
  // A stream is pulled no further than its consumer needs, unless a step is going to need all of it.
  const start: Start = (operators) =>
    operators.some(({ op, metrics }) => metrics.blocking && op !== 'join')
      ? onAllThreads(run, metrics, read(fields), operators)
      : onCallingThread(run, measured(read(fields), run.context(metrics)), operators);
  return filtered(run, step, fields, start);
}

/** Carries out a scan step, given a way to start the rows with its `scanFields`. */
export function filtered(run: Run, step: BoundStep<'scan'>, fields: Schema, start: Start): Flow {
  const flow = step.filters.reduce(
    (before, condition) => before.through({ op: 'filter', condition }, fields),
    new Flow(run, fields, start),
  );
  return fields.length === step.schema.length
    ? flow
    : flow.through({ op: 'project', expressions: step.schema.map(columnReference) }, step.schema);
}
