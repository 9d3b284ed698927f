// Single values as Iceberg stores them: as bytes in bounds, in Avro's own types in partitions, and as JSON in defaults.
import { UUID_BYTES } from '../../compute/column/column.js';
import { describeValue, isPlainObject } from '../../errors/messages.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import { convertOrdered, type Ordered } from '../../plan/statistics/pruning.js';
import { DATE, type DataType, isExact, isNested, isTemporal, rangeOf, typeName } from '../../types/data-type.js';
import type { FileBounds } from '../lakehouse/bounds.js';
import { damaged, unsupportedFeature } from '../lakehouse/shapes.js';
import { placeText } from '../store/hive.js';

const DECIMAL_BYTES = 16;

const isBytes = ({ kind }: DataType): boolean => kind === 'string' || kind === 'binary' || kind === 'uuid';

/** An `int` that was written before its column was promoted. */
function promoted(value: number, type: DataType): bigint {
  return type.kind === 'timestamp' ? (convertOrdered(BigInt(value), DATE, type) as bigint) : BigInt(value);
}

/** A value, unless it is malformed. One from before its column was promoted is told by its length. */
function decodeValue(bytes: Buffer, type: DataType): Ordered | undefined {
  const { length } = bytes;
  if (isBytes(type)) return bytes;
  if (type.kind === 'bool') return length === 1 ? BigInt(bytes[0] !== 0) : undefined;
  if (type.kind === 'decimal')
    return length > 0 && length <= DECIMAL_BYTES
      ? BigInt.asIntN(8 * length, BigInt(`0x${bytes.toString('hex')}`))
      : undefined;
  if (length !== 4 && length !== 8) return undefined;
  if (type.kind === 'float') return length === 4 ? bytes.readFloatLE() : bytes.readDoubleLE();
  if (!isExact(type) && !isTemporal(type)) return undefined;
  return length === 4 ? promoted(bytes.readInt32LE(), type) : bytes.readBigInt64LE();
}

/** A lower and an upper bound, as far as they can be trusted. Java has ordered UUIDs as signed numbers, and NaN last. */
export function decodeBounds(lower: unknown, upper: unknown, type: DataType): Pick<FileBounds, 'min' | 'max'> {
  if (type.kind === 'uuid' || (type.kind === 'binary' && type.annotation)) return {};
  const [min, max] = [lower, upper].map((bytes) => (Buffer.isBuffer(bytes) ? decodeValue(bytes, type) : undefined));
  return Number.isNaN(min) || Number.isNaN(max) ? {} : { min, max };
}

/** A decimal's digits in big-endian two's complement, by default in the fewest bytes. */
export function decimalBytes(
  value: bigint,
  length = ((value < 0n ? ~value : value) * 2n).toString(16).length / 2,
): Buffer {
  const size = Math.ceil(length);
  return Buffer.from(
    BigInt.asUintN(8 * size, value)
      .toString(16)
      .padStart(2 * size, '0'),
    'hex',
  );
}

export function encodeValue(value: Ordered, type: DataType): Buffer {
  if (typeof value === 'object') return Buffer.from(value);
  if (type.kind === 'bool') return Buffer.of(Number(value));
  if (type.kind === 'decimal') return decimalBytes(BigInt(value));
  const isNarrow = type.kind === 'date' || ('bits' in type && type.bits === 32);
  if (typeof value === 'number') return Buffer.from((isNarrow ? Float32Array : Float64Array).of(value).buffer);
  return Buffer.from(isNarrow ? Int32Array.of(Number(value)).buffer : BigInt64Array.of(value).buffer);
}

function fromAvro(value: unknown, type: DataType): Ordered | undefined {
  if (Buffer.isBuffer(value)) return isBytes(type) || type.kind === 'decimal' ? decodeValue(value, type) : undefined;
  if (typeof value === 'string' && type.kind === 'uuid') return Buffer.from(value.replaceAll('-', ''), 'hex');
  if (typeof value === 'string') return isBytes(type) ? Buffer.from(value) : undefined;
  if (typeof value === 'boolean') return type.kind === 'bool' ? BigInt(value) : undefined;
  if (type.kind === 'float') return typeof value === 'number' ? value : undefined;
  if (type.kind !== 'int' && !isTemporal(type)) return undefined;
  if (typeof value === 'number' && Number.isInteger(value)) return promoted(value, type);
  return typeof value === 'bigint' ? value : undefined;
}

/** A value of a file's partition that is not null. */
export function partitionValue(value: unknown, type: DataType): Ordered {
  const result = fromAvro(value, type);
  const [least, greatest] = typeof result === 'bigint' ? rangeOf(type) : [];
  const fits =
    typeof result === 'bigint'
      ? least! <= result && result <= greatest!
      : type.kind !== 'uuid' || (result as Buffer | undefined)?.length === UUID_BYTES;
  if (result !== undefined && fits) return result;
  throw damaged(`The partition value ${describeValue(value)} is not a valid ${typeName(type)}`);
}

/** A default that is not null. A struct's is `true`, since its fields have their own. */
export function defaultValue(json: unknown, type: DataType): Scalar {
  if (type.kind === 'struct' && isPlainObject(json) && Object.keys(json).length === 0) return true;
  if (isNested(type)) throw unsupportedFeature(`a default value for a ${type.kind}`);
  const text = typeof json === 'object' ? undefined : String(json);
  if (type.kind === 'binary' && /^(?:[\da-f]{2})*$/i.test(text ?? '?')) return text!.toLowerCase();
  const placement = text === undefined || type.kind === 'binary' ? undefined : placeText(text, type);
  if (placement?.fit === 'exact') return placement.value;
  throw damaged(`The default ${describeValue(json)} is not a valid ${typeName(type)}`);
}
