// The layout is drawn in kernels/assembly/shared/variant/layout.ts.
import { isDate, isMap, isUint8Array } from 'node:util/types';
import { fitsI64, writeInteger } from '../../compute/column/scalars.js';
import { checkDepth } from '../../compute/variant/faults.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { StorageType, VariantType } from '../../kernels/codes.js';
import { MAX_PRECISION } from '../../types/data-type.js';
import { PreciseDate } from './precise-date.js';

const VERSION = 1;
const SHORT_STRING = 1;
const OBJECT = 2;
const ARRAY = 3;
const MAX_SHORT_STRING = 63;
const MAX_SMALL_COUNT = 255;
const DECIMAL_LIMIT = 10n ** BigInt(MAX_PRECISION);

const SMALL_INTEGERS = [
  { type: VariantType.Int8, bytes: 1 },
  { type: VariantType.Int16, bytes: 2 },
  { type: VariantType.Int32, bytes: 4 },
];

/** The keys met so far, in the order of their ids. */
type Keys = Map<string, { readonly id: number; readonly bytes: Buffer }>;

/**
 * A value as a variant: its metadata, then the value. `variantValues` gives the same back, except that `undefined`
 * becomes null, a `Map` an object, and a bigint past 64 bits a decimal.
 */
export function encodeVariant(value: unknown): Uint8Array {
  const keys: Keys = new Map();
  const encoded = encodeValue(value, keys, 0);
  const metadata = encodeMetadata([...keys.values()].map(({ bytes }) => bytes));
  // A copy, because a small Buffer shares its memory with others.
  return new Uint8Array(Buffer.concat([metadata, encoded]));
}

/** The metadata that gives each key its position as its id. */
export function encodeMetadata(keys: readonly Buffer[]): Buffer {
  const offsets = offsetsOf(keys);
  const width = widthFor(Math.max(keys.length, offsets.at(-1)!));
  return Buffer.concat([Buffer.of(VERSION | ((width - 1) << 6)), unsigned([keys.length, ...offsets], width), ...keys]);
}

function encodeValue(value: unknown, keys: Keys, depth: number): Buffer {
  if (value === null || value === undefined) return primitive(VariantType.Null, 0);
  if (typeof value === 'boolean') return primitive(value ? VariantType.True : VariantType.False, 0);
  if (typeof value === 'number') return encodeNumber(value);
  if (typeof value === 'bigint') return encodeBigInt(value);
  if (typeof value === 'string') return encodeString(utf8(value));
  if (isUint8Array(value)) return withLength(VariantType.Binary, value);
  if (isDate(value)) return encodeDate(value);
  checkDepth(depth);
  if (Array.isArray(value)) return container(Array.from(value, (item) => encodeValue(item, keys, depth + 1)));
  if (isMap(value)) return encodeObject([...value], keys, depth);
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind !== 'Object') throw cannotHold(`a value of type ${kind}`);
  return encodeObject(Object.entries(value), keys, depth);
}

/** The header, and room for the payload after it. */
function primitive(type: VariantType, payloadBytes: number): Buffer {
  const bytes = Buffer.allocUnsafe(1 + payloadBytes);
  bytes[0] = type << 2;
  return bytes;
}

function encodeNumber(value: number): Buffer {
  const small =
    Object.is(value, value | 0) && SMALL_INTEGERS.find(({ bytes }) => Math.max(value, ~value) < 2 ** (8 * bytes - 1));
  const encoded = small ? primitive(small.type, small.bytes) : primitive(VariantType.Double, 8);
  if (small) encoded.writeIntLE(value, 1, small.bytes);
  else encoded.writeDoubleLE(value, 1);
  return encoded;
}

function encodeInt64(type: VariantType, value: bigint): Buffer {
  const encoded = primitive(type, 8);
  encoded.writeBigInt64LE(value, 1);
  return encoded;
}

