import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap } from '../../memory/heap.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { DataType } from '../../types/data-type.js';
import { bitmapBytes, type Column, makeColumn, storageOf, widthOf } from './column.js';

// Single values on their way between plans or messages and columns. Data never takes this road.

export function writeInteger(target: Buffer, at: number, storage: StorageType, value: bigint): void {
  if (storage === StorageType.I32) target.writeInt32LE(Number(value), at);
  else target.writeBigInt64LE(BigInt.asIntN(64, value), at);
  if (storage === StorageType.I128) target.writeBigInt64LE(value >> 64n, at + 8);
}

export function fitsI64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

export function packBits(arena: Arena, values: readonly boolean[]): Address {
  const bytes = new Uint8Array(bitmapBytes(values.length));
  values.forEach((value, row) => {
    bytes[row >> 3]! |= Number(value) << (row & 7);
  });
  return arena.copyOf(bytes);
}

const isPresent = (scalar: Scalar): boolean => scalar !== null;

/** A column of the given values, in the narrowest storage type that their type allows. */
export function columnOfScalars(arena: Arena, type: DataType, scalars: readonly Scalar[]): Column {
  const { length } = scalars;
  const validity = scalars.includes(null) ? packBits(arena, scalars.map(isPresent)) : 0;
  let storage = storageOf(type);
  if (storage === StorageType.Bit) return makeColumn(storage, length, validity, packBits(arena, scalars.map(Boolean)));
  if (storage === StorageType.Bytes) {
    const strings = scalars.map((scalar) => Buffer.from(String(scalar ?? ''), type.kind === 'string' ? 'utf8' : 'hex'));
    const offsets = new Uint32Array(length + 1);
    for (const [row, string] of strings.entries()) offsets[row + 1] = offsets[row]! + string.length;
    const values = arena.copyOf(Buffer.concat(strings));
    return makeColumn(storage, length, validity, values, arena.copyOf(new Uint8Array(offsets.buffer)));
  }
  if (storage === StorageType.I128 && scalars.every((scalar) => fitsI64(BigInt(scalar ?? 0))))
    storage = StorageType.I64;
  const bytes = Buffer.alloc(length * widthOf(storage));
  for (const [row, scalar] of scalars.entries()) {
    if (storage === StorageType.F64) bytes.writeDoubleLE(Number(scalar), 8 * row);
    else writeInteger(bytes, row * widthOf(storage), storage, BigInt(scalar ?? 0));
  }
  return makeColumn(storage, length, validity, arena.copyOf(bytes));
}

export function bitAt(heap: Heap, bits: Address, row: number): boolean {
  return ((heap.bytes(bits + (row >>> 3), 1)[0]! >> (row & 7)) & 1) === 1;
}

/** The bytes of one value, in a column without a dictionary. */
export function bytesAt(heap: Heap, { storage, values, offsets }: Column, row: number): Buffer {
  if (storage === StorageType.Bit) return Buffer.of(Number(bitAt(heap, values, row)));
  if (storage !== StorageType.Bytes) return heap.bytes(values + row * widthOf(storage), widthOf(storage));
  const start = heap.u32(offsets + 4 * row);
  return heap.bytes(values + start, heap.u32(offsets + 4 * row + 4) - start);
}

/** The number in what `bytesAt` gives. */
export function numberIn(bytes: Buffer, storage: StorageType): number | bigint {
  if (storage === StorageType.F64) return bytes.readDoubleLE();
  if (storage === StorageType.I128) return (bytes.readBigInt64LE(8) << 64n) + bytes.readBigUInt64LE();
  return storage === StorageType.I64 ? bytes.readBigInt64LE() : bytes.readIntLE(0, bytes.length);
}

export function scalarAt(heap: Heap, column: Column, type: DataType, row: number): Scalar {
  const { storage, values } = column;
  if (column.validity !== 0 && !bitAt(heap, column.validity, row)) return null;
  if (column.dictionary) return scalarAt(heap, column.dictionary, type, heap.u32(values + 4 * row));
  if (storage === StorageType.Bit) return bitAt(heap, values, row);
  const bytes = bytesAt(heap, column, row);
  if (storage === StorageType.Bytes) return bytes.toString(type.kind === 'string' ? 'utf8' : 'hex');
  const number = numberIn(bytes, storage);
  return Object.is(number, -0) ? '-0' : String(number);
}

/** A bit for each byte string that `isBad`. It is slow, so it is for finding the rows that a kernel has objected to. */
export function failStrings(arena: Arena, column: Column, isBad: (bytes: Buffer) => boolean): Address {
  const failures = Array.from({ length: column.length }, (_, row) => isBad(bytesAt(arena.heap, column, row)));
  return packBits(arena, failures);
}
