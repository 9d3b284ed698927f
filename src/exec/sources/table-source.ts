import { isByteStream, STREAM_NAME } from '../../io/fetch/byte-stream.js';
import { ParquetReader } from '../../io/parquet/table/table-reader.js';
import { summarizeTable } from '../../io/parquet/table/table-summary.js';
import { describeLocation } from '../../io/store/open/locations.js';
import { estimateTable } from '../../io/table/estimate.js';
import { Table } from '../../io/table/table.js';
import type { Field } from '../../types/data-type.js';
import type { OpenSource, SourceOpening } from './source.js';
import { FORMATS, type Format, type TableSource } from './table-formats.js';
import { scanTable } from './table-scans.js';

/** The names of the columns that say where a row is, unless the user has asked for them under others. */
const HIDDEN = { row: '(row index)', file: '(file name)' };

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
  const mayScanTwice = format === 'parquet' && demand.limited === 'sorted';
  const position = {
    rowIndexColumn: options.rowIndexColumn ?? HIDDEN.row,
    fileColumn: options.fileColumn ?? HIDDEN.file,
  };
  const reader = await Table.open(
    files,
    await FORMATS[format](),
    mayScanTwice ? { ...options, ...position } : options,
    context,
  );
  run.defer(() => reader.table.close());
  if ('fraction' in reader) run.metrics.progress.push(reader);
  const parquet = reader instanceof ParquetReader ? reader : undefined;
  const isPosition = ({ name }: Field): boolean =>
    name === position.rowIndexColumn || (name === position.fileColumn && reader.table.candidates.length > 1);
  const rowPosition = mayScanTwice && parquet ? reader.schema.filter(isPosition) : undefined;
  const wantsSummary = parquet && demand.bounded && demand.named.size > 0 && !inspecting && run.options.tuning.optimize;
  return {
    label: `${format} ${isByteStream(files) ? STREAM_NAME : describeLocation(files)}`,
    schema: mayScanTwice
      ? reader.schema.filter(({ name }) => name !== HIDDEN.row && name !== HIDDEN.file)
      : reader.schema,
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

function hasAllFiles({ candidates, files, listing }: Table): boolean {
  return candidates.length === files.length && listing.skipped.length === 0;
}
