// The Avro schemas of manifest lists and manifests in format version 2, with the fields that later versions add for deletes.
import type { AvroField } from '../avro/schema.js';

export const required = (id: number, name: string, type: unknown): AvroField => ({ name, type, 'field-id': id });
export const optional = (id: number, name: string, type: unknown): AvroField => ({
  ...required(id, name, ['null', type]),
  default: null,
});
export const recordOf = (name: string, fields: readonly AvroField[]): object => ({ type: 'record', name, fields });

const listOf = (id: number, items: unknown): object => ({ type: 'array', items, 'element-id': id });

/** Avro's own maps have only text as keys. */
function byColumn(id: number, name: string, keyId: number, type: string): AvroField {
  const items = recordOf(`k${keyId}_v${keyId + 1}`, [
    required(keyId, 'key', 'int'),
    required(keyId + 1, 'value', type),
  ]);
  return optional(id, name, { type: 'array', items, logicalType: 'map' });
}

const SUMMARY_FIELDS = [
  required(509, 'contains_null', 'boolean'),
  optional(518, 'contains_nan', 'boolean'),
  optional(510, 'lower_bound', 'bytes'),
  optional(511, 'upper_bound', 'bytes'),
];

const MANIFEST_FIELDS = [
  required(500, 'manifest_path', 'string'),
  required(501, 'manifest_length', 'long'),
  required(502, 'partition_spec_id', 'int'),
  required(517, 'content', 'int'),
  required(515, 'sequence_number', 'long'),
  required(516, 'min_sequence_number', 'long'),
  required(503, 'added_snapshot_id', 'long'),
  required(504, 'added_files_count', 'int'),
  required(505, 'existing_files_count', 'int'),
  required(506, 'deleted_files_count', 'int'),
  required(512, 'added_rows_count', 'long'),
  required(513, 'existing_rows_count', 'long'),
  required(514, 'deleted_rows_count', 'long'),
  optional(507, 'partitions', listOf(508, recordOf('r508', SUMMARY_FIELDS))),
];

export const MANIFEST_LIST_SCHEMA = recordOf('manifest_file', MANIFEST_FIELDS);

/** The fields of a data file whose partition has these. */
export const dataFileFields = (partition: readonly AvroField[]): AvroField[] => [
  required(134, 'content', 'int'),
  required(100, 'file_path', 'string'),
  required(101, 'file_format', 'string'),
  required(102, 'partition', recordOf('r102', partition)),
  required(103, 'record_count', 'long'),
  required(104, 'file_size_in_bytes', 'long'),
  byColumn(108, 'column_sizes', 117, 'long'),
  byColumn(109, 'value_counts', 119, 'long'),
  byColumn(110, 'null_value_counts', 121, 'long'),
  byColumn(137, 'nan_value_counts', 138, 'long'),
  byColumn(125, 'lower_bounds', 126, 'bytes'),
  byColumn(128, 'upper_bounds', 129, 'bytes'),
  optional(131, 'key_metadata', 'bytes'),
  optional(132, 'split_offsets', listOf(133, 'long')),
  optional(135, 'equality_ids', listOf(136, 'int')),
  optional(140, 'sort_order_id', 'int'),
];

/** The fields of a manifest's entry, around the type of its file. */
export const entryFields = (dataFile: unknown): AvroField[] => [
  required(0, 'status', 'int'),
  optional(1, 'snapshot_id', 'long'),
  optional(3, 'sequence_number', 'long'),
  optional(4, 'file_sequence_number', 'long'),
  required(2, 'data_file', dataFile),
];

const ONLY_READ = [
  optional(519, 'key_metadata', 'bytes'),
  optional(143, 'referenced_data_file', 'string'),
  optional(144, 'content_offset', 'long'),
  optional(145, 'content_size_in_bytes', 'long'),
];

/** What the specification calls each field. */
export const FIELD_NAMES: ReadonlyMap<unknown, string> = new Map(
  [...SUMMARY_FIELDS, ...MANIFEST_FIELDS, ...dataFileFields([]), ...entryFields(null), ...ONLY_READ].map((field) => [
    field['field-id'],
    field.name,
  ]),
);
