import {
  BINARY,
  BOOL,
  DATE,
  type DataType,
  decimal,
  FLOAT64,
  INT32,
  INT64,
  MAX_PRECISION,
  NULL,
  STRING,
  type TimeUnit,
} from '../../../types/data-type.js';
import { faultOf, unreadable } from '../../../types/unreadable.js';
import { corrupt, unsupported } from '../faults.js';
import { ConvertedType, Logical, Physical } from '../format.js';
import type { Struct } from './thrift.js';

/** How a leaf column's values are stored, and what they mean. */
export interface LeafType {
  readonly physical: Physical;
  /** The bytes of a FIXED_LEN_BYTE_ARRAY. */
  readonly fixedLength: number;
  readonly type: DataType;
  /** Whether the format defines an order for the annotation, so that the bounds in statistics mean something. */
  readonly ordered: boolean;
  /**
   * Set if the values are in the old calendar of Spark and Hive, as kept in this zone. They mean what they say only
   * after `rebase`, and so do those in statistics, dictionaries and bloom filters.
   */
  readonly legacyCalendar?: { readonly zone: string } | undefined;
  /** Set if the values are durations, which are read as intervals: the nanoseconds in their unit. */
  readonly durationTick?: number | undefined;
  /** Whether the file's Arrow schema shows that the values did not come from a dictionary array. */
  readonly fromPlainArray?: boolean;
}

const UNITS: readonly (TimeUnit | undefined)[] = [undefined, 'ms', 'us', 'ns'];
const INT_BITS = [8, 16, 32, 64] as const;

const PLAIN_TYPES: readonly DataType[] = [
  BOOL,
  INT32,
  INT64,
  { kind: 'timestamp', unit: 'ns', zone: null },
  { kind: 'float', bits: 32 },
  FLOAT64,
  BINARY,
  BINARY,
];

/** The annotations that take no parameters: as a logical type, as the older converted type, and what both mean. */
const FIXED_ANNOTATIONS: readonly (readonly [Logical | null, ConvertedType | null, DataType])[] = [
  [Logical.STRING, ConvertedType.UTF8, STRING],
  [Logical.ENUM, ConvertedType.ENUM, { kind: 'string', annotation: 'enum' }],
  [Logical.JSON, ConvertedType.JSON, { kind: 'string', annotation: 'json' }],
  [Logical.BSON, ConvertedType.BSON, { kind: 'binary', annotation: 'bson' }],
  [Logical.DATE, ConvertedType.DATE, DATE],
  [Logical.UNKNOWN, null, NULL],
  [Logical.UUID, null, { kind: 'uuid' }],
  [Logical.FLOAT16, null, { kind: 'float', bits: 16 }],
  [null, ConvertedType.INTERVAL, { kind: 'interval' }],
  [null, ConvertedType.TIME_MILLIS, { kind: 'time', unit: 'ms' }],
  [null, ConvertedType.TIME_MICROS, { kind: 'time', unit: 'us' }],
  [null, ConvertedType.TIMESTAMP_MILLIS, { kind: 'timestamp', unit: 'ms', zone: 'UTC' }],
  [null, ConvertedType.TIMESTAMP_MICROS, { kind: 'timestamp', unit: 'us', zone: 'UTC' }],
];

function decimalOf(precision = 0, scale = 0): DataType {
  if (precision < 1 || scale < 0 || scale > precision) throw corrupt(`decimal(${precision},${scale}) is not a type`);
  if (precision <= MAX_PRECISION) return decimal(precision, scale);
  return unreadable(unsupported(`decimals have at most ${MAX_PRECISION} digits, not ${precision}`));
}

function fromLogical(logical: Struct): DataType | undefined {
  const details = logical.struct(logical.member);
  const unit = UNITS[details?.struct(2)?.member ?? 0];
  switch (logical.member) {
    case Logical.GEOMETRY:
      return { kind: 'binary', annotation: 'geometry', crs: details?.text(1) };
    case Logical.GEOGRAPHY:
      return { kind: 'binary', annotation: 'geography', crs: details?.text(1), edges: details?.int(2) };
    case Logical.DECIMAL:
      return decimalOf(details?.int(2), details?.int(1));
    case Logical.TIME:
      return unit && { kind: 'time', unit };
    case Logical.TIMESTAMP:
      return unit && { kind: 'timestamp', unit, zone: details?.bool(1) ? 'UTC' : null };
    case Logical.INTEGER: {
      const bits = INT_BITS.find((candidate) => candidate === details?.int(1));
      return bits && { kind: 'int', bits, signed: details?.bool(2) ?? true };
    }
    default:
      return FIXED_ANNOTATIONS.find(([member]) => member === logical.member)?.[2];
  }
}

function fromConverted(converted: ConvertedType, element: Struct): DataType | undefined {
  if (converted === ConvertedType.DECIMAL) return decimalOf(element.int(8), element.int(7));
  if (converted >= ConvertedType.UINT_8 && converted <= ConvertedType.INT_64) {
    const bits = INT_BITS[(converted - ConvertedType.UINT_8) % 4]!;
    return { kind: 'int', bits, signed: converted >= ConvertedType.INT_8 };
  }
  return FIXED_ANNOTATIONS.find(([, code]) => code === converted)?.[2];
}

/** Whether values of the type can be stored that way. */
function suits(type: DataType, physical: Physical, fixedLength: number): boolean {
  const bytes = physical === Physical.BYTE_ARRAY || physical === Physical.FIXED_LEN_BYTE_ARRAY;
  switch (type.kind) {
    case 'int':
      return physical === (type.bits === 64 ? Physical.INT64 : Physical.INT32);
    case 'decimal':
      return bytes || physical === Physical.INT32 || physical === Physical.INT64;
    case 'date':
      return physical === Physical.INT32;
    case 'time':
      return physical === (type.unit === 'ms' ? Physical.INT32 : Physical.INT64);
    case 'timestamp':
      return physical === Physical.INT64;
    case 'uuid':
      return fixedLength === 16;
    case 'interval':
      return fixedLength === 12;
    case 'float':
      return fixedLength === 2;
    default:
      return bytes || type.kind === 'null';
  }
}

/** The type of a schema element that has no children. An annotation that is unknown or misplaced is ignored. */
export function leafTypeOf(element: Struct): LeafType {
  const physical: Physical = element.size(1, 'physical type');
  const plain = PLAIN_TYPES[physical];
  if (!plain) throw unsupported(`physical type ${physical} is not known`);
  const fixedLength = physical === Physical.FIXED_LEN_BYTE_ARRAY ? element.size(2, 'length of a fixed-length type') : 0;
  const [logical, converted] = [element.struct(10), element.int(6)];
  if (!logical && converted === undefined)
    return { physical, fixedLength, type: plain, ordered: physical !== Physical.INT96 };
  const annotated = (logical && fromLogical(logical)) ?? fromConverted(converted ?? -1, element);
  const fault = annotated && faultOf(annotated);
  if (fault) return { physical, fixedLength, type: unreadable(fault, plain), ordered: false };
  if (!annotated || !suits(annotated, physical, fixedLength))
    return { physical, fixedLength, type: plain, ordered: false };
  const shape = annotated.kind === 'binary' && annotated.annotation !== 'bson';
  return { physical, fixedLength, type: annotated, ordered: !shape && annotated.kind !== 'interval' };
}
