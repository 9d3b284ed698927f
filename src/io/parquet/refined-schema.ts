// A file's schema, with what the footer's properties add to the types of its leaves.
import { type DataType, TIMESTAMP } from '../../plan/types.js';
import { type ArrowHints, readArrowHints } from './arrow-hints.js';
import { Physical } from './format.js';
import type { LeafType } from './leaf-type.js';
import { type FileSchema, readSchema } from './schema.js';
import { type Struct, ThriftReader } from './thrift.js';

export type Properties = ReadonlyMap<string, Buffer | undefined>;

const SPARK = {
  schema: 'org.apache.spark.sql.parquet.row.metadata',
  version: 'org.apache.spark.version',
  legacyDateTime: 'org.apache.spark.legacyDateTime',
  legacyInt96: 'org.apache.spark.legacyINT96',
  timeZone: 'org.apache.spark.timeZone',
};

/** What a file's writer means by its dates and times. */
interface Conventions {
  /** What INT96 is, if the writer's habits say. */
  readonly int96: DataType | undefined;
  readonly legacyDateTime: boolean;
  readonly legacyInt96: boolean;
  readonly zone: string;
}

function conventionsOf(properties: Properties, createdBy: string, root: string | undefined): Conventions {
  const [major = Infinity, minor = 0] = properties.get(SPARK.version)?.toString().match(/\d+/g)?.map(Number) ?? [];
  const bySpark = Object.values(SPARK).some((key) => properties.has(key));
  // Warehouses end open ranges at 9999-12-31, which nanoseconds cannot reach, and seldom keep digits below the
  // microsecond. A value that does is an error, so the choice of unit never changes one.
  const byHiveOrTrino =
    properties.has('writer.time.zone') || createdBy.startsWith('parquet-mr-trino') || root === 'hive_schema';
  return {
    int96: bySpark ? TIMESTAMP : byHiveOrTrino ? { kind: 'timestamp', unit: 'us', zone: null } : undefined,
    legacyDateTime: major < 3 || properties.has(SPARK.legacyDateTime),
    legacyInt96: major < 3 || (major === 3 && minor < 1) || properties.has(SPARK.legacyInt96),
    // For a file that names no zone, Spark takes that of the machine that reads it.
    zone: properties.get(SPARK.timeZone)?.toString() ?? 'UTC',
  };
}

function refine(leaf: LeafType, hint: DataType | undefined, conventions: Conventions): LeafType {
  const { type } = leaf;
  const { zone } = conventions;
  if (leaf.physical === Physical.INT96 && type.kind === 'timestamp') {
    if (conventions.legacyInt96) return { ...leaf, type: TIMESTAMP, legacyCalendar: { zone } };
    return { ...leaf, type: hint?.kind === 'timestamp' ? hint : (conventions.int96 ?? type) };
  }
  if (type.kind === 'int')
    return hint?.kind === 'integer' && type.bits === 64 && type.signed ? { ...leaf, type: hint } : leaf;
  const isInstant = type.kind === 'timestamp' && type.zone !== null;
  const zoned =
    isInstant && hint?.kind === 'timestamp' ? { ...leaf, type: { ...type, zone: hint.zone ?? 'UTC' } } : leaf;
  // Spark has never written nanoseconds, or timestamps without a zone, in its old calendar.
  const isLegacy = conventions.legacyDateTime && (type.kind === 'date' || (isInstant && type.unit !== 'ns'));
  return isLegacy ? { ...zoned, legacyCalendar: { zone } } : zoned;
}

function readRefined(elements: readonly Struct[], hints: ArrowHints | undefined, conventions: Conventions): FileSchema {
  if (hints) {
    let leaves = 0;
    const schema = readSchema(elements, (leaf) => refine(leaf, hints.leaves[leaves++], conventions));
    // Tools that rewrite a file may copy its properties, so the hints may be for other columns than these.
    const fits =
      leaves === schema.leafCount &&
      leaves === hints.leaves.length &&
      schema.columns.every(({ name }, position) => name === hints.columns[position]);
    if (fits) return schema;
  }
  return readSchema(elements, (leaf) => refine(leaf, undefined, conventions));
}

/** The footer's bytes up to the end of its schema: the last element's name, then the rest of that element's fields. */
function throughSchema(footer: Buffer, elements: readonly Struct[]): Buffer {
  const name = elements.at(-1)?.bytes(4);
  if (!name) return footer;
  const reader = new ThriftReader(footer, name.byteOffset - footer.byteOffset + name.length);
  reader.struct();
  return footer.subarray(0, reader.position);
}

/** A table's files come one after another and nearly always share their schema, so one entry is cache enough. */
let latest: WeakRef<{ readonly sources: readonly Buffer[]; readonly schema: FileSchema }> | undefined;

/** `elements` are parsed from `footer`. Files in a row that have the same schema mostly get the same object. */
export function readRefinedSchema(
  footer: Buffer,
  elements: readonly Struct[],
  properties: Properties,
  createdBy: string,
): FileSchema {
  const conventions = conventionsOf(properties, createdBy, elements[0]?.text(4));
  const encoded = properties.get('ARROW:schema') ?? Buffer.alloc(0);
  const sources = [throughSchema(footer, elements), encoded, Buffer.from(JSON.stringify(conventions))];
  const known = latest?.deref();
  if (known?.sources.every((bytes, position) => bytes.equals(sources[position]!))) return known.schema;
  const schema = readRefined(elements, encoded.length > 0 ? readArrowHints(encoded) : undefined, conventions);
  latest = new WeakRef({ sources: sources.map((bytes) => Buffer.from(bytes)), schema });
  return schema;
}
