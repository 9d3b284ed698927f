import { SpillwayError } from '../../errors/spillway-error.js';
import { isByteStream, STREAM_NAME } from '../../io/fetch/byte-stream.js';
import { ParquetReader } from '../../io/parquet/table/table-reader.js';
import { summarizeTable } from '../../io/parquet/table/table-summary.js';
import { describeLocation } from '../../io/store/open/locations.js';
import { estimateTable } from '../../io/table/estimate.js';
import type { TableOptions } from '../../io/table/listing.js';
import { Table } from '../../io/table/table.js';
import type { Demand } from '../../plan/binder/columns/demand.js';
import { type Field, namesOf } from '../../types/data-type.js';
import { WORTH_A_WORKER } from '../parallel/worker-channel.js';
import type { Run } from '../run/run.js';
import type { OpenSource, SourceOpening } from './source.js';
import { FORMATS, type Format, type TableSource } from './table-formats.js';
import { scanTable } from './table-scans.js';

/** The names of the columns that say where a row is, unless the user has asked for them under others. */
const HIDDEN = { row: '(row index)', file: '(file name)' };

/** Even a few columns of a table with so many stored bytes are worth a worker. */
const LARGE_TABLE = 4 * WORTH_A_WORKER;

const isHidden = (name: string | undefined): boolean => name === HIDDEN.row || name === HIDDEN.file;

interface Position {
  readonly rowIndexColumn: string;
  readonly fileColumn: string;
}

export async function openTable<Name extends Format>(
  { run, id, inspecting, demand }: SourceOpening,
  source: TableSource<Name>,
): Promise<OpenSource> {
  const { format, files, options } = source;
  const { budget, signal } = run;
  const { account, reads: counters } = run.metrics.addReadAhead(id);
  const metrics = run.metrics.add(id, 'scan');
  const defer = run.defer.bind(run);
  const context = { account, scan: run.context(metrics), budget, signal, counters, demand, inspecting, defer };
  const tableFormat = await FORMATS[format]();
  const open = (added?: Position) => Table.open(files, tableFormat, { ...options, ...added }, context);
  const position = format === 'parquet' && demand.limited === 'sorted' ? positionFor(options, demand) : undefined;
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
  const wantsSummary = parquet && demand.bounded && demand.named.size > 0 && !inspecting && run.options.tuning.optimize;
  return {
    label: `${format} ${isByteStream(files) ? STREAM_NAME : describeLocation(files)}`,
    schema: positioned ? reader.schema.filter(({ name }) => !isHidden(name)) : reader.schema,
    statistics: demand.sized ? await estimateTable(reader) : undefined,
    summary: wantsSummary ? await summarizeTable(parquet, demand.named, demand.bounded) : undefined,
    rowPosition,
    table: parquet && hasAllFiles(reader.table) ? source : undefined,
    listing: () => reader.table.versions(),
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
  return candidates.length === files.length && listing.skipped.length === 0;
}
