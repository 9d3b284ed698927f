import type { CsvReadOptions } from '../../io/csv/read-options.js';
import { CsvReader } from '../../io/csv/reader.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { isByteStream, STREAM_NAME } from '../../io/fetch/byte-stream.js';
import { IPC_FORMAT } from '../../io/ipc/table-reader.js';
import { NdjsonReader } from '../../io/json/reader.js';
import { ParquetScan } from '../../io/parquet/scan/scan.js';
import { PARQUET_FORMAT, ParquetReader } from '../../io/parquet/table/table-reader.js';
import { describeLocation } from '../../io/store/open/locations.js';
import { estimateTable } from '../../io/table/estimate.js';
import type { SequentialReader, TableFormat } from '../../io/table/format.js';
import { providerOf, type TableOptions } from '../../io/table/listing.js';
import { Table } from '../../io/table/table.js';
import type { TextSettings } from '../../io/text/options.js';
import { textFormat } from '../../io/text/table-reader.js';
import { Counters } from '../../memory/counters.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { columnReference } from '../../plan/bound/expressions.js';
import { exchange } from '../parallel/exchange.js';
import { onlyCounts } from '../parallel/fragment.js';
import { Flow, type Start } from '../physical/flow.js';
import type { Run } from '../run/run.js';
import { type OpenSource, readThenFilter } from './sources.js';

const WHOLE_SPLITS = { rows: Infinity, bytes: Infinity };

/** The checked options of each format. */
interface FormatOptions {
  readonly parquet: TableOptions;
  readonly csv: TableOptions & TextSettings & CsvReadOptions;
  readonly ndjson: TableOptions & TextSettings;
  readonly arrow: TableOptions;
}

type Format = keyof FormatOptions;

/** Files of one format. Over paths it is plain data, unless its options refer to an S3 client. */
export type TableSource<Name extends Format = Format> = {
  [Each in Name]: { readonly format: Each; readonly files: ByteInput; readonly options: FormatOptions[Each] };
}[Name];

const FORMATS: { [Name in Format]: TableFormat<FormatOptions[Name], ParquetReader | SequentialReader> } = {
  parquet: PARQUET_FORMAT,
  csv: textFormat((options, expected) => new CsvReader(options, expected)),
  ndjson: textFormat((_, expected) => new NdjsonReader(expected)),
  arrow: IPC_FORMAT,
};

export async function openTable<Name extends Format>(
  { format, files, options }: TableSource<Name>,
  run: Run,
  inspecting: boolean,
  demand: Demand,
): Promise<OpenSource> {
  const { budget, signal } = run;
  const { account, reads } = run.readAhead();
  const metrics = run.addMetrics('scan');
  const scan = run.context(metrics);
  const defer = run.defer.bind(run);
  const context = { account, scan, budget, signal, counters: reads, demand, inspecting, defer };
  const provider = providerOf(files, FORMATS[format], options, context);
  const reader = await Table.open(provider, FORMATS[format], options, context);
  const { table, schema } = reader;
  run.defer(() => table.close());
  if (!(reader instanceof ParquetReader)) run.progress.push(reader);
  return {
    label: `${format} ${isByteStream(files) ? STREAM_NAME : describeLocation(files)}`,
    schema,
    statistics: demand.sized ? await estimateTable(reader) : undefined,
    listing: () => table.versions(),
    read(step) {
      if (!(reader instanceof ParquetReader))
        return readThenFilter(run, step, schema, metrics, async function* (fields) {
          yield* reader.read(run.context(metrics), fields, await table.filesFor(step.filters));
        });
      const counters = new Counters(run.allocator, metrics.counters);
      const scan = new ParquetScan(reader, step, {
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
}
