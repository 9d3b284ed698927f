// A Delta Lake or Iceberg table as a source. Its log gives the columns and the list of files, and the rest is a Parquet scan.

import { SpillwayError } from '../../errors/spillway-error.js';
import { LogLister } from '../../io/lakehouse/listing.js';
import { NO_SCHEMA_OPTIONS } from '../../io/lakehouse/parquet-file.js';
import type { EqualityDeletes, LogEntries, Snapshot } from '../../io/lakehouse/snapshot.js';
import { TableStore } from '../../io/lakehouse/table-store.js';
import { ParquetReader } from '../../io/parquet/table/table-reader.js';
import { describeAddress } from '../../io/store/address.js';
import type { Listing, TableContext, TableOptions } from '../../io/table/listing.js';
import type { PinnedSnapshot, PinnedTable } from '../../io/table/pinned.js';
import { Table } from '../../io/table/table.js';
import { columnAt, type LogicalExpression, type LogicalPlan } from '../../plan/logical/plan.js';
import type { Run } from '../run/run.js';
import type { LoggedSource, OpenSource, Source, SourceOpening } from './source.js';
import { openFiles } from './table-source.js';

/** All the uses of a source in one run see the same version of its table. */
const opened = new WeakMap<Run, Map<LoggedSource, Snapshot>>();

/** A store that closes with its run. */
export function storeFor(context: TableContext, access: TableStore['access']): TableStore {
  const store = new TableStore(access, context);
  context.defer(() => store.close());
  return store;
}

async function snapshotOf(
  { run, snapshot: pin }: SourceOpening,
  store: TableStore,
  source: LoggedSource,
): Promise<Snapshot> {
  const snapshots = opened.get(run) ?? new Map<LoggedSource, Snapshot>();
  const snapshot =
    snapshots.get(source) ??
    (source.format === 'delta'
      ? await (await import('../../io/delta/snapshot.js')).openDelta(store, source.table, source.options, pin)
      : await (await import('../../io/iceberg/snapshot.js')).openIceberg(store, source.table, source.options, pin));
  if (pin && pin.tableId !== snapshot.tableId)
    throw new SpillwayError('OBJECT_CHANGED', 'A table was replaced by another while the job ran. Run it again.');
  opened.set(run, snapshots.set(source, snapshot));
  run.versionsRead.set(source, [{ tableId: snapshot.tableId, version: snapshot.version }]);
  return snapshot;
}

function read(store: TableStore, listing: Listing, options: TableOptions): Promise<ParquetReader> {
  const table = new Table({ ...listing, close: () => store.close() }, options, store.context);
  store.context.defer(() => table.close());
  return new ParquetReader(table).open();
}

export async function openSnapshot(opening: SourceOpening, source: LoggedSource): Promise<OpenSource> {
  const { run, demand } = opening;
  const { format, table } = source;
  const label = `${format} ${typeof table === 'string' || table instanceof URL ? describeAddress(table) : table.label}`;
  let view: OpenSource['view'];
  let hidden: readonly string[] = [];
  let snapshotPin: PinnedSnapshot | undefined;

  async function open(context: TableContext, options: TableOptions): Promise<ParquetReader> {
    const store = storeFor(context, options);
    const snapshot = await snapshotOf(opening, store, source);
    snapshotPin = snapshot.pin;
    const lister = new LogLister(store, options, snapshot.fields, snapshot.partitionColumns);
    const files = await snapshot.plan(store, lister);
    const listing = await lister.list(files, opening.pinned?.files);
    const joins = (files.equalityDeletes?.() ?? []).map((deletes) => ({
      deletes,
      source: deleteFiles(`deletes of ${label}`, deletes, store),
    }));
    hidden = files.hidden.map(({ name }) => name);
    if (hidden.length > 0) view = (scan) => ({ op: 'drop', names: hidden, input: joins.reduce(withoutDeleted, scan) });
    return read(store, listing, options);
  }

  const unpruned = run.options.tuning.optimize ? {} : { demand: { ...demand, filters: [], bounded: undefined } };
  const files = await openFiles(
    { ...opening, ...unpruned },
    { label, options: source.options, isParquet: true, open },
    source,
  );
  // The version is pinned, so two uses may differ only in the files that they have ruled out.
  const pin = async (): Promise<PinnedTable> => ({ ...(await files.pin!()), snapshot: snapshotPin });
  const described = { ...files, listing: undefined, pin };
  return view
    ? { ...described, view, hidden, summary: undefined, rowPosition: undefined, table: undefined }
    : described;
}

/** Delete files as a source of their own. */
function deleteFiles(label: string, files: LogEntries, { access, vended }: TableStore): Source {
  async function open(context: TableContext, options: TableOptions): Promise<ParquetReader> {
    const store = storeFor(context, options);
    store.vended = vended;
    return read(store, await new LogLister(store, options, [], []).list(files), options);
  }
  const { s3, anonymous, read: settings } = access;
  const options = { ...NO_SCHEMA_OPTIONS, s3, anonymous, read: settings };
  return { format: 'opened', open: (opening) => openFiles(opening, { label, options, isParquet: true, open }) };
}

/** The rows for which the delete files have no row with the same keys and a later sequence number. */
function withoutDeleted(
  rows: LogicalPlan,
  { deletes, source }: { deletes: EqualityDeletes; source: Source },
): LogicalPlan {
  const { sequence } = deletes;
  const keys = deletes.keys.map((path) => ({ name: path[0]!, expression: columnAt(path) }));
  const latest: LogicalExpression = { op: 'aggregate', fn: 'max', args: [{ op: 'column', name: sequence }] };
  const names = keys.map(({ name }) => name);
  const right: LogicalPlan = {
    op: 'aggregate',
    input: { op: 'derive', input: { op: 'source', source }, columns: keys },
    keys: names,
    columns: [{ name: sequence, expression: latest }],
  };
  const [written, deleted] = (['left', 'right'] as const).map(
    (side) => ({ op: 'column', name: sequence, side }) as const,
  );
  const on = names.map((name) => [`${name} key`, name] as const);
  const input: LogicalPlan = {
    op: 'derive',
    input: rows,
    columns: keys.map((key) => ({ ...key, name: `${key.name} key` })),
  };
  const where: LogicalExpression = { op: 'compare', how: 'lt', args: [written!, deleted!] };
  const kept: LogicalPlan = { op: 'join', type: 'anti', input, right, on, where, nullsEqual: true, suffix: ' deleted' };
  return { op: 'drop', input: kept, names: on.map(([name]) => name) };
}
