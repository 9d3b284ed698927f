// Writes the manifests and the manifest list of one attempt to commit. The new files get a manifest, each manifest that loses
// files is written again with those marked as deleted, and the others are listed as they are.
import { randomUUID } from 'node:crypto';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { AvroField } from '../../avro/schema.js';
import { writeAvro } from '../../avro/write.js';
import { pathsBelow } from '../../lakehouse/fields.js';
import { stringifyJson } from '../../lakehouse/json.js';
import { resolvePath } from '../../lakehouse/paths.js';
import { asArray, asCount, asLong, type JsonObject, memberOf } from '../../lakehouse/shapes.js';
import type { CommitContext, TableChange } from '../../lakehouse/write/target.js';
import type { StoredFile } from '../../store/store.js';
import { entryFields, MANIFEST_LIST_SCHEMA, recordOf } from '../manifest-schemas.js';
import {
  EntryStatus,
  keyOf,
  liveEntries,
  loadManifests,
  type Manifest,
  type ManifestEntry,
  manifestsOf,
  openAvro,
  unreadFields,
} from '../manifests.js';
import { dataFileMaker, dataFileType, partitionRecord, partitionSummaries } from './new-entries.js';
import { WRITTEN_FORMAT } from './new-table.js';
import { SnapshotSummary } from './summary.js';
import type { WritableTable } from './writable-table.js';

type Entries = AsyncIterable<JsonObject> | Iterable<JsonObject>;

const STATUS_NAMES = ['existing', 'added', 'deleted'];

export class SnapshotWriter {
  readonly #context: CommitContext;
  readonly #table: WritableTable;
  readonly #change: TableChange;
  readonly #id: bigint;
  readonly #sequence: bigint;
  readonly #summary = new SnapshotSummary();
  /** In the names of this attempt's files, which are in `#written`. */
  readonly #name = randomUUID();
  readonly #written: string[] = [];
  /** The keys of the partitions that have new files. */
  readonly #partitions = new Set<string>();

  constructor(context: CommitContext, table: WritableTable, change: TableChange, id: bigint) {
    this.#context = context;
    this.#table = table;
    this.#change = change;
    this.#id = id;
    this.#sequence = asLong(table.metadata.json['last-sequence-number'] ?? 0, 'The last-sequence-number') + 1n;
    for (const { details } of change.mode === 'overwritePartitions' ? change.files : [])
      this.#partitions.add(table.spec.keyOf({ partition: partitionRecord(table.spec, details.partition) }));
  }

