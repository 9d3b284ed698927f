import { StorageType } from '../../kernels/codes.js';
import type { Allocator } from '../../memory/allocator.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap } from '../../memory/heap.js';
import type { DataType } from '../../types/data-type.js';

/**
 * Arrow's buffers for one column, as addresses in the heap. It is immutable plain data, so it crosses threads as it is.
 * Its type is in the plan's schema. Buffers are aligned and bitmaps start at bit 0; null rows hold anything.
 */
export interface Column {
  readonly storage: StorageType;
  readonly length: number;
  /** A bit for each row that is not null, or 0 if none is. */
  readonly validity: Address;
  /** The values; for `Bytes`, what `offsets` point into, or with a dictionary, a u32 code for each row. 0 if nested. */
  readonly values: Address;
  /** For a `List`, or `Bytes` without a dictionary, `length + 1` u32, of which the first need not be 0. Otherwise 0. */
  readonly offsets: Address;
  /** Byte strings, none of them null, perhaps with repeats. Even a null row has a code within it. */
  readonly dictionary: Column | undefined;
  /**
   * A list's items, or a struct's fields. Under a null row they hold anything that is safe to read: a field need not be
   * null there, nor a list empty.
   */
  readonly children: readonly Column[];
  /** Only inside the evaluation of expressions: see `Datum`. */
  readonly constant: boolean;
}

/**
 * A batch is borrowed: it is good until its consumer asks for the next one or leaves. To keep it, retain it.
 * No operator passes on a batch without rows.
 */
export interface Batch {
  readonly length: number;
  readonly columns: readonly Column[];
}

export type Batches = AsyncIterable<Batch>;

/** Some rows of a batch, in any order: `count` u32 row numbers. */
export interface Selection {
  readonly rows: Address;
  readonly count: number;
  /** Whether they ascend, and mostly one by one. */
  readonly dense?: boolean;
}

/** Offsets are Arrow's 32-bit signed ones. */
export const MAX_COLUMN_BYTES = 2 ** 31 - 1;

export const UUID_BYTES = 16;

/** Decimals of up to 18 digits fit 64 bits. */
const NARROW_DIGITS = 18;

/**
 * The storage type that holds any value of a type. Small integers and floats are widened, which keeps the kernels few.
 * A column whose type needs `I128` may come as `I64` whenever its values allow, batch by batch. An interval is Arrow's
 * 16 bytes, and a variant is its metadata followed by its value.
 */
export function storageOf(type: DataType): StorageType {
  switch (type.kind) {
    case 'null':
    case 'bool':
      return StorageType.Bit;
    case 'int':
      if (type.bits < 32) return StorageType.I32;
      if (type.bits === 32) return type.signed ? StorageType.I32 : StorageType.I64;
      return type.signed ? StorageType.I64 : StorageType.I128;
    case 'date':
      return StorageType.I32;
    case 'integer':
    case 'time':
    case 'timestamp':
      return StorageType.I64;
    case 'decimal':
      return type.precision > NARROW_DIGITS ? StorageType.I128 : StorageType.I64;
    case 'float':
      return StorageType.F64;
    case 'string':
    case 'binary':
    case 'uuid':
    case 'variant':
      return StorageType.Bytes;
    case 'interval':
      return StorageType.I128;
    case 'list':
    case 'map':
      return StorageType.List;
    case 'struct':
      return StorageType.Struct;
  }
}

const WIDTHS = {
  [StorageType.Bit]: 0,
  [StorageType.I32]: 4,
  [StorageType.I64]: 8,
  [StorageType.I128]: 16,
  [StorageType.F64]: 8,
  [StorageType.Bytes]: 4,
  [StorageType.List]: 4,
  [StorageType.Struct]: 0,
};
const NO_CHILDREN: readonly Column[] = [];

/** The bytes per row: 0 for bits and structs, and for byte strings and lists those of an offset or a code. */
export function widthOf(storage: StorageType): number {
  return WIDTHS[storage];
}

export function bitmapBytes(length: number): number {
  return Math.ceil(length / 8);
}

/** The bytes that `length` rows of a storage type take. */
export function bytesOf(storage: StorageType, length: number): number {
  return storage === StorageType.Bit ? bitmapBytes(length) : length * widthOf(storage);
}

/** All columns come from here, so that they have one shape and the code that reads them stays optimised. */
export function makeColumn(
  storage: StorageType,
  length: number,
  validity: Address,
  values: Address,
  offsets: Address = 0,
  dictionary?: Column,
  children = NO_CHILDREN,
): Column {
  return { storage, length, validity, values, offsets, dictionary, children, constant: false };
}

/** Some i32, none of them null, such as row numbers or offsets. */
export function int32Column(values: Address, length: number): Column {
  return makeColumn(StorageType.I32, length, 0, values);
}

/** Byte strings as a u32 code for each row, which stands for an entry of a dictionary. */
export function makeEncoded(length: number, validity: Address, codes: Address, dictionary: Column): Column {
  return makeColumn(StorageType.Bytes, length, validity, codes, 0, dictionary);
}

export function makeList(length: number, validity: Address, offsets: Address, items: Column): Column {
  return makeColumn(StorageType.List, length, validity, 0, offsets, undefined, [items]);
}

export function makeStruct(length: number, validity: Address, fields: readonly Column[]): Column {
  return makeColumn(StorageType.Struct, length, validity, 0, 0, undefined, fields);
}

export function withValidity(column: Column, validity: Address): Column {
  const { storage, length, values, offsets, dictionary, children } = column;
  return validity === column.validity
    ? column
    : makeColumn(storage, length, validity, values, offsets, dictionary, children);
}

/** Byte strings as kernels take them. `codes` is 0 if the column has no dictionary. */
export function stringBuffers(column: Column): [values: Address, offsets: Address, codes: Address] {
  const { values, offsets } = column.dictionary ?? column;
  return [values, offsets, column.dictionary ? column.values : 0];
}

/** How far a column's offsets reach: the bytes of all its strings, or the items of all its lists. */
export function offsetSpan(heap: Heap, { offsets, length }: Column): number {
  return heap.u32(offsets + 4 * length) - heap.u32(offsets);
}

/** Calls `visit` with an address in each block that the column lives in. */
export function visitBlocks(column: Column, visit: (address: Address) => void): void {
  if (column.validity !== 0) visit(column.validity);
  if (column.values !== 0) visit(column.values);
  if (column.offsets !== 0) visit(column.offsets);
  if (column.dictionary) visitBlocks(column.dictionary, visit);
  for (const child of column.children) visitBlocks(child, visit);
}

/** Keeps a column alive until the arena's next `reset`, and passes it on. */
export function holdColumn(arena: Arena, column: Column): Column {
  visitBlocks(column, (address) => arena.hold(address));
  return column;
}

/** Keeps a batch alive, on any thread, until `releaseBatch`. Returns the bytes that no other holder was keeping. */
export function retainBatch(allocator: Allocator, batch: Batch): number {
  let bytes = 0;
  for (const column of batch.columns) {
    visitBlocks(column, (address) => {
      if (allocator.isSole(address)) bytes += allocator.capacityOf(address);
      allocator.retain(address);
    });
  }
  return bytes;
}

export function releaseBatch(allocator: Allocator, batch: Batch): void {
  for (const column of batch.columns) visitBlocks(column, (address) => allocator.release(address));
}
