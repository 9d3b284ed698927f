// An Iceberg table as the table layer takes it. The delete manifests are read first, and then the data manifests stream by.

import { SpillwayError, withSentence } from '../../errors/spillway-error.js';
import type { Relocation } from '../lakehouse/paths.js';
import { asCount, damaged } from '../lakehouse/shapes.js';
import type { FileRequest, LogEntry, Snapshot, SnapshotFiles } from '../lakehouse/snapshot.js';
import type { TableStore } from '../lakehouse/table-store.js';
import type { PinnedSnapshot } from '../table/pinned.js';
import type { IcebergTable } from './catalog/options.js';
import { ContentFile } from './content-file.js';
import { DataFile } from './data-file.js';
import { EqualityDeleteFiles } from './equality-deletes.js';
import {
  FileContent,
  liveEntries,
  loadManifests,
  type Manifest,
  manifestsOf,
  openAvro,
  unreadFields,
} from './manifests.js';
import { type IcebergSnapshot, MAIN_BRANCH, type SnapshotChoice } from './metadata.js';
import { PartitionSpecs } from './partition-spec.js';
import { PositionDeletes } from './position-deletes.js';
import type { IcebergField } from './schema.js';
import { inTable, type OpenIcebergTable, openIcebergTable } from './table.js';

/** What `scanIceberg` takes besides the options of any table, checked. */
export interface IcebergReadSettings extends SnapshotChoice {
  readonly relocate: Relocation | undefined;
}

/** The version of a table that has never had rows. */
const NO_SNAPSHOT = 'none';

export async function openIceberg(
  store: TableStore,
  source: string | URL | IcebergTable,
  settings: IcebergReadSettings,
  pin?: PinnedSnapshot,
): Promise<Snapshot> {
  const table = await openIcebergTable(store, source, settings.relocate);
  const { metadata } = table;
  const { snapshotId, timestamp, ref = MAIN_BRANCH } = settings;
  const isCurrent = (snapshotId ?? timestamp) === undefined && ref === MAIN_BRANCH && !table.isPinned;
  return inTable(table.label, () => {
    const [snapshot, chosenSchema] =
      pin?.version === NO_SNAPSHOT
        ? [undefined, metadata.schemaId]
        : metadata.choose(pin ? { snapshotId: BigInt(pin.version) } : settings);
    const schemaId = pin?.schemaId ?? chosenSchema;
    const fields = metadata.fields(schemaId);
    const specs = new PartitionSpecs(metadata, fields);
    return {
      tableId: metadata.id,
      pin: { tableId: metadata.id, version: String(snapshot?.id ?? NO_SNAPSHOT), schemaId },
      version: isCurrent ? String(snapshot?.id) : undefined,
      fields,
      partitionColumns: fields.filter((field) => specs.all.every((spec) => spec.identityOf(field))),
      plan: (from, request) => planFiles(from, table, { snapshot, fields, specs }, request),
    };
  });
}

interface Chosen {
  readonly snapshot: IcebergSnapshot | undefined;
  readonly fields: readonly IcebergField[];
  readonly specs: PartitionSpecs;
}

async function planFiles(
  store: TableStore,
  { metadata, paths, vended }: OpenIcebergTable,
  { snapshot, fields, specs }: Chosen,
  request: FileRequest,
): Promise<SnapshotFiles> {
  store.vended = vended;

  async function* wantedManifests(ofDeletes: boolean): AsyncGenerator<Manifest> {
    if (!snapshot || (ofDeletes && metadata.formatVersion < 2)) return;
    for await (const manifest of manifestsOf(store, snapshot, paths)) {
      if (manifest.hasDeletes !== ofDeletes || manifest.liveFiles === 0) continue;
      const spec = specs.get(manifest.specId);
      if (request.mayMatch((field) => spec.boundsAcross(manifest, field))) yield manifest;
      else if (!ofDeletes) request.skip(manifest.liveFiles ?? 0);
    }
  }

  async function* filesIn(ofDeletes: boolean): AsyncGenerator<ContentFile[]> {
    const skipped = unreadFields(ofDeletes || request.statistics);
    try {
      for await (const [manifest, file] of loadManifests(store, wantedManifests(ofDeletes), paths)) {
        const spec = specs.get(manifest.specId);
        yield* liveEntries(
          manifest,
          file.name,
          () => openAvro(store, file, skipped),
          (entry) => new ContentFile(entry, spec, paths),
        );
      }
    } catch (error) {
      const isMissing = error instanceof SpillwayError && error.code === 'NOT_FOUND';
      throw isMissing && paths.advice && !vended ? withSentence(error, paths.advice) : error;
    }
  }

  const [byPosition, byValue] = [new PositionDeletes(store), new EqualityDeleteFiles(store, metadata, fields)];
  for await (const files of filesIn(true)) {
    for (const deletes of files) {
      if (!request.mayMatch((field) => deletes.spec.boundsIn(deletes.file, field))) continue;
      const content = asCount(deletes.file.content, "A delete file's content");
      if (content === FileContent.PositionDeletes) byPosition.add(deletes);
      else if (content === FileContent.EqualityDeletes) byValue.add(deletes);
      else throw damaged(`A manifest of deletes lists a file of the content type ${content}`);
    }
  }

  async function* entries(): AsyncGenerator<LogEntry[]> {
    for await (const files of filesIn(false)) yield files.map((file) => new DataFile(file, byPosition, byValue));
  }

  const hidden = [...byValue.keyColumns, ...byValue.constants];
  return {
    hidden,
    constants: [
      ...[...fields, ...hidden].filter((field) => specs.all.some((spec) => spec.identityOf(field))),
      ...byValue.constants,
    ],
    entries: entries(),
    deletedRows: (deletes, rows) => byPosition.deletedRows(deletes, rows),
    equalityDeletes: () => byValue.joins(),
  };
}
