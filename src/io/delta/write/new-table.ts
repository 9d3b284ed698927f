// The first actions of a new Delta table.
import { randomUUID } from 'node:crypto';
import type { DataType, Schema } from '../../../types/data-type.js';
import type { JsonObject } from '../../lakehouse/shapes.js';
import { checkNewFields, storedTypeName } from '../../lakehouse/write/columns.js';
import { partitionColumn } from '../../lakehouse/write/partitioning.js';
import { keyFields } from '../../write/folder-layout.js';
import { DELTA_TYPES } from '../metadata.js';
import { type DeltaProtocol, LISTS_FEATURES } from '../protocol.js';

/** The feature that each of the newer types needs. */
const TYPE_FEATURES: Readonly<Record<string, string>> = { timestamp_ntz: 'timestampNtz', variant: 'variantType' };

/** Every column allows nulls, as in Spark. That today's rows have none says nothing of later ones. */
export function newTable(
  schema: Schema,
  partitionBy: readonly string[],
): { protocol: DeltaProtocol; metaData: JsonObject } {
  const features = new Set<string>();

  function structOf(fields: Schema, prefix = ''): object {
    const described = checkNewFields(fields).map(({ name, type }) => ({
      name,
      type: typeOf(type, prefix + name),
      nullable: true,
      metadata: {},
    }));
    return { type: 'struct', fields: described };
  }

  function typeOf(type: DataType, path: string): unknown {
    if (type.kind === 'struct') return structOf(type.fields, `${path}.`);
    if (type.kind === 'list') return { type: 'array', elementType: typeOf(type.item.type, path), containsNull: true };
    if (type.kind === 'map')
      return {
        type: 'map',
        keyType: typeOf(type.key, path),
        valueType: typeOf(type.value.type, path),
        valueContainsNull: true,
      };
    const name = storedTypeName(DELTA_TYPES, 'Delta', path, type);
    if (TYPE_FEATURES[name]) features.add(TYPE_FEATURES[name]);
    return name;
  }

  const partitionColumns = partitionBy.map((name) => partitionColumn(schema, name).name);
  keyFields(partitionColumns, schema);
  const metaData = {
    id: randomUUID(),
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify(structOf(schema)),
    partitionColumns,
    configuration: {},
    createdTime: Date.now(),
  };
  const { reader: minReaderVersion, writer: minWriterVersion } = LISTS_FEATURES;
  const listing = { minReaderVersion, minWriterVersion, readerFeatures: [...features], writerFeatures: [...features] };
  return { protocol: features.size > 0 ? listing : { minReaderVersion: 1, minWriterVersion: 2 }, metaData };
}
