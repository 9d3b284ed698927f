import type { Batches } from '../../compute/column/column.js';
import { type ArrowInput, ArrowSource, type ExpectedBatches } from '../../io/arrow/source.js';
import { arrowStatistics } from '../../io/arrow/statistics.js';
import { type ByteInput, type ByteOptions, ByteSource } from '../../io/fetch/byte-source.js';
import { checkReadOptions, type ReadOptions } from '../../io/fetch/read-options.js';
import { ParquetScan } from '../../io/parquet/scan/scan.js';
import { ParquetTable } from '../../io/parquet/table/table-reader.js';
import {
  describeLocation,
  type Location,
  type LocationOptions,
  type StoreOptions,
} from '../../io/store/open/locations.js';
import { checkSchemaOptions, type SchemaOptions } from '../../io/table/schema-options.js';
import { Counters } from '../../memory/counters.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { columnReference } from '../../plan/bound/expressions.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { scanFields } from '../../plan/bound/scan-fields.js';
import type { SourceDescription } from '../../plan/statistics/source-description.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { exchange } from '../parallel/exchange.js';
import { measured, onlyCounts } from '../parallel/fragment.js';
import { Flow, onAllThreads, onCallingThread, type Start } from '../physical/flow.js';
import type { Run } from '../run/run.js';

export type { ArrowInput, Location, LocationOptions, ReadOptions, StoreOptions };

/** Rows without columns take no memory, so where they are only counted, a row group is one batch. */
const WHOLE_SPLITS = { rows: Infinity, bytes: Infinity };

export interface ParquetSourceOptions extends LocationOptions, Omit<SchemaOptions, 'schema'> {
  readonly schema: Schema | undefined;
  readonly read?: ReadOptions;
}

/** A source for the length of one run, which closes it. */
export interface OpenSource extends Omit<SourceDescription, 'id'> {
  read(step: BoundStep<'scan'>): Flow;
}

/** Where a pipeline's rows come from. With `inspecting`, only the schema is wanted, so a stream must not be used up. */
export interface Source {
  /** Whether it decodes files, which takes more memory than rows or batches that are handed to it. */
  readonly readsFiles?: boolean;
  open(run: Run, inspecting: boolean, demand: Demand): Promise<OpenSource>;
}

export function parquetSource(location: Location, { read, ...rest }: ParquetSourceOptions): Source {
  const options = { ...rest, read: checkReadOptions(read) };
  checkSchemaOptions(options);
  return {
    readsFiles: true,
    async open(run, inspecting, demand) {
      const { budget, signal } = run;
      const { account, reads } = run.readAhead();
      const table = await ParquetTable.open(location, options, {
        account,
        budget,
        signal,
        counters: reads,
        demand,
        inspecting,
      });
      run.defer(() => table.close());
      return {
        label: `parquet ${describeLocation(location)}`,
        schema: table.schema,
        statistics: table.statistics,
        listing: () => table.listing(),
        read(step) {
          const metrics = run.addMetrics('scan');
          const counters = new Counters(run.allocator, metrics.counters);
          const scan = new ParquetScan(table, step, {
            reads,
            counters,
            prune: run.options.tuning.optimize,
            pageRoom: () => run.pageRoom,
          });
          const input = { kind: 'row groups', task: scan.task } as const;
          const start: Start = (operators) =>
            exchange(run, scan, {
              input,
              metrics,
              operators,
              settings: onlyCounts(scan.task, operators) ? { ...run.settings, limits: WHOLE_SPLITS } : run.settings,
            });
          return new Flow(run, step.schema, start, (name, conditions) => {
            const column = columnReference(step.schema.find((field) => field.name === name)!);
            scan.narrow(() => conditions(column));
          });
        },
      };
    },
  };
}

export function arrowSource(input: ArrowInput): Source {
  return { open: (run, inspecting, demand) => openArrow(run, input, inspecting, demand) };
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

/** Opens the bytes of a location or a stream until the run closes. */
export async function openBytes(
  run: Run,
  input: ByteInput,
  options: ByteOptions,
  inspecting: boolean,
): Promise<ByteSource> {
  const { budget, signal } = run;
  const { account, reads: counters } = run.readAhead();
  const bytes = await ByteSource.open(input, options, { account, budget, signal, counters, inspecting });
  run.defer(() => bytes.close());
  run.progress.push(bytes);
  return bytes;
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
