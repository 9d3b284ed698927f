// A decoder of the Variant encoding that shares no code with the library, and the means to make columns of variants.
import { makeColumn } from '../../src/compute/column/column.js';
import { columnOfScalars, scalarAt } from '../../src/compute/column/scalars.js';
import { PreciseDate } from '../../src/index.js';
import { StorageType } from '../../src/kernels/codes.js';
import { BINARY } from '../../src/types/data-type.js';

const signed = (bytes, size) =>
  BigInt.asIntN(
    8 * size,
    BigInt(
      `0x${bytes
        .subarray(0, size)
        .toReversed()
        .reduce((hex, byte) => hex + byte.toString(16).padStart(2, '0'), '')}`,
    ),
  );
const sized = (bytes) => bytes.subarray(4, 4 + bytes.readUInt32LE());

function decimal(bytes, size) {
  const unscaled = signed(bytes.subarray(1), size);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(bytes[0] + 1, '0');
  const point = digits.length - bytes[0];
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}${bytes[0] > 0 ? '.' : ''}${digits.slice(point)}`;
}

const instant = (nanoseconds) =>
  nanoseconds % 1_000_000n === 0n ? new Date(Number(nanoseconds / 1_000_000n)) : new PreciseDate(nanoseconds);

function time(microseconds) {
  const clock = new Date(Number(microseconds / 1000n)).toISOString().slice(11, 19);
  return clock + `.${String(microseconds % 1_000_000n).padStart(6, '0')}`.replace(/\.?0+$/, '');
}

/** By type id, the value in rows of the bytes after the header. */
const PRIMITIVES = [
  () => null,
  () => true,
  () => false,
  (bytes) => bytes.readInt8(),
  (bytes) => bytes.readInt16LE(),
  (bytes) => bytes.readInt32LE(),
  (bytes) => bytes.readBigInt64LE(),
  (bytes) => bytes.readDoubleLE(),
  (bytes) => decimal(bytes, 4),
  (bytes) => decimal(bytes, 8),
  (bytes) => decimal(bytes, 16),
  (bytes) => new Date(bytes.readInt32LE() * 86_400_000),
  (bytes) => instant(bytes.readBigInt64LE() * 1000n),
  (bytes) => instant(bytes.readBigInt64LE() * 1000n),
  (bytes) => bytes.readFloatLE(),
  (bytes) => new Uint8Array(sized(bytes)),
  (bytes) => sized(bytes).toString(),
  (bytes) => time(bytes.readBigInt64LE()),
  (bytes) => instant(bytes.readBigInt64LE()),
  (bytes) => instant(bytes.readBigInt64LE()),
  (bytes) => bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
];

const numbers = (bytes, at, width, length) => Array.from({ length }, (_, i) => bytes.readUIntLE(at + i * width, width));

function decodeValue(bytes, keys, exact) {
  const [basic, header] = [bytes[0] & 3, bytes[0] >> 2];
  if (basic < 2) {
    const value = basic === 0 ? PRIMITIVES[header](bytes.subarray(1)) : bytes.toString('utf8', 1, 1 + header);
    return exact ? { type: basic === 0 ? header : 16, value: comparable(value) } : value;
  }
  const countWidth = header & (basic === 2 ? 16 : 4) ? 4 : 1;
  const count = bytes.readUIntLE(1, countWidth);
  const [idWidth, width] = [basic === 2 ? ((header >> 2) & 3) + 1 : 0, (header & 3) + 1];
  const table = 1 + countWidth + count * idWidth;
  const values = numbers(bytes, table, width, count).map((offset) =>
    decodeValue(bytes.subarray(table + (count + 1) * width + offset), keys, exact),
  );
  if (basic === 3) return values;
  const entries = numbers(bytes, 1 + countWidth, idWidth, count).map((id, index) => [keys[id], values[index]]);
  return exact ? { entries } : Object.fromEntries(entries);
}

/** The value in rows of metadata and a value. `exact` gives each primitive's type id too, and fields in stored order. */
export function decodeVariant(variant, { exact = false } = {}) {
  const bytes = Buffer.from(variant);
  const width = (bytes[0] >> 6) + 1;
  const offsets = numbers(bytes, 1 + width, width, bytes.readUIntLE(1, width) + 1);
  const rest = bytes.subarray(1 + width * (offsets.length + 1));
  const keys = offsets.slice(1).map((end, id) => rest.toString('utf8', offsets[id], end));
  return decodeValue(rest.subarray(offsets.at(-1)), keys, exact);
}

/** Spells dates out, since equal dates may differ below the millisecond. */
export function comparable(value) {
  if (value instanceof Date) return { instant: value.toJSON() };
  if (Array.isArray(value)) return value.map(comparable);
  if (value === null || typeof value !== 'object' || value instanceof Uint8Array) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, comparable(field)]));
}

export const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

export function bytesColumn(arena, strings) {
  const scalars = strings.map((bytes) => bytes && Buffer.from(bytes).toString('hex'));
  return columnOfScalars(arena, BINARY, scalars);
}

export function dictionaryColumn(arena, entries, codes) {
  const values = arena.copyOf(new Uint8Array(Uint32Array.from(codes).buffer));
  return makeColumn(StorageType.Bytes, codes.length, 0, values, 0, bytesColumn(arena, entries));
}

export function scalarsOf(arena, column, type) {
  return Array.from({ length: column.length }, (_, row) => scalarAt(arena.heap, column, type, row));
}
