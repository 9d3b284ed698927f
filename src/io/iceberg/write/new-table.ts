// What a catalog is told of a new Iceberg table.
import type { DataType, Schema } from '../../../types/data-type.js';
import { asArray, memberOf } from '../../lakehouse/shapes.js';
import { checkNewFields, storedTypeName } from '../../lakehouse/write/columns.js';
import type { CreateTableRequest } from '../catalog/client.js';
import { FIRST_PARTITION_ID, type IcebergMetadata } from '../metadata.js';
import { ICEBERG_TYPES, parseSchema } from '../schema.js';
import { parseKey, specFieldOf } from './partitioning.js';

export const WRITTEN_FORMAT = 2;

const NEWER_TYPES = ['variant', 'timestamp_ns', 'timestamptz_ns'];
const WRITTEN_TYPES = new Map([...ICEBERG_TYPES].filter(([name]) => !NEWER_TYPES.includes(name)));

/** Every column is optional. A catalog gives out ids of its own, in this same order: a struct's fields before their parts. */
export function createRequest(columns: Schema, partitionBy: readonly string[]): CreateTableRequest {
  let lastId = 0;

  function structOf(fields: Schema, prefix = ''): object {
    const ids = checkNewFields(fields).map(() => ++lastId);
    const described = fields.map(({ name, type }, place) => ({
      id: ids[place],
      name,
      required: false,
      type: typeOf(type, prefix + name),
    }));
    return { type: 'struct', fields: described };
  }

  function typeOf(type: DataType, path: string): unknown {
    if (type.kind === 'struct') return structOf(type.fields, `${path}.`);
    if (type.kind === 'list')
      return { type: 'list', 'element-id': ++lastId, 'element-required': false, element: typeOf(type.item.type, path) };
    if (type.kind !== 'map') return storedTypeName(WRITTEN_TYPES, 'Iceberg', path, type);
    const ids = { 'key-id': ++lastId, 'value-id': ++lastId };
    return {
      type: 'map',
      ...ids,
      'value-required': false,
      key: typeOf(type.key, path),
      value: typeOf(type.value.type, path),
    };
  }

  const schema = { ...structOf(columns), 'schema-id': 0 };
  const fields = parseSchema(schema, new Map());
  const taken = new Set(columns.map(({ name }) => name));
  const keys = partitionBy.map((text, place) => specFieldOf(parseKey(text, fields), FIRST_PARTITION_ID + place, taken));
  return {
    schema,
    'partition-spec': { 'spec-id': 0, fields: keys },
    properties: { 'format-version': String(WRITTEN_FORMAT) },
  };
}

/** The updates with which a commit makes a table that has only been staged. An id of -1 stands for the one just added. */
export function creationUpdates(metadata: IcebergMetadata): object[] {
  const { json, location, schemas, schemaId, specId, properties } = metadata;
  const spec = asArray(json['partition-specs'], 'The partition specs').find(
    (each) => memberOf(each, 'spec-id') === specId,
  );
  return [
    { action: 'assign-uuid', uuid: json['table-uuid'] },
    { action: 'upgrade-format-version', 'format-version': WRITTEN_FORMAT },
    { action: 'add-schema', schema: schemas.get(schemaId), 'last-column-id': json['last-column-id'] },
    { action: 'set-current-schema', 'schema-id': -1 },
    { action: 'add-spec', spec },
    { action: 'set-default-spec', 'spec-id': -1 },
    { action: 'add-sort-order', 'sort-order': { 'order-id': 0, fields: [] } },
    { action: 'set-default-sort-order', 'sort-order-id': -1 },
    { action: 'set-location', location },
    ...(properties.size > 0 ? [{ action: 'set-properties', updates: Object.fromEntries(properties) }] : []),
  ];
}