function encodeBigInt(value: bigint): Buffer {
  if (fitsI64(value)) return encodeInt64(VariantType.Int64, value);
  if (value >= DECIMAL_LIMIT || value <= -DECIMAL_LIMIT) throw cannotHold(`an integer of over ${MAX_PRECISION} digits`);
  const encoded = primitive(VariantType.Decimal16, 17);
  encoded[1] = 0; // The scale.
  writeInteger(encoded, 2, StorageType.I128, value);
  return encoded;
}

function encodeDate(date: Date): Buffer {
  if (Number.isNaN(date.getTime())) throw cannotHold('an invalid Date');
  const nanoseconds = date instanceof PreciseDate ? date.epochNanoseconds : BigInt(date.getTime()) * 1_000_000n;
  if (nanoseconds % 1000n === 0n) return encodeInt64(VariantType.Timestamp, nanoseconds / 1000n);
  if (!fitsI64(nanoseconds)) throw cannotHold(`${date.toJSON()} to the nanosecond`);
  return encodeInt64(VariantType.TimestampNanos, nanoseconds);
}

function encodeString(text: Buffer): Buffer {
  if (text.length > MAX_SHORT_STRING) return withLength(VariantType.String, text);
  return Buffer.concat([Buffer.of((text.length << 2) | SHORT_STRING), text]);
}

function withLength(type: VariantType, content: Uint8Array): Buffer {
  const encoded = primitive(type, 4 + content.length);
  encoded.set(content, encoded.writeUInt32LE(content.length, 1));
  return encoded;
}

function encodeObject(entries: readonly (readonly [unknown, unknown])[], keys: Keys, depth: number): Buffer {
  const fields = entries.map(([name, value]) => {
    if (typeof name !== 'string') throw cannotHold('a Map whose keys are not all strings');
    if (!keys.has(name)) keys.set(name, { id: keys.size, bytes: utf8(name) });
    return { key: keys.get(name)!, value: encodeValue(value, keys, depth + 1) };
  });
  fields.sort((left, right) => Buffer.compare(left.key.bytes, right.key.bytes));
  return container(
    fields.map(({ value }) => value),
    fields.map(({ key }) => key.id),
  );
}

/** An array, or with the ids of its keys an object. */
function container(values: readonly Buffer[], ids?: readonly number[]): Buffer {
  const offsets = offsetsOf(values);
  const width = widthFor(offsets.at(-1)!);
  const idWidth = widthFor(ids?.reduce((greatest, id) => Math.max(greatest, id), 0) ?? 0);
  const large = Number(values.length > MAX_SMALL_COUNT);
  const shape = ids ? (large << 6) | ((idWidth - 1) << 4) | OBJECT : (large << 4) | ARRAY;
  return Buffer.concat([
    Buffer.of(shape | ((width - 1) << 2)),
    unsigned([values.length], large ? 4 : 1),
    unsigned(ids ?? [], idWidth),
    unsigned(offsets, width),
    ...values,
  ]);
}

function offsetsOf(parts: readonly Buffer[]): number[] {
  const offsets = [0];
  for (const { length } of parts) offsets.push(offsets.at(-1)! + length);
  return offsets;
}

function widthFor(greatest: number): number {
  return Math.ceil((32 - Math.clz32(greatest | 1)) / 8);
}

function unsigned(numbers: readonly number[], width: number): Buffer {
  const bytes = Buffer.allocUnsafe(numbers.length * width);
  for (const [index, number] of numbers.entries()) bytes.writeUIntLE(number, index * width, width);
  return bytes;
}

function utf8(text: string): Buffer {
  if (/\p{Surrogate}/u.test(text)) throw cannotHold(`${quote(text)}, which has half of a surrogate pair`);
  return Buffer.from(text);
}

function cannotHold(what: string): SpillwayError {
  return new SpillwayError('INVALID_VALUE', `a variant cannot hold ${what}.`);
}
