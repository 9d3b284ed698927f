// The types that Arrow has no id for travel as a plainer type, with the rest in their field's metadata.
import { isPlainObject } from '../../errors/messages.js';
import { BINARY, type DataType, type Field, INTEGER, type TypeOf } from '../../types/data-type.js';

type Entry = readonly [key: string, value: string];
export type Metadata = ReadonlyMap<string, string>;

const EXTENSION_NAME = 'ARROW:extension:name';
const EXTENSION_METADATA = 'ARROW:extension:metadata';
const FIELD_ID = 'PARQUET:field_id';
/** For the types that no extension is agreed on for. */
const OWN_TYPE = 'spillway:type';

const UUID = 'arrow.uuid';
const JSON_TEXT = 'arrow.json';
const VARIANT = 'arrow.parquet.variant';
const GEOMETRY = 'geoarrow.wkb';

/** GeoArrow's names for the ways to draw an edge, in the order that Parquet numbers them. The first is the default. */
const EDGES = ['spherical', 'vincenty', 'thomas', 'andoyer', 'karney'];
/** What no reference system means to Parquet. To GeoArrow it means an unknown one, so this is spelt out. */
const DEFAULT_CRS = 'OGC:CRS84';
const SRID = 'srid:';

export function metadataOf({ type, id }: Field): Map<string, string> {
  return new Map([...typeEntries(type), ...(id === undefined ? [] : [[FIELD_ID, String(id)] as const])]);
}

function extension(name: string, metadata = ''): Entry[] {
  return [
    [EXTENSION_NAME, name],
    [EXTENSION_METADATA, metadata],
  ];
}

function typeEntries(type: DataType): Entry[] {
  if (type.kind === 'integer') return [[OWN_TYPE, 'integer']];
  if (type.kind === 'uuid') return extension(UUID);
  if (type.kind === 'variant') return extension(VARIANT);
  if ((type.kind !== 'string' && type.kind !== 'binary') || !type.annotation) return [];
  if (type.kind === 'string') return type.annotation === 'json' ? extension(JSON_TEXT) : [[OWN_TYPE, 'enum']];
  return type.annotation === 'bson' ? [[OWN_TYPE, 'bson']] : extension(GEOMETRY, describeGeometry(type));
}

function describeGeometry({ annotation, crs, edges = 0 }: TypeOf<'binary'>): string {
  return JSON.stringify({
    ...describeCrs(crs || DEFAULT_CRS),
    edges: annotation === 'geography' ? (EDGES[edges] ?? String(edges)) : undefined,
  });
}

function describeCrs(crs: string): object {
  if (crs === DEFAULT_CRS) return { crs, crs_type: 'authority_code' };
  if (crs.startsWith(SRID)) return { crs: crs.slice(SRID.length), crs_type: 'srid' };
  return { crs: parseObject(crs) ?? crs };
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isPlainObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function fieldIdIn(metadata: Metadata | undefined): number | undefined {
  const id = metadata?.get(FIELD_ID) ?? '';
  // Arrow's C++ library writes -1 for none.
  return /^\d+$/.test(id) ? Number(id) : undefined;
}

export function marksUuid(metadata: Metadata | undefined): boolean {
  return metadata?.get(EXTENSION_NAME) === UUID;
}

export function marksVariant(metadata: Metadata | undefined): boolean {
  return metadata?.get(EXTENSION_NAME) === VARIANT;
}

/** What a field's metadata makes of an integer, a string or a binary. Unknown metadata changes nothing. */
export function annotate(type: DataType, metadata: Metadata | undefined): DataType {
  const [name, own] = [metadata?.get(EXTENSION_NAME), metadata?.get(OWN_TYPE)];
  if (type.kind === 'int' && type.bits === 64 && type.signed && own === 'integer') return INTEGER;
  if (type.kind === 'string' && name === JSON_TEXT) return { ...type, annotation: 'json' };
  if (type.kind === 'string' && own === 'enum') return { ...type, annotation: 'enum' };
  if (type.kind === 'binary' && own === 'bson') return { ...type, annotation: 'bson' };
  if (type.kind === 'binary' && name === GEOMETRY) return readGeometry(metadata?.get(EXTENSION_METADATA) || '{}');
  return type;
}

function readGeometry(text: string): DataType {
  const description = parseObject(text);
  if (!description) return BINARY;
  const crs = readCrs(description);
  const name = description.edges ?? 'planar';
  if (name === 'planar') return { kind: 'binary', annotation: 'geometry', ...crs };
  const edges = EDGES.indexOf(String(name));
  return edges < 0 ? BINARY : { kind: 'binary', annotation: 'geography', ...crs, ...(edges > 0 && { edges }) };
}

function readCrs({ crs, crs_type: form }: Record<string, unknown>): { crs?: string } {
  if (!crs || crs === DEFAULT_CRS) return {};
  const text = typeof crs === 'string' ? crs : JSON.stringify(crs);
  return { crs: form === 'srid' ? SRID + text : text };
}
