import { SpillwayError } from '../../errors/spillway-error.js';
import { isByteStream, STREAM_NAME } from '../../io/fetch/byte-stream.js';
import { ParquetReader } from '../../io/parquet/table/table-reader.js';
import { summarizeTable } from '../../io/parquet/table/table-summary.js';
import type { Location } from '../../io/store/open/locations.js';
import { describeLocation } from '../../io/store/open/locations.js';
import { estimateTable } from '../../io/table/estimate.js';
import type { TableContext, TableOptions } from '../../io/table/listing.js';
import { pinTable } from '../../io/table/pinned.js';
import { Table } from '../../io/table/table.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { type Field, namesOf } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { WORTH_A_WORKER } from '../parallel/worker-channel.js';
import type { Run } from '../run/run.js';
import type { OpenSource, SourceOpening } from './source.js';
import { FORMATS, type Format, type TableSource } from './table-formats.js';
import { type AnyReader, scanTable } from './table-scans.js';

/** The names of the columns that say where a row is, unless the user has asked for them under others. */
const HIDDEN = { row: '(row index)', file: '(file name)' };

/** Even a few columns of a table with so many stored bytes are worth a worker. */
const LARGE_TABLE = 4 * WORTH_A_WORKER;

const isHidden = (name: string | undefined): boolean => name === HIDDEN.row || name === HIDDEN.file;

interface Position {
  readonly rowIndexColumn: string;
  readonly fileColumn: string;
}

/** Files of any format, however they are found. */
export interface FileSource {
  readonly label: string;
  readonly options: TableOptions;
  readonly isParquet: boolean;
  /** The options may add columns to those above. */
  open(context: TableContext, options: TableOptions): Promise<AnyReader>;
}

/** What a run lends to a table, under the id of its source. */
export function tableContext({ run, id, inspecting, demand }: SourceOpening): {
  context: TableContext;
  metrics: MetricsHandle;
} {
  const { budget, signal } = run;
  const { account, reads: counters } = run.metrics.addReadAhead(id);
  const metrics = run.metrics.add(id, 'scan');
  const defer = run.defer.bind(run);
  return {
    context: { account, scan: run.context(metrics), budget, signal, counters, demand, inspecting, defer },
    metrics,
  };
}

export async function openTable<Name extends Format>(
  opening: SourceOpening,
  source: TableSource<Name>,
): Promise<OpenSource> {
  const { format, files, options } = source;
  const tableFormat = await FORMATS[format]();
  const label = `${format} ${isByteStream(files) ? STREAM_NAME : describeLocation(files)}`;
  const open: FileSource['open'] = (context, added) =>
    opening.pinned
      ? Table.reopen(files as Location, opening.pinned, tableFormat, options, context)
      : Table.open(files, tableFormat, { ...options, ...added }, context);
  return openFiles(opening, { label, options, isParquet: format === 'parquet', open }, source);
}

/** `identity` is the same object for all the openings of one table. */
export async function openFiles(opening: SourceOpening, source: FileSource, identity?: object): Promise<OpenSource> {
  const { run, inspecting, demand } = opening;
  const { label, options } = source;
  const { context, metrics } = tableContext(opening);
  const open = (added?: Position) => source.open(context, { ...options, ...added });
  const position = source.isParquet && demand.limited === 'sorted' ? positionFor(options, demand) : undefined;
  // The files may have a column with a hidden name. Any other mismatch is met again without those names.
  const positioned = position && (await open(position).catch(ignoreMismatch));
  const reader = positioned ?? (await open());
  run.defer(() => reader.table.close());
  if (!inspecting && needsMostRows(demand)) await startWorkerIfLarge(run, reader.table);
  if ('fraction' in reader) run.metrics.progress.push(reader);
  const parquet = reader instanceof ParquetReader ? reader : undefined;
  const isPosition = ({ name }: Field): boolean =>
    name === position?.rowIndexColumn || (name === position?.fileColumn && reader.table.candidates.length > 1);
  const rowPosition = positioned && parquet ? reader.schema.filter(isPosition) : undefined;
  const wantsSummary = parquet && demand.bounded && !inspecting && run.options.tuning.optimize;
  return {
    label,
    schema: positioned ? reader.schema.filter(({ name }) => !isHidden(name)) : reader.schema,
    statistics: demand.sized ? await estimateTable(reader) : undefined,
    summary: wantsSummary ? await summarizeTable(parquet, demand.named, demand.bounded) : undefined,
    rowPosition,
    table: parquet && hasAllFiles(reader.table) ? identity : undefined,
    listing: () => reader.table.versions(),
    skippedFolders: () => Array.from(reader.table.listing.skipped, ({ name }) => name),
    pin: () => pinTable(reader),
    metrics,
    scan: (request) =>
      scanTable(run, reader, { ...request, keepsOpen: rowPosition && request.fields.some(isPosition) }),
  };
}

function needsMostRows({ limited, bounded, named, others }: Demand): boolean {
  return limited !== 'in order' && !bounded && (others || named.size > 0);
}

/** A worker takes about as long to load as a process's first run takes to plan, so the two overlap. */
async function startWorkerIfLarge({ engine, memory }: Run, table: Table): Promise<void> {
  if (memory.threads === 1 || engine.workers.length > 0) return;
  if ((await table.sizeOf(table.candidates)) > LARGE_TABLE) engine.ensureWorkers(1);
}

/** The options that add the columns which say where a row is, unless the user has another use for a hidden name. */
function positionFor(options: TableOptions, { named }: Demand): Position | undefined {
  const { rowIndexColumn, fileColumn, schema = [], partitions } = options;
  const declared = namesOf([...schema, ...(partitions || [])]);
  if ([rowIndexColumn, fileColumn, ...declared, ...named].some(isHidden)) return undefined;
  return { rowIndexColumn: rowIndexColumn ?? HIDDEN.row, fileColumn: fileColumn ?? HIDDEN.file };
}

function ignoreMismatch(error: unknown): undefined {
  if (!(error instanceof SpillwayError && error.code === 'SCHEMA_MISMATCH')) throw error;
}

function hasAllFiles({ candidates, files, listing }: Table): boolean {
  return candidates.length === files.length && listing.skipped.length === 0 && !listing.log?.filesSkipped;
}
