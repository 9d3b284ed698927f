import * as arrow from 'apache-arrow';
import { UUID_BYTES } from '../../compute/column/column.js';
import { schemaMismatch } from '../../errors/messages.js';
import { locating, quote, SpillwayError } from '../../errors/spillway-error.js';
import {
  BINARY,
  BOOL,
  childFields,
  DATE,
  type DataType,
  decimal,
  type Field,
  MAX_PRECISION,
  NULL,
  type Schema,
  type Slot,
  STRING,
  type TimeUnit,
} from '../../types/data-type.js';
import { annotate, fieldIdIn, type Metadata, marksUuid, marksVariant, metadataOf } from './extensions.js';
import { VARIANT_STORAGE } from './layout.js';

/** What a message calls a member of a schema or of a struct. */
export type Noun = 'Column' | 'Field';

const LISTS = new Set([arrow.Type.List, arrow.Type.LargeList, arrow.Type.FixedSizeList]);

const { HALF, SINGLE, DOUBLE } = arrow.Precision;
const { SECOND, MILLISECOND, MICROSECOND, NANOSECOND } = arrow.TimeUnit;
const FLOAT_BITS = { [HALF]: 16, [SINGLE]: 32, [DOUBLE]: 64 } as const;
const UNITS: Readonly<Record<arrow.TimeUnit, TimeUnit>> = {
  [SECOND]: 'ms',
  [MILLISECOND]: 'ms',
  [MICROSECOND]: 'us',
  [NANOSECOND]: 'ns',
};

// These are the classes that users compare with; Arrow does not find a plain `Int` of 32 bits equal to an `Int32`.
const SIGNED = { 8: arrow.Int8, 16: arrow.Int16, 32: arrow.Int32, 64: arrow.Int64 };
const UNSIGNED = { 8: arrow.Uint8, 16: arrow.Uint16, 32: arrow.Uint32, 64: arrow.Uint64 };
const FLOATS = { 16: arrow.Float16, 32: arrow.Float32, 64: arrow.Float64 };
const TIMES = { ms: arrow.TimeMillisecond, us: arrow.TimeMicrosecond, ns: arrow.TimeNanosecond };
const TIMESTAMPS = { ms: arrow.TimestampMillisecond, us: arrow.TimestampMicrosecond, ns: arrow.TimestampNanosecond };

/** The schema of the record batches that a caller receives. */
export function toArrowSchema(schema: Schema): arrow.Schema {
  return new arrow.Schema(schema.map(toArrowField));
}

function toArrowField(field: Field): arrow.Field {
  const { name, type, nullable } = field;
  return new arrow.Field(name, toArrowType(type), nullable || type.kind === 'null', metadataOf(field));
}

function toArrowType(type: DataType): arrow.DataType {
  switch (type.kind) {
    case 'null':
      return new arrow.Null();
    case 'bool':
      return new arrow.Bool();
    case 'int':
      return new (type.signed ? SIGNED : UNSIGNED)[type.bits]();
    case 'integer':
      return new arrow.Int64();
    case 'float':
      return new FLOATS[type.bits]();
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, 128);
    case 'string':
      return new arrow.Utf8();
    case 'binary':
      return new arrow.Binary();
    case 'uuid':
      return new arrow.FixedSizeBinary(UUID_BYTES);
    case 'date':
      return new arrow.DateDay();
    case 'time':
      return new TIMES[type.unit]();
    case 'timestamp':
      return new TIMESTAMPS[type.unit](type.zone);
    case 'interval':
      return new arrow.IntervalMonthDayNano();
    case 'variant':
      return toArrowType(VARIANT_STORAGE);
    case 'list':
      return new arrow.List(toArrowField(childFields(type)[0]!));
    case 'map':
      return new arrow.Map_(toArrowField(childFields(type)[0]!));
    case 'struct':
      return new arrow.Struct(type.fields.map(toArrowField));
  }
}

/** The columns of an Arrow schema, which may come from another copy or version of apache-arrow. */
export function fromArrowSchema({ fields }: Pick<arrow.Schema, 'fields'>): Schema {
  return fromArrowFields(fields, 'Column');
}

function fromArrowFields(fields: readonly arrow.Field[], noun: Noun): Schema {
  const names = new Set<string>();
  return fields.map((field) => {
    const { name } = field;
    if (names.has(name)) throw duplicateName(noun, name);
    names.add(name);
    const id = fieldIdIn(field.metadata);
    return { name, ...locating(noun, name, () => slotOf(field)), ...(id !== undefined && { id }) };
  });
}

