import { isByteStream, STREAM_NAME } from '../../io/fetch/byte-stream.js';
import { describeLocation } from '../../io/store/open/locations.js';
import { estimateTable } from '../../io/table/estimate.js';
import { Table } from '../../io/table/table.js';
import type { OpenSource, SourceOpening } from './source.js';
import { FORMATS, type Format, type TableSource } from './table-formats.js';
import { scanTable } from './table-scans.js';

export async function openTable<Name extends Format>(
  { run, id, inspecting, demand }: SourceOpening,
  { format, files, options }: TableSource<Name>,
): Promise<OpenSource> {
  const { budget, signal } = run;
  const { account, reads: counters } = run.metrics.addReadAhead(id);
  const metrics = run.metrics.add(id, 'scan');
  const defer = run.defer.bind(run);
  const context = { account, scan: run.context(metrics), budget, signal, counters, demand, inspecting, defer };
  const reader = await Table.open(files, await FORMATS[format](), options, context);
  run.defer(() => reader.table.close());
  if ('fraction' in reader) run.metrics.progress.push(reader);
  return {
    label: `${format} ${isByteStream(files) ? STREAM_NAME : describeLocation(files)}`,
    schema: reader.schema,
    statistics: demand.sized ? await estimateTable(reader) : undefined,
    listing: () => reader.table.versions(),
    metrics,
    scan: (request) => scanTable(run, reader, request),
  };
}
