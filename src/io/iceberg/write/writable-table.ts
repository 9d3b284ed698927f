// What an Iceberg table demands of a writer, and how its rows are laid out in data files.
import { quote } from '../../../errors/spillway-error.js';
import { resolvePath } from '../../lakehouse/paths.js';
import { unsupportedFeature } from '../../lakehouse/shapes.js';
import { asStored, storedColumns } from '../../lakehouse/write/columns.js';
import type { TableWriteSettings } from '../../lakehouse/write/options.js';
import { checkPartitioning } from '../../lakehouse/write/partitioning.js';
import type { DataLayout } from '../../lakehouse/write/target.js';
import { ICEBERG_LOG } from '../../store/table-formats.js';
import { type PartitionSpec, PartitionSpecs } from '../partition-spec.js';
import type { IcebergField } from '../schema.js';
import type { OpenIcebergTable } from '../table.js';
import { WRITTEN_FORMAT } from './new-table.js';
import { expressionOf, parseKey, spellKey } from './partitioning.js';

export interface WritableTable extends OpenIcebergTable {
  readonly fields: readonly IcebergField[];
  readonly spec: PartitionSpec;
  readonly layout: DataLayout;
  /** As the table's metadata spells them. */
  readonly dataFolder: string;
  readonly metadataFolder: string;
}

function checkTypes(fields: readonly IcebergField[]): void {
  for (const { name, typeName = '', children } of fields) {
    if (typeName.startsWith('fixed'))
      throw unsupportedFeature(`the type ${quote(typeName)} for ${quote(name)}`, 'write');
    checkTypes(children);
  }
}

/** It refuses a table that this write may not change. */
export function writable(table: OpenIcebergTable, settings: TableWriteSettings): WritableTable {
  const { metadata, paths, vended } = table;
  const { formatVersion, properties, location, specId } = metadata;
  if (formatVersion !== WRITTEN_FORMAT)
    throw unsupportedFeature(`version ${formatVersion} of the Iceberg format`, 'write');
  if (properties.has('encryption.key-id')) throw unsupportedFeature('table encryption', 'write');
  const fields = metadata.fields();
  checkTypes(fields);
  const spec = new PartitionSpecs(metadata, fields).get(specId);
  const unknown = spec.fields.find(
    ({ id, transform }) => transform !== 'void' && !spec.typed.some((field) => field.id === id),
  );
  if (unknown)
    throw unsupportedFeature(`the transform ${quote(unknown.transform)} for ${quote(unknown.name)}`, 'write');
  checkPartitioning(spec.typed.map(spellKey), settings, (key) => spellKey(parseKey(key, fields)));

  const folderFor = (property: string, usual: string): string =>
    properties.get(property)?.replace(/\/+$/, '') ?? `${location}/${usual}`;
  const [dataFolder, metadataFolder] = [
    folderFor('write.data.path', 'data'),
    folderFor('write.metadata.path', ICEBERG_LOG),
  ];
  const folder = resolvePath(dataFolder, paths);
  const stored = storedColumns(fields);
  const layout: DataLayout = {
    insertion: {
      columns: fields,
      stored: stored.map(({ name }) => name),
      constraints: [],
      partition: spec.typed.map(expressionOf),
    },
    schema: stored.map((field) => asStored(field, ({ name, id }) => ({ name, id }))),
    folder,
    extension: '.parquet',
    // Only the manifests say which partition a file is in.
    subfolderOf: () => '',
    storage: vended?.(`${folder}/`),
  };
  return { ...table, fields, spec, layout, dataFolder, metadataFolder };
}
