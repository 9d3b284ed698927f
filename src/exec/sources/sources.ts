import { type ArrowInput, ArrowSource, type ExpectedBatches } from '../../io/arrow/source.js';
import { arrowStatistics } from '../../io/arrow/statistics.js';
import { type ByteInput, type ByteOptions, ByteSource } from '../../io/fetch/byte-source.js';
import { checkReadOptions, type ReadOptions } from '../../io/fetch/read-options.js';
import { ParquetScan } from '../../io/parquet/scan/scan.js';
import { checkSchemaOptions, type SchemaOptions } from '../../io/parquet/table/schema-options.js';
import { ParquetTable } from '../../io/parquet/table/table.js';
import {
  describeLocation,
  type Location,
  type LocationOptions,
  type StoreOptions,
} from '../../io/store/open/locations.js';
import { Counters } from '../../memory/counters.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import type { Schema } from '../../types/data-type.js';
import type { OpenSource, Source, SourceOpening } from './source.js';

export type { ArrowInput, Location, LocationOptions, ReadOptions, StoreOptions };

export interface ParquetSourceOptions extends LocationOptions, Omit<SchemaOptions, 'schema'> {
  readonly schema: Schema | undefined;
  readonly read?: ReadOptions;
}

export function parquetSource(location: Location, { read, ...rest }: ParquetSourceOptions): Source {
  const options = { ...rest, read: checkReadOptions(read) };
  checkSchemaOptions(options);
  return {
    readsFiles: true,
    async open({ run, id, inspecting, demand }) {
      const { budget, signal } = run;
      const { account, reads } = run.metrics.addReadAhead(id);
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
        scan({ step, metrics, bounds }) {
          const scan = new ParquetScan(table, step, {
            reads,
            counters: new Counters(run.allocator, metrics.counters),
            prune: run.options.tuning.optimize,
            pageRoom: () => run.memory.pageRoom,
          });
          for (const conditions of bounds) scan.narrow(conditions);
          return { input: { kind: 'row groups', task: scan.task }, splits: scan, appliesFilters: true };
        },
      };
    },
  };
}

export function arrowSource(input: ArrowInput): Source {
  return { open: (opening) => openArrow(opening, input) };
}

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

/** Opens the bytes of a location or a stream until the run closes. */
export async function openBytes(
  { run, id, inspecting }: SourceOpening,
  input: ByteInput,
  options: ByteOptions,
): Promise<ByteSource> {
  const { budget, signal } = run;
  const { account, reads: counters } = run.metrics.addReadAhead(id);
  const bytes = await ByteSource.open(input, options, { account, budget, signal, counters, inspecting });
  run.defer(() => bytes.close());
  run.metrics.progress.push(bytes);
  return bytes;
}
