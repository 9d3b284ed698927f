// An Iceberg schema, whose every field has an id.
import { locating, quote } from '../../errors/spillway-error.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import {
  BINARY,
  BOOL,
  DATE,
  type DataType,
  FLOAT64,
  INT32,
  INT64,
  NULL,
  STRING,
  TIMESTAMP,
  VARIANT,
} from '../../types/data-type.js';
import { checkDepth, decimalNamed, type LogField, nested } from '../lakehouse/fields.js';
import { parseJson } from '../lakehouse/json.js';
import { asArray, asCount, asObject, asText, asTexts, damaged, unsupportedFeature } from '../lakehouse/shapes.js';
import { defaultValue } from './values.js';

export interface IcebergField extends LogField {
  readonly children: readonly IcebergField[];
  /** The name of its type, if that has no parts. */
  readonly typeName?: string;
  /** What a write gives it if the rows lack it. */
  readonly writeDefault?: (() => Scalar) | undefined;
}

export const ICEBERG_TYPES: ReadonlyMap<string, DataType> = new Map([
  ['boolean', BOOL],
  ['int', INT32],
  ['long', INT64],
  ['float', { kind: 'float', bits: 32 }],
  ['double', FLOAT64],
  ['date', DATE],
  ['time', { kind: 'time', unit: 'us' }],
  ['timestamp', { kind: 'timestamp', unit: 'us', zone: null }],
  ['timestamptz', TIMESTAMP],
  ['timestamp_ns', { kind: 'timestamp', unit: 'ns', zone: null }],
  ['timestamptz_ns', { kind: 'timestamp', unit: 'ns', zone: 'UTC' }],
  ['string', STRING],
  ['uuid', { kind: 'uuid' }],
  ['binary', BINARY],
  ['variant', VARIANT],
  ['unknown', NULL],
]);

/** In the order of their numbers in Parquet. */
const EDGE_ALGORITHMS = ['spherical', 'vincenty', 'thomas', 'andoyer', 'karney'];

function typeNamed(name: string): DataType {
  const type =
    ICEBERG_TYPES.get(name) ?? decimalNamed(name) ?? (/^fixed\[\s*\d+\s*\]$/.test(name) ? BINARY : undefined);
  if (type) return type;
  const [, annotation, crs, edges] = /^(geometry|geography)(?:\(\s*([^,)]*?)\s*(?:,\s*(\w+)\s*)?\))?$/.exec(name) ?? [];
  if (annotation !== 'geometry' && annotation !== 'geography') throw unsupportedFeature(`the type ${quote(name)}`);
  const algorithm = EDGE_ALGORITHMS.indexOf(edges ?? '');
  return { kind: 'binary', annotation, ...(crs && { crs }), ...(algorithm >= 0 && { edges: algorithm }) };
}

/** By field id, the names that the field has in files without ids. */
export type NameMapping = ReadonlyMap<number, readonly string[]>;

export function parseNameMapping(text = '[]'): NameMapping {
  const mapping = new Map<number, readonly string[]>();
  for (const pending = [...asArray(parseJson(text), 'The name mapping')]; pending.length > 0; ) {
    const { names, fields, 'field-id': id } = asObject(pending.pop(), 'A field of the name mapping');
    if (typeof id === 'number') mapping.set(id, asTexts(names ?? [], "A field's mapped names"));
    for (const field of asArray(fields ?? [], 'The fields of the name mapping')) pending.push(field);
  }
  return mapping;
}

export function parseSchema(json: unknown, mapping: NameMapping): readonly IcebergField[] {
  function fieldOf(value: unknown, depth: number): IcebergField {
    const field = asObject(value, 'A field of the schema');
    const name = asText(field.name, "A field's name");
    const part = locating('Column', name, () => partOf(name, field.id, field.type, field.required, depth));
    const [initial, writeDefault] = [field['initial-default'], field['write-default']].map((given) =>
      given === undefined || given === null
        ? undefined
        : () => locating('Column', name, () => defaultValue(given, part.type)),
    );
    return { ...part, initial, writeDefault };
  }

  function partOf(name: string, idValue: unknown, type: unknown, isRequired: unknown, depth: number): IcebergField {
    const id = asCount(idValue, "A field's id");
    return { name, id, storedNames: mapping.get(id) ?? [], nullable: isRequired !== true, ...shapeOf(type, depth + 1) };
  }

  function shapeOf(value: unknown, depth: number): Pick<IcebergField, 'type' | 'children' | 'typeName'> {
    checkDepth(depth);
    if (typeof value === 'string') return { type: typeNamed(value), typeName: value, children: [] };
    const type = asObject(value, 'A type');
    const part = (name: string, isRequired = type[`${name}-required`]): IcebergField =>
      partOf(name, type[`${name}-id`], type[name], isRequired, depth);
    if (type.type === 'list') return nested('list', [part('element')]);
    if (type.type === 'map') return nested('map', [part('key', true), part('value')]);
    if (type.type !== 'struct') throw unsupportedFeature(`the type ${quote(asText(type.type, 'A type'))}`);
    return nested(
      'struct',
      asArray(type.fields, 'The fields').map((field) => fieldOf(field, depth)),
    );
  }

  const { type, children } = shapeOf({ type: 'struct', ...asObject(json, 'The schema') }, 0);
  if (type.kind !== 'struct') throw damaged('The schema is not a struct');
  return children;
}
