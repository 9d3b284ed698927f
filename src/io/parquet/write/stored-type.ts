import { type DataType, type TimeUnit, type TypeOf, typeName } from '../../../types/data-type.js';
import { ConvertedType, Logical, Physical } from '../format.js';
import type { ThriftWriter } from './thrift-writer.js';

/** What a schema element says that its values mean, in the old way and the new. */
export interface Annotation {
  readonly converted?: ConvertedType | undefined;
  readonly scale?: number;
  readonly precision?: number;
  readonly logical?: Logical;
  /** Writes the fields of the logical type. */
  readonly details?: (writer: ThriftWriter) => void;
}

export interface StoredType extends Annotation {
  readonly physical: Physical;
  readonly fixedLength?: number;
}

const INT32_DIGITS = 9;
const INT64_DIGITS = 18;

const UNIT_IDS: Readonly<Record<TimeUnit, number>> = { ms: 1, us: 2, ns: 3 };
/** The format asks for these even where there is no zone, though they imply UTC. */
const CONVERTED_TIMES = {
  time: { ms: ConvertedType.TIME_MILLIS, us: ConvertedType.TIME_MICROS, ns: undefined },
  timestamp: { ms: ConvertedType.TIMESTAMP_MILLIS, us: ConvertedType.TIMESTAMP_MICROS, ns: undefined },
};
const TEXT_ANNOTATIONS = {
  text: { converted: ConvertedType.UTF8, logical: Logical.STRING },
  json: { converted: ConvertedType.JSON, logical: Logical.JSON },
  enum: { converted: ConvertedType.ENUM, logical: Logical.ENUM },
};

const fixed = (fixedLength: number): StoredType => ({ physical: Physical.FIXED_LEN_BYTE_ARRAY, fixedLength });

function storedInteger({ bits, signed }: TypeOf<'int'>): StoredType {
  const physical = bits === 64 ? Physical.INT64 : Physical.INT32;
  if (signed && bits >= 32) return { physical };
  return {
    physical,
    converted: (signed ? ConvertedType.INT_8 : ConvertedType.UINT_8) + Math.log2(bits / 8),
    logical: Logical.INTEGER,
    details: (writer) => writer.byte(1, bits).bool(2, signed),
  };
}

function storedDecimal({ precision, scale }: TypeOf<'decimal'>): StoredType {
  return {
    ...(precision > INT64_DIGITS
      ? fixed(16)
      : { physical: precision > INT32_DIGITS ? Physical.INT64 : Physical.INT32 }),
    converted: ConvertedType.DECIMAL,
    scale,
    precision,
    logical: Logical.DECIMAL,
    details: (writer) => writer.i32(1, scale).i32(2, precision),
  };
}

function storedTime(type: TypeOf<'time' | 'timestamp'>): StoredType {
  const { kind, unit } = type;
  const isInstant = kind === 'timestamp' && type.zone !== null;
  return {
    physical: kind === 'time' && unit === 'ms' ? Physical.INT32 : Physical.INT64,
    converted: CONVERTED_TIMES[kind][unit],
    logical: kind === 'time' ? Logical.TIME : Logical.TIMESTAMP,
    details: (writer) => writer.bool(1, isInstant).struct(2, () => writer.struct(UNIT_IDS[unit])),
  };
}

function binaryAnnotation({ annotation, crs, edges }: TypeOf<'binary'>): Annotation {
  if (!annotation) return {};
  // DuckDB refuses a whole file for the old annotation of BSON, and without it reads the column as binary.
  if (annotation === 'bson') return { logical: Logical.BSON };
  if (annotation === 'geometry') return { logical: Logical.GEOMETRY, details: (writer) => writer.text(1, crs) };
  return { logical: Logical.GEOGRAPHY, details: (writer) => writer.text(1, crs).i32(2, edges) };
}

/** How the values of a type that has no children are stored. */
export function storedTypeOf(type: DataType): StoredType {
  switch (type.kind) {
    case 'null':
      return { physical: Physical.INT32, logical: Logical.UNKNOWN };
    case 'bool':
      return { physical: Physical.BOOLEAN };
    case 'int':
      return storedInteger(type);
    case 'integer':
      return { physical: Physical.INT64 };
    case 'float':
      if (type.bits === 16) return { ...fixed(2), logical: Logical.FLOAT16 };
      return { physical: type.bits === 32 ? Physical.FLOAT : Physical.DOUBLE };
    case 'decimal':
      return storedDecimal(type);
    case 'string':
      return { physical: Physical.BYTE_ARRAY, ...TEXT_ANNOTATIONS[type.annotation ?? 'text'] };
    case 'binary':
      return { physical: Physical.BYTE_ARRAY, ...binaryAnnotation(type) };
    case 'uuid':
      return { ...fixed(16), logical: Logical.UUID };
    case 'date':
      return { physical: Physical.INT32, converted: ConvertedType.DATE, logical: Logical.DATE };
    case 'time':
    case 'timestamp':
      return storedTime(type);
    case 'interval':
      return { ...fixed(12), converted: ConvertedType.INTERVAL };
    default:
      throw new TypeError(`${typeName(type)} is stored as a group.`);
  }
}
