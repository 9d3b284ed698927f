// Writes the metadata of an Iceberg table by hand, around Parquet files that exist, with features that Spillway itself only
// reads. The files need no field ids, since the table has a name mapping.
import { randomUUID } from 'node:crypto';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { writeAvro } from '../../src/io/avro/write.js';
import {
  dataFileFields,
  entryFields,
  MANIFEST_LIST_SCHEMA,
  optional,
  recordOf,
} from '../../src/io/iceberg/manifest-schemas.js';
import { stringifyJson } from '../../src/io/lakehouse/json.js';
import { deletionVector, framed } from './roaring.js';

export interface SchemaField {
  readonly id: number;
  readonly name: string;
  readonly type: unknown;
  readonly required?: boolean;
}

export interface SpecField {
  readonly name: string;
  readonly 'source-id': number;
  readonly 'field-id': number;
  readonly transform: string;
  /** The Avro type of its values. */
  readonly avro: unknown;
}

/** The fields of a manifest's `data_file`. The path is from the table's folder, and most others may be left out. */
export interface FileRecord {
  readonly file_path: string;
  readonly [field: string]: unknown;
}

/** A manifest's files, its spec, and the summaries of its partitions. */
export interface ManifestPlan {
  readonly files: readonly FileRecord[];
  readonly spec?: number;
  readonly partitions?: readonly object[];
}

const VECTOR_FIELDS = [
  optional(143, 'referenced_data_file', 'string'),
  optional(144, 'content_offset', 'long'),
  optional(145, 'content_size_in_bytes', 'long'),
];

/** Fields with the ids 1, 2 and so on. */
export const numbered = (types: Readonly<Record<string, unknown>>): SchemaField[] =>
  Object.entries(types).map(([name, type], place) => ({ id: place + 1, name, type, required: false }));

function mappingOf(fields: readonly SchemaField[]): object[] {
  return fields.map(({ id, name, type }) => ({
    'field-id': id,
    names: [name],
    fields: mappingOf(Object(type).fields ?? []),
  }));
}

export class IcebergWriter {
  readonly folder: string;
  /** These are added to the metadata, or take the place of its own fields. */
  readonly overrides: Record<string, unknown> = {};
  readonly #schemas: (readonly SchemaField[])[];
  readonly #specs: readonly (readonly SpecField[])[];
  readonly #manifests: object[] = [];
  readonly #snapshots: Record<string, unknown>[] = [];
  readonly #uuid = randomUUID();
  #versions = 0;

  constructor(folder: string, fields: readonly SchemaField[], ...specs: (readonly SpecField[])[]) {
    this.folder = folder;
    this.#schemas = [fields];
    this.#specs = specs.length > 0 ? specs : [[]];
    mkdirSync(join(folder, 'metadata'), { recursive: true });
  }

  /** A file as the metadata names it. */
  pathOf(name: string): string {
    return `${this.folder}/${name}`;
  }

  evolve(fields: readonly SchemaField[]): void {
    this.#schemas.push(fields);
  }

  /** Writes the part of a Puffin file that holds one deletion vector, and gives its record. */
  storeVector(dataFile: string, rows: readonly number[]): FileRecord {
    const [file_path, blob] = [`${randomUUID()}.puffin`, framed(deletionVector(rows))];
    writeFileSync(this.pathOf(file_path), Buffer.concat([Buffer.from('PFA1'), blob]));
    const place = {
      referenced_data_file: this.pathOf(dataFile),
      content_offset: 4,
      content_size_in_bytes: blob.length,
    };
    return { file_path, content: 1, file_format: 'PUFFIN', record_count: rows.length, ...place };
  }

