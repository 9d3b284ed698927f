// Reads manifest lists and manifests. Writers differ in what they name the fields of these, so the fields go by their ids.
import { locate, quote } from '../../errors/spillway-error.js';
import { type AvroFile, readAvro } from '../avro/read.js';
import type { AvroField } from '../avro/schema.js';
import { type PathRules, resolvePath } from '../lakehouse/paths.js';
import {
  asCount,
  asLong,
  asObject,
  asText,
  damaged,
  type JsonObject,
  unsupportedFeature,
} from '../lakehouse/shapes.js';
import type { TableStore } from '../lakehouse/table-store.js';
import type { StoredFile } from '../store/store.js';
import { FIELD_NAMES } from './manifest-schemas.js';
import { FIRST_PARTITION_ID, type IcebergSnapshot } from './metadata.js';

export enum EntryStatus {
  Existing,
  Added,
  Deleted,
}

export enum FileContent {
  Data,
  PositionDeletes,
  EqualityDeletes,
}

/** A manifest, as its list describes it. */
export interface Manifest {
  readonly record: JsonObject;
  readonly specId: number;
  readonly hasDeletes: boolean;
  readonly sequence: bigint;
  /** How many of its entries are not deleted, if the list says. */
  readonly liveFiles: number | undefined;
}

/** A file that is part of the snapshot. */
export interface ManifestEntry {
  readonly record: JsonObject;
  /** The record of the file itself. */
  readonly file: JsonObject;
  /** Its data sequence number, which says what deletes apply to it. */
  readonly sequence: bigint;
}

const STATISTICS = ['value_counts', 'null_value_counts', 'nan_value_counts', 'lower_bounds', 'upper_bounds'];
const NEVER_READ = ['column_sizes', 'split_offsets'];

/** The property of a record that holds the field with this id. A partition's fields may have any ids. */
export const propertyOf = (id: number): string => FIELD_NAMES.get(id) ?? `field ${id}`;

/** The entries of all maps are alike, though each map gives them other ids. */
export function keyOf({ name, 'field-id': id }: AvroField): string {
  const isInEntry = (name === 'key' || name === 'value') && Number(id) < FIRST_PARTITION_ID;
  return typeof id !== 'number' || isInEntry ? name : propertyOf(id);
}

/** Opens a manifest or a list. Its records lack the `skipped` fields. */
export async function openAvro(
  store: TableStore,
  file: StoredFile,
  skipped: readonly string[] = [],
): Promise<AvroFile> {
  const skip = (field: AvroField): boolean => skipped.includes(keyOf(field));
  return readAvro(store.chunksOf(file), { keyOf, skip, account: store.context.account });
}

/** The fields that a scan does not need. */
export const unreadFields = (statistics: boolean): readonly string[] => [
  ...NEVER_READ,
  ...(statistics ? [] : STATISTICS),
];

function manifestOf(value: unknown): Manifest {
  const record = asObject(value, 'A manifest');
  const { added_files_count: added, existing_files_count: existing } = record;
  if (record.key_metadata) throw unsupportedFeature('table encryption');
  const content = asCount(record.content ?? 0, "A manifest's content");
  if (content > 1) throw unsupportedFeature(`manifests of the content type ${content}`);
  return {
    record: { content: 0, sequence_number: 0n, min_sequence_number: 0n, ...record },
    specId: asCount(record.partition_spec_id, "A manifest's partition_spec_id"),
    hasDeletes: content === 1,
    sequence: asLong(record.sequence_number ?? 0, "A manifest's sequence_number"),
    liveFiles: typeof added === 'number' && typeof existing === 'number' ? added + existing : undefined,
  };
}

/** The manifests of a snapshot, which stream from its list. */
export async function* manifestsOf(
  store: TableStore,
  { manifests }: IcebergSnapshot,
  paths: PathRules,
): AsyncGenerator<Manifest, void> {
  if (typeof manifests !== 'string') {
    for (const path of manifests) {
      const file = await store.lookUp(resolvePath(path, paths));
      const { metadata, blocks } = await openAvro(store, file);
      await blocks[Symbol.asyncIterator]().return?.();
      const specId = Number(metadata.get('partition-spec-id') ?? 0);
      yield manifestOf({ manifest_path: path, manifest_length: file.size, partition_spec_id: specId });
    }
    return;
  }
  const file = await store.whole(resolvePath(manifests, paths));
  try {
    for await (const records of (await openAvro(store, file)).blocks) yield* records.map(manifestOf);
  } catch (error) {
    throw locate(error, quote(file.name));
  }
}

/** Each manifest with its file, which is fetched ahead. */
export function loadManifests(
  store: TableStore,
  manifests: AsyncIterable<Manifest> | Iterable<Manifest>,
  paths: PathRules,
): AsyncIterable<readonly [Manifest, StoredFile]> {
  return store.load(manifests, ({ record }) => {
    const location = resolvePath(asText(record.manifest_path, "A manifest's path"), paths);
    return store.file(location, asCount(record.manifest_length, "A manifest's length"), undefined);
  });
}

/** The entries of a manifest that are not deleted, a few hundred at a time, as `map` makes them. */
export async function* liveEntries<Item>(
  manifest: Manifest,
  name: string,
  open: () => Promise<AvroFile>,
  map: (entry: ManifestEntry) => Item,
): AsyncGenerator<Item[], void> {
  const entryOf = (record: JsonObject): ManifestEntry => ({
    record,
    file: asObject(record.data_file, "An entry's data_file"),
    sequence: asLong(record.sequence_number ?? manifest.sequence, "An entry's sequence_number"),
  });
  try {
    let count = 0;
    for await (const records of (await open()).blocks) {
      const live = records
        .map((record) => asObject(record, 'An entry'))
        .filter(({ status }) => status !== EntryStatus.Deleted);
      count += live.length;
      yield live.map((record) => map(entryOf(record)));
    }
    // Avro has no mark at its end, so only this shows a file that was cut between two blocks.
    if (count < (manifest.liveFiles ?? 0))
      throw damaged(`It lists ${count} files, but should have ${manifest.liveFiles}`);
  } catch (error) {
    throw locate(error, quote(name));
  }
}