  /** Gives the snapshot, as a catalog is told of it. */
  async write(): Promise<object> {
    const { metadata } = this.#table;
    const { current } = metadata;
    const ids = { 'snapshot-id': this.#id, 'parent-snapshot-id': current?.id, 'sequence-number': this.#sequence };
    const header = Object.entries({ ...ids, 'format-version': WRITTEN_FORMAT }).map(([key, value]) => [
      key,
      String(value ?? null),
    ]);
    const name = `snap-${this.#id}-0-${this.#name}.avro`;
    const { path } = await this.#writeAvro(name, MANIFEST_LIST_SCHEMA, Object.fromEntries(header), this.#manifests());
    return {
      ...ids,
      // Catalogs refuse a snapshot that is older than the table's last change, as a slow clock would make it.
      'timestamp-ms': Math.max(Date.now(), asCount(metadata.json['last-updated-ms'] ?? 0, 'The last-updated-ms')),
      'manifest-list': path,
      summary: this.#summary.finish(this.#change.mode, current?.summary),
      'schema-id': metadata.schemaId,
    };
  }

  /** Removes what `write` has made. What cannot be removed does no harm. */
  async discard(): Promise<void> {
    const folder = await this.#context.folder(resolvePath(this.#table.metadataFolder, this.#table.paths));
    await folder.delete(this.#written).catch(() => {});
  }

  /** The records of the list, from the oldest manifest on, so that a scan gives rows in the order of their commits. */
  async *#manifests(): AsyncGenerator<JsonObject> {
    const { store } = this.#context;
    const { metadata, paths } = this.#table;
    const { current } = metadata;
    for await (const manifest of current ? manifestsOf(store, current, paths) : []) {
      if (manifest.liveFiles === 0) continue;
      // A list of format version 1 may lack counts that this one needs.
      const isComplete = STATUS_NAMES.every((status) => typeof manifest.record[`${status}_rows_count`] === 'bigint');
      if (!isComplete || this.#mayLoseFiles(manifest)) {
        for await (const [, file] of loadManifests(store, [manifest], paths))
          yield !isComplete || (await this.#losesFiles(manifest, file))
            ? await this.#rewrite(manifest, file)
            : manifest.record;
      } else yield manifest.record;
    }
    if (this.#change.files.length > 0) yield await this.#writeAdded();
  }

  #mayLoseFiles({ hasDeletes, specId }: Manifest): boolean {
    const { mode } = this.#change;
    // Deletes apply only to older files, so those of a partition that is replaced can stay.
    if (mode !== 'overwritePartitions' || hasDeletes) return mode === 'overwrite';
    if (specId === this.#table.spec.id) return true;
    throw new SpillwayError(
      'UNSUPPORTED',
      `${quote(this.#table.label)} has files from an earlier partitioning, whose rows "overwritePartitions" could not replace. ` +
        'Use the mode "overwrite".',
    );
  }

  #isReplaced({ hasDeletes }: Manifest, { file }: ManifestEntry): boolean {
    const { mode } = this.#change;
    return (
      mode === 'overwrite' ||
      (mode === 'overwritePartitions' && !hasDeletes && this.#partitions.has(this.#table.spec.keyOf(file)))
    );
  }

  async #losesFiles(manifest: Manifest, file: StoredFile): Promise<boolean> {
    const open = () => openAvro(this.#context.store, file, unreadFields(false));
    for await (const verdicts of liveEntries(manifest, file.name, open, (entry) => this.#isReplaced(manifest, entry)))
      if (verdicts.includes(true)) return true;
    return false;
  }

  /** The files keep the Avro type that they were written in, so nothing that another writer has recorded is lost. */
  async #rewrite(manifest: Manifest, file: StoredFile): Promise<JsonObject> {
    const avro = await openAvro(this.#context.store, file);
    const carry = (entry: ManifestEntry): JsonObject => {
      const { record, sequence } = entry;
      const isReplaced = this.#isReplaced(manifest, entry);
      return {
        status: isReplaced ? EntryStatus.Deleted : EntryStatus.Existing,
        snapshot_id: isReplaced ? this.#id : (record.snapshot_id ?? manifest.record.added_snapshot_id),
        sequence_number: sequence,
        file_sequence_number: record.file_sequence_number ?? manifest.sequence,
        data_file: entry.file,
      };
    };
    async function* entries(): AsyncGenerator<JsonObject> {
      for await (const some of liveEntries(manifest, file.name, async () => avro, carry)) yield* some;
    }
    try {
      const fields = asArray(memberOf(avro.schema, 'fields'), "A manifest's fields") as readonly AvroField[];
      const type = fields.find((field) => keyOf(field) === 'data_file')?.type;
      const header = [...avro.metadata]
        .filter(([key]) => !key.startsWith('avro.'))
        .map(([key, value]) => [key, String(value)]);
      return { ...manifest.record, ...(await this.#writeManifest(type, Object.fromEntries(header), entries())) };
    } finally {
      await avro.blocks[Symbol.asyncIterator]().return?.();
    }
  }

  async #writeAdded(): Promise<JsonObject> {
    const { metadata, spec, fields, dataFolder, layout } = this.#table;
    const { files } = this.#change;
    const dataFileOf = dataFileMaker(dataFolder, spec, layout.schema);
    const id = this.#id;
    // Their sequence numbers are those that the list gives the manifest.
    function* entries(): Generator<JsonObject> {
      for (const file of files) yield { status: EntryStatus.Added, snapshot_id: id, data_file: dataFileOf(file) };
    }
    const specFields = spec.fields.map(({ id, name, sourceId, transform }) => ({
      name,
      transform,
      'source-id': sourceId,
      'field-id': id,
    }));
    const header = {
      schema: stringifyJson(metadata.schemas.get(metadata.schemaId)),
      'schema-id': String(metadata.schemaId),
      'partition-spec': stringifyJson(specFields),
      'partition-spec-id': String(spec.id),
      'format-version': String(WRITTEN_FORMAT),
      content: 'data',
    };
    const leaves = pathsBelow(fields).map((path) => path.at(-1)!);
    const type = dataFileType(spec, (sourceId) => leaves.find((field) => field.id === sourceId)?.type);
    const written = await this.#writeManifest(type, header, entries());
    return { ...written, partition_spec_id: spec.id, content: 0, partitions: partitionSummaries(spec, files) };
  }

  /** Gives what the list says of the manifest, apart from its content and partitions. */
  async #writeManifest(
    fileType: unknown,
    header: Readonly<Record<string, string>>,
    entries: Entries,
  ): Promise<JsonObject> {
    const summary = this.#summary;
    const counts = STATUS_NAMES.map(() => ({ files: 0, rows: 0n }));
    let oldest = this.#sequence;
    async function* counted(): AsyncGenerator<JsonObject> {
      for await (const entry of entries) {
        const [status, file] = [entry.status as EntryStatus, entry.data_file as JsonObject];
        counts[status]!.files++;
        counts[status]!.rows += asLong(file.record_count, "A file's record_count");
        if (status !== EntryStatus.Existing) summary.note(status, file);
        else if ((entry.sequence_number as bigint) < oldest) oldest = entry.sequence_number as bigint;
        yield entry;
      }
    }
    const schema = recordOf('manifest_entry', entryFields(fileType));
    const { path, size } = await this.#writeAvro(
      `${this.#name}-m${this.#written.length}.avro`,
      schema,
      header,
      counted(),
    );
    return {
      manifest_path: path,
      manifest_length: size,
      sequence_number: this.#sequence,
      min_sequence_number: oldest,
      added_snapshot_id: this.#id,
      ...Object.fromEntries(
        STATUS_NAMES.flatMap((name, status) => [
          [`${name}_files_count`, counts[status]!.files],
          [`${name}_rows_count`, counts[status]!.rows],
        ]),
      ),
    };
  }

  async #writeAvro(
    name: string,
    schema: unknown,
    header: Readonly<Record<string, string>>,
    records: Entries,
  ): Promise<{ path: string; size: number }> {
    const { metadataFolder, paths } = this.#table;
    const folder = await this.#context.folder(resolvePath(metadataFolder, paths));
    this.#written.push(name);
    const size = await this.#context.writeFile(folder, name, writeAvro(schema, header, records, { keyOf }));
    return { path: `${metadataFolder}/${name}`, size };
  }
}
