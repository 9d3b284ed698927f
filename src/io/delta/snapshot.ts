// A Delta table as the table layer takes it.

import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { boundsOfConstant } from '../../plan/statistics/pruning.js';
import { offsetsOf } from '../../types/time-zones.js';
import type { FileBounds } from '../lakehouse/bounds.js';
import { type LogField, pathsBelow } from '../lakehouse/fields.js';
import { type Relocation, tableLocation } from '../lakehouse/paths.js';
import { asCount, asText, type JsonObject } from '../lakehouse/shapes.js';
import type { LogEntry, Snapshot } from '../lakehouse/snapshot.js';
import type { TableStore } from '../lakehouse/table-store.js';
import type { PinnedSnapshot } from '../table/pinned.js';
import { deletedRows } from './deletion-vectors.js';
import { type DeltaLog, locationIn, readLog, tableIdOf } from './log.js';
import { partitionValueReader } from './partition-values.js';
import { replayFiles } from './replay.js';
import { boundsIn, parseStatistics, rowsIn } from './statistics.js';
import { versionAt } from './time-travel.js';

/** What `scanDelta` takes besides the options of any table, checked. */
export interface DeltaReadSettings {
  readonly version: number | undefined;
  /** In milliseconds. */
  readonly timestamp: number | undefined;
  readonly timeZone: string | undefined;
  readonly relocate: Relocation | undefined;
}

/** The fields of an `add` action that a scan needs, apart from its statistics. */
export const FILE_FIELDS: readonly string[] = ['path', 'size', 'partitionValues', 'deletionVector'];

/** What all the files of a snapshot are read by. */
interface Layout {
  readonly log: DeltaLog;
  readonly values: ReadonlyMap<LogField, (action: JsonObject) => Scalar>;
  readonly storedPaths: ReadonlyMap<LogField, readonly string[]>;
}

class AddedFile implements LogEntry {
  readonly #action: JsonObject;
  readonly #layout: Layout;
  #parsed: { readonly statistics: unknown } | undefined;

  constructor(action: JsonObject, layout: Layout) {
    this.#action = action;
    this.#layout = layout;
  }

  get size(): number {
    return asCount(this.#action.size, "A file's size");
  }

  get rows(): number | undefined {
    return rowsIn(this.#statistics);
  }

  get deletes(): unknown {
    return this.#action.deletionVector ?? undefined;
  }

  locate(): string {
    return locationIn(this.#layout.log, asText(this.#action.path, "A file's path"));
  }

  constantOf(field: LogField): Scalar | undefined {
    return this.#layout.values.get(field)?.(this.#action);
  }

  boundsOf(field: LogField): FileBounds | undefined {
    const value = this.constantOf(field);
    if (value !== undefined) return boundsOfConstant(value, field.type);
    const statistics = this.#statistics;
    return statistics ? boundsIn(statistics, this.#layout.storedPaths.get(field)!, field.type) : undefined;
  }

  get #statistics(): unknown {
    this.#parsed ??= { statistics: parseStatistics(this.#action.stats) };
    return this.#parsed.statistics;
  }
}

async function logFor(store: TableStore, root: string, settings: DeltaReadSettings): Promise<DeltaLog> {
  const log = await readLog(store, root, settings);
  if (!log)
    throw new SpillwayError(
      'NOT_FOUND',
      `${quote(root)} is not a Delta table: it has no commits in _delta_log/. Plain files are read by scanParquet, and Iceberg by scanIceberg.`,
    );
  const version = settings.timestamp === undefined ? log.version : await versionAt(store, log, settings.timestamp);
  return version === log.version ? log : logFor(store, root, { ...settings, version, timestamp: undefined });
}

export async function openDelta(
  store: TableStore,
  location: string | URL,
  settings: DeltaReadSettings,
  pin?: PinnedSnapshot,
): Promise<Snapshot> {
  const wanted = pin ? { ...settings, version: Number(pin.version), timestamp: undefined } : settings;
  const log = await logFor(store, tableLocation(location), wanted);
  const tableId = await tableIdOf(log);
  const { fields, partitionColumns } = log.metadata;
  const offsets = settings.timeZone === undefined ? undefined : offsetsOf(settings.timeZone);
  const layout: Layout = {
    log,
    values: new Map(partitionColumns.map((field) => [field, partitionValueReader(field, offsets)])),
    storedPaths: new Map(
      pathsBelow(fields).map((path) => [path.at(-1)!, path.map(({ storedNames }) => storedNames[0]!)]),
    ),
  };

  async function* entries(from: TableStore, statistics: boolean): AsyncGenerator<LogEntry[]> {
    const wants = (name: string): boolean => FILE_FIELDS.includes(name) || (statistics && name === 'stats');
    for await (const actions of replayFiles(from, log, { kinds: ['add'], wants }))
      yield actions.map(({ body }) => new AddedFile(body, layout));
  }

  return {
    tableId,
    pin: { tableId, version: String(log.version) },
    version: (settings.version ?? settings.timestamp) === undefined ? String(log.version) : undefined,
    fields,
    partitionColumns,
    plan: async (from, { statistics }) => ({
      hidden: [],
      constants: partitionColumns,
      entries: entries(from, statistics),
      deletedRows: (descriptor, rows) => deletedRows(from, log, descriptor, rows),
    }),
  };
}
