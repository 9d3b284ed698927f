// A Delta table's `metaData` action: its columns, its partitioning and its properties.
import { locating, quote } from '../../errors/spillway-error.js';
import {
  BINARY,
  BOOL,
  DATE,
  type DataType,
  FLOAT64,
  findField,
  INT32,
  INT64,
  isNestedOrVariant,
  NULL,
  STRING,
  TIMESTAMP,
  VARIANT,
} from '../../types/data-type.js';
import { checkDepth, decimalNamed, type LogField, nested } from '../lakehouse/fields.js';
import { parseJson } from '../lakehouse/json.js';
import {
  asArray,
  asCount,
  asObject,
  asProperties,
  asText,
  asTexts,
  damaged,
  type JsonObject,
  memberOf,
  unsupportedFeature,
} from '../lakehouse/shapes.js';
import { type DeltaProtocol, mayMapColumns } from './protocol.js';

export interface DeltaField extends LogField {
  readonly children: readonly DeltaField[];
  /** The id that new files give it, if columns are mapped. */
  readonly storedId?: number | undefined;
  /** What the schema says of a struct's field besides, such as its default. */
  readonly metadata?: JsonObject;
}

export interface DeltaMetadata {
  /** As the log has it. */
  readonly action: JsonObject;
  readonly id: string;
  readonly fields: readonly DeltaField[];
  readonly partitionColumns: readonly DeltaField[];
  readonly properties: ReadonlyMap<string, string>;
}

export const DELTA_TYPES: ReadonlyMap<string, DataType> = new Map([
  ['boolean', BOOL],
  ['byte', { kind: 'int', bits: 8, signed: true }],
  ['short', { kind: 'int', bits: 16, signed: true }],
  ['integer', INT32],
  ['long', INT64],
  ['float', { kind: 'float', bits: 32 }],
  ['double', FLOAT64],
  ['string', STRING],
  ['binary', BINARY],
  ['date', DATE],
  ['timestamp', TIMESTAMP],
  ['timestamp_ntz', { kind: 'timestamp', unit: 'us', zone: null }],
  ['variant', VARIANT],
  ['void', NULL],
]);

const MAPPING_MODES = ['none', 'name', 'id'];

export function parseMetadata(value: unknown, protocol: DeltaProtocol): DeltaMetadata {
  const action = asObject(value, 'The metaData action');
  const properties = asProperties(action.configuration, 'The configuration');
  const provider = asText(memberOf(action.format, 'provider') ?? 'parquet', 'The format');
  if (provider !== 'parquet') throw unsupportedFeature(`data files in the format ${quote(provider)}`);
  const mode = (mayMapColumns(protocol) && properties.get('delta.columnMapping.mode')?.toLowerCase()) || 'none';
  if (!MAPPING_MODES.includes(mode)) throw unsupportedFeature(`the column mapping mode ${quote(mode)}`);

  function fieldOf(json: unknown, depth: number): DeltaField {
    const field = asObject(json, 'A field of the schema');
    const name = asText(field.name, "A field's name");
    return locating('Column', name, () => {
      const metadata = asObject(field.metadata ?? {}, 'Its metadata');
      const part = partOf(name, field.type, field.nullable, depth);
      if (mode === 'none') return { ...part, metadata };
      const storedId = asCount(metadata['delta.columnMapping.id'], 'Its id');
      const storedNames = [asText(metadata['delta.columnMapping.physicalName'], 'Its physical name')];
      return { ...part, metadata, storedNames, storedId, ...(mode === 'id' && { id: storedId }) };
    });
  }

  function partOf(name: string, type: unknown, isNullable: unknown, depth: number): DeltaField {
    return {
      name,
      storedNames: [name],
      nullable: isNullable !== false || type === 'void',
      ...shapeOf(type, depth + 1),
    };
  }

  function shapeOf(json: unknown, depth: number): Pick<DeltaField, 'type' | 'children'> {
    checkDepth(depth);
    if (typeof json === 'string') {
      const type = DELTA_TYPES.get(json) ?? decimalNamed(json);
      if (type) return { type, children: [] };
      throw unsupportedFeature(`the type ${quote(json)}`);
    }
    const type = asObject(json, 'A type');
    if (type.type === 'struct')
      return nested(
        'struct',
        asArray(type.fields, 'The fields').map((field) => fieldOf(field, depth)),
      );
    if (type.type === 'array') return nested('list', [partOf('element', type.elementType, type.containsNull, depth)]);
    if (type.type === 'udt') return shapeOf(type.sqlType, depth + 1);
    if (type.type !== 'map') throw unsupportedFeature(`the type ${quote(asText(type.type, 'A type'))}`);
    const key = partOf('key', type.keyType, false, depth);
    return nested('map', [key, partOf('value', type.valueType, type.valueContainsNull, depth)]);
  }

  const { type, children: fields } = shapeOf(parseJson(asText(action.schemaString, 'The schema')), 0);
  if (type.kind !== 'struct') throw damaged('The schema is not a struct');
  const partitionColumns = asTexts(action.partitionColumns ?? [], 'The partition columns').map((name) => {
    const field = findField(fields, name);
    if (field && !isNestedOrVariant(field.type)) return field;
    throw damaged(`The table is partitioned by ${quote(name)}, which is not one of its flat columns`);
  });
  return { action, id: asText(action.id, "The table's id"), fields, partitionColumns, properties };
}

export const isEnabled = ({ properties }: DeltaMetadata, name: string): boolean =>
  properties.get(name)?.toLowerCase() === 'true';
