import * as arrow from 'apache-arrow';
import { locate, quote, SpillwayError } from '../../errors.js';
import {
  BINARY,
  BOOL,
  DATE,
  type DataType,
  decimal,
  INTEGER,
  MAX_PRECISION,
  NULL,
  type Schema,
  STRING,
  type TimeUnit,
} from '../../plan/types.js';
import { UUID_BYTES } from './layout.js';

type Mark = readonly [key: string, value: string];

/** The entries of a field's metadata that stand for the types Arrow has no id for. */
const INTEGER_MARK: Mark = ['spillway:type', 'integer'];
const UUID_MARK: Mark = ['ARROW:extension:name', 'arrow.uuid'];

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
  return new arrow.Schema(
    schema.map(({ name, type, nullable }) => new arrow.Field(name, toArrowType(type), nullable, metadataOf(type))),
  );
}

function metadataOf(type: DataType): Map<string, string> {
  if (type.kind === 'integer') return new Map([INTEGER_MARK]);
  return new Map(type.kind === 'uuid' ? [UUID_MARK, ['ARROW:extension:metadata', '']] : []);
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
  }
}

/** The columns of an Arrow schema, which may come from another copy or version of apache-arrow. */
export function fromArrowSchema({ fields }: arrow.Schema): Schema {
  const names = new Set<string>();
  return fields.map(({ name, type: arrowType, nullable, metadata }) => {
    if (names.has(name)) throw duplicateColumn(name);
    names.add(name);
    try {
      const type = fromArrowType(arrowType, metadata);
      return { name, type, nullable: nullable || type.kind === 'null' };
    } catch (error) {
      throw locate(error, `Column ${quote(name)}`);
    }
  });
}

export function duplicateColumn(name: string): SpillwayError {
  return new SpillwayError('SCHEMA_MISMATCH', `Two columns are named ${quote(name)}. Rename or drop one of them.`);
}

/** The type of the values, however they are laid out. It goes by `typeId`, since classes differ between copies. */
export function fromArrowType(type: arrow.DataType, metadata?: ReadonlyMap<string, string>): DataType {
  const marked = ([key, value]: Mark): boolean => metadata?.get(key) === value;
  switch (type.typeId) {
    case arrow.Type.Dictionary:
      return fromArrowType((type as arrow.Dictionary).dictionary, metadata);
    case arrow.Type.Null:
      return NULL;
    case arrow.Type.Bool:
      return BOOL;
    case arrow.Type.Int: {
      const { bitWidth: bits, isSigned: signed } = type as arrow.Int;
      return bits === 64 && signed && marked(INTEGER_MARK) ? INTEGER : { kind: 'int', bits, signed };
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
      return STRING;
    case arrow.Type.Binary:
    case arrow.Type.LargeBinary:
    case arrow.Type.BinaryView:
      return BINARY;
    case arrow.Type.FixedSizeBinary:
      return (type as arrow.FixedSizeBinary).byteWidth === UUID_BYTES && marked(UUID_MARK) ? { kind: 'uuid' } : BINARY;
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
