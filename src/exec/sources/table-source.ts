import type { CsvReadOptions } from '../../io/csv/read-options.js';
import { CsvReader } from '../../io/csv/reader.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { isByteStream, STREAM_NAME } from '../../io/fetch/byte-stream.js';
import { IPC_FORMAT } from '../../io/ipc/table-reader.js';
import { NdjsonReader } from '../../io/json/reader.js';
import { ParquetScan } from '../../io/parquet/scan/scan.js';
import { PARQUET_FORMAT, type ParquetReader } from '../../io/parquet/table/table-reader.js';
import { describeLocation } from '../../io/store/open/locations.js';
import { estimateTable } from '../../io/table/estimate.js';
import type { SequentialReader, TableFormat } from '../../io/table/format.js';
import type { TableOptions } from '../../io/table/listing.js';
import { Table } from '../../io/table/table.js';
import type { TextSettings } from '../../io/text/options.js';
import { textFormat } from '../../io/text/table-reader.js';
import { Counters } from '../../memory/counters.js';
import { forPruning } from '../../plan/statistics/pruning.js';
import type { Run } from '../run/run.js';
import type { OpenSource, Scan, ScanRequest, SourceOpening } from './source.js';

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
  { run, id, inspecting, demand }: SourceOpening,
  { format, files, options }: TableSource<Name>,
): Promise<OpenSource> {
  const { budget, signal } = run;
  const { account, reads: counters } = run.metrics.addReadAhead(id);
  const metrics = run.metrics.add(id, 'scan');
  const defer = run.defer.bind(run);
  const context = { account, scan: run.context(metrics), budget, signal, counters, demand, inspecting, defer };
  const reader = await Table.open(files, FORMATS[format], options, context);
  run.defer(() => reader.table.close());
  if ('fraction' in reader) run.metrics.progress.push(reader);
  return {
    label: `${format} ${isByteStream(files) ? STREAM_NAME : describeLocation(files)}`,
    schema: reader.schema,
    statistics: demand.sized ? await estimateTable(reader) : undefined,
    listing: () => reader.table.versions(),
    metrics,
    scan: (request) => ('read' in reader ? scanInOrder(reader, request) : scanRowGroups(run, reader, request)),
  };
}

function scanInOrder(reader: SequentialReader, { step, fields }: ScanRequest): Scan {
  return {
    async *batches(context) {
      yield* reader.read(context, fields, await reader.table.filesFor(step.filters.flatMap(forPruning)));
    },
  };
}

function scanRowGroups(run: Run, reader: ParquetReader, { step, metrics, bounds }: ScanRequest): Scan {
  const scan = new ParquetScan(reader, step, {
    counters: new Counters(run.allocator, metrics.counters),
    prune: run.options.tuning.optimize,
    pageRoom: () => run.memory.pageRoom,
  });
  for (const conditions of bounds) scan.narrow(conditions);
  return { input: { kind: 'row groups', task: scan.task }, splits: scan, appliesFilters: true };
}