function slotOf({ type: arrowType, nullable, metadata }: arrow.Field): Slot {
  const type = fromArrowType(arrowType, metadata);
  return { type, nullable: nullable || type.kind === 'null' };
}

export function duplicateName(noun: Noun, name: string): SpillwayError {
  return schemaMismatch(`Two ${noun.toLowerCase()}s are named ${quote(name)}. Rename or drop one of them.`);
}

/** The type of the values, however they are laid out. It goes by `typeId`, since classes differ between copies. */
export function fromArrowType(type: arrow.DataType, metadata?: Metadata): DataType {
  switch (nestedKindOf(type, metadata)) {
    case 'list':
      return { kind: 'list', item: slotOf(type.children[0]!) };
    case 'map': {
      const [key, value] = (type as arrow.Map_).childType.children;
      return { kind: 'map', key: slotOf(key!).type, value: slotOf(value!) };
    }
    case 'struct':
      return { kind: 'struct', fields: fromArrowFields(type.children, 'Field') };
    case 'variant':
      return { kind: 'variant' };
  }
  switch (type.typeId) {
    case arrow.Type.Dictionary:
      return fromArrowType((type as arrow.Dictionary).dictionary, metadata);
    case arrow.Type.Interval:
    case arrow.Type.Duration:
      return { kind: 'interval' };
    case arrow.Type.Null:
      return NULL;
    case arrow.Type.Bool:
      return BOOL;
    case arrow.Type.Int: {
      const { bitWidth: bits, isSigned: signed } = type as arrow.Int;
      return annotate({ kind: 'int', bits, signed }, metadata);
    }
    case arrow.Type.Float:
      return { kind: 'float', bits: FLOAT_BITS[(type as arrow.Float).precision] };
    case arrow.Type.Decimal: {
      const { precision, scale } = type as arrow.Decimal;
      if (precision >= 1 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision) {
        return decimal(precision, scale);
      }
      throw new SpillwayError(
        'UNSUPPORTED',
        `decimal(${precision},${scale}) is not supported: the precision must be 1 to ${MAX_PRECISION}, and the scale 0 ` +
          "to the precision. Arrow's Decimal constructor takes the scale first.",
      );
    }
    case arrow.Type.Utf8:
    case arrow.Type.LargeUtf8:
    case arrow.Type.Utf8View:
      return annotate(STRING, metadata);
    case arrow.Type.Binary:
    case arrow.Type.LargeBinary:
    case arrow.Type.BinaryView:
      return annotate(BINARY, metadata);
    case arrow.Type.FixedSizeBinary:
      return (type as arrow.FixedSizeBinary).byteWidth === UUID_BYTES && marksUuid(metadata)
        ? { kind: 'uuid' }
        : BINARY;
    case arrow.Type.Date:
      return DATE;
    case arrow.Type.Time:
      return { kind: 'time', unit: UNITS[(type as arrow.Time).unit] };
    case arrow.Type.Timestamp: {
      const { unit, timezone } = type as arrow.Timestamp;
      return { kind: 'timestamp', unit: UNITS[unit], zone: timezone || null };
    }
    default:
      throw new SpillwayError(
        'UNSUPPORTED',
        `Arrow's ${arrow.Type[type.typeId] ?? `type ${type.typeId}`} is not supported yet. Leave the column out.`,
      );
  }
}

/** The kind of a type that has children, which may be of types that are not supported. */
export function nestedKindOf(type: arrow.DataType, metadata?: Metadata): DataType['kind'] | undefined {
  if (arrow.DataType.isStruct(type)) return marksVariant(metadata) && storesVariants(type) ? 'variant' : 'struct';
  if (arrow.DataType.isMap(type)) return 'map';
  return LISTS.has(type.typeId) ? 'list' : undefined;
}

/** A shredded variant has a third field, and stays the struct that it is stored as. */
function storesVariants({ children }: arrow.Struct): boolean {
  const has = (part: Field): boolean =>
    children.some(({ name, type }) => name === part.name && fromArrowType(type).kind === 'binary');
  return children.length === VARIANT_STORAGE.fields.length && VARIANT_STORAGE.fields.every(has);
}