  /** Adds a snapshot with these manifests and all the earlier ones, a second after the last. Gives its id. */
  async commit(...manifests: ManifestPlan[]): Promise<bigint> {
    const sequence = this.#snapshots.length + 1;
    const id = 2n ** 62n + BigInt(sequence);
    for (const manifest of manifests) this.#manifests.push(await this.#writeManifest(manifest, id, sequence));
    const list = await this.#writeAvro(`snap-${id}-0-${randomUUID()}.avro`, MANIFEST_LIST_SCHEMA, {}, this.#manifests);
    this.#snapshots.push({
      'snapshot-id': id,
      'sequence-number': sequence,
      'timestamp-ms': 1000 * sequence,
      'manifest-list': list,
      'schema-id': this.#schemas.length - 1,
      summary: { operation: 'append' },
    });
    this.save();
    return id;
  }

  get metadata(): Record<string, unknown> {
    const specFields = this.#specs.flat();
    return {
      'format-version': 2,
      'table-uuid': this.#uuid,
      location: this.folder,
      'last-sequence-number': this.#snapshots.length,
      'last-updated-ms': 1000 * this.#snapshots.length,
      'last-column-id': Math.max(...this.#schemas.flat().map(({ id }) => id)),
      'current-schema-id': this.#schemas.length - 1,
      schemas: this.#schemas.map((fields, id) => ({ type: 'struct', 'schema-id': id, fields })),
      'default-spec-id': this.#specs.length - 1,
      'partition-specs': this.#specs.map((fields, id) => ({
        'spec-id': id,
        fields: fields.map(({ avro: _, ...field }) => field),
      })),
      'last-partition-id': Math.max(999, ...specFields.map((field) => field['field-id'])),
      'default-sort-order-id': 0,
      'sort-orders': [{ 'order-id': 0, fields: [] }],
      properties: { 'schema.name-mapping.default': JSON.stringify(mappingOf(this.#schemas[0]!)) },
      'current-snapshot-id': this.#snapshots.at(-1)?.['snapshot-id'] ?? -1,
      snapshots: this.#snapshots,
      'snapshot-log': this.#snapshots.map((each) => ({
        'snapshot-id': each['snapshot-id'],
        'timestamp-ms': each['timestamp-ms'],
      })),
      ...this.overrides,
    };
  }

  /** Writes the next metadata file, and gives its path. */
  save(): string {
    const path = this.pathOf(`metadata/v${++this.#versions}.metadata.json`);
    writeFileSync(path, stringifyJson(this.metadata));
    return path;
  }

  async #writeManifest(
    { files, spec = this.#specs.length - 1, partitions }: ManifestPlan,
    id: bigint,
    sequence: number,
  ): Promise<object> {
    const partition = this.#specs[spec]!.map((field) => optional(field['field-id'], field.name, field.avro));
    const schema = recordOf(
      'manifest_entry',
      entryFields(recordOf('r2', [...dataFileFields(partition), ...VECTOR_FIELDS])),
    );
    const records = files.map((file) => {
      const file_path = /^\w+:|^\//.test(file.file_path) ? file.file_path : this.pathOf(file.file_path);
      const size = file.file_size_in_bytes ?? statSync(file_path).size;
      const usual = { content: 0, file_format: 'PARQUET', partition: {}, record_count: -1 };
      return { ...usual, ...file, file_path, file_size_in_bytes: size };
    });
    const hasDeletes = records.some(({ content }) => content > 0);
    const header = {
      'format-version': '2',
      'partition-spec-id': String(spec),
      content: hasDeletes ? 'deletes' : 'data',
    };
    const entries = records.map((data_file) => ({ status: 1, data_file }));
    const path = await this.#writeAvro(`${randomUUID()}-m0.avro`, schema, header, entries);
    return {
      manifest_path: path,
      manifest_length: statSync(path).size,
      partition_spec_id: spec,
      content: Number(hasDeletes),
      sequence_number: sequence,
      min_sequence_number: sequence,
      added_snapshot_id: id,
      added_files_count: files.length,
      existing_files_count: 0,
      deleted_files_count: 0,
      added_rows_count: records.reduce((sum, { record_count }) => sum + Math.max(0, record_count), 0),
      existing_rows_count: 0,
      deleted_rows_count: 0,
      partitions,
    };
  }

  async #writeAvro(
    name: string,
    schema: unknown,
    header: Record<string, string>,
    records: readonly object[],
  ): Promise<string> {
    const path = this.pathOf(`metadata/${name}`);
    writeFileSync(path, await buffer(writeAvro(schema, header, records)));
    return path;
  }
}
