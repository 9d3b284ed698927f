import { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { formatSize } from '../../memory/sizes.js';
import { countBits, selectBits } from './bitmap.js';
import {
  type Batch,
  bitmapBytes,
  type Column,
  int32Column,
  MAX_COLUMN_BYTES,
  makeColumn,
  makeEncoded,
  makeList,
  makeStruct,
  type Selection,
  widthOf,
  withValidity,
} from './column.js';

/** Passes on the size of a column's byte strings, if offsets can reach that far. */
export function checkColumnBytes(bytes: number): number {
  if (bytes <= MAX_COLUMN_BYTES) return bytes;
  throw new SpillwayError('LIMIT_EXCEEDED', `One column would hold ${formatSize(bytes)} at once; the limit is 2 GiB.`);
}

export function takeBits(arena: Arena, bits: Address, { rows, count, dense }: Selection): Address {
  if (bits === 0) return 0;
  const target = arena.allocate(bitmapBytes(count));
  (dense ? arena.kernels.takeDenseBits : arena.kernels.takeBits)(target, bits, rows, count);
  return target;
}

/** The selected rows of a column. A dictionary is shared, not copied. */
export function take(arena: Arena, column: Column, selection: Selection): Column {
  const { kernels } = arena;
  const { storage } = column;
  const { rows, count, dense } = selection;
  const validity = takeBits(arena, column.validity, selection);
  if (storage === StorageType.Bit)
    return makeColumn(storage, count, validity, takeBits(arena, column.values, selection));
  if (storage === StorageType.Struct) {
    const fields = column.children.map((field) => take(arena, field, selection));
    return makeStruct(count, validity, fields);
  }
  if (column.offsets === 0) {
    const values = arena.allocate(count * widthOf(storage));
    (dense ? kernels.takeDense : kernels.take)(widthOf(storage), values, column.values, rows, count);
    return makeColumn(storage, count, validity, values, 0, column.dictionary);
  }
  const offsets = arena.allocate(4 * (count + 1));
  const total = checkColumnBytes(kernels.takeOffsets(offsets, 0, column.offsets, rows, count));
  if (storage === StorageType.List) {
    const items = { rows: arena.allocate(4 * total), count: total };
    kernels.listItems(items.rows, column.offsets, rows, count);
    return makeList(count, validity, offsets, take(arena, column.children[0]!, items));
  }
  const values = arena.allocate(total);
  kernels.takeBytes(values, column.values, column.offsets, rows, count);
  return makeColumn(storage, count, validity, values, offsets);
}

/** As `take`, for rows that a builder will copy. Byte strings are only referred to, so that they are copied once. */
export function takeForAppend(arena: Arena, column: Column, selection: Selection): Column {
  if (column.storage !== StorageType.Bytes || column.dictionary) return take(arena, column, selection);
  return makeEncoded(selection.count, takeBits(arena, column.validity, selection), selection.rows, column);
}

export function takeBatch(arena: Arena, batch: Batch, selection: Selection): Batch {
  const columns = batch.columns.map((column) => take(arena, column, selection));
  return { length: selection.count, columns };
}

/** The selected entries of a list of row numbers or codes. */
export function takeRows(arena: Arena, { rows, count }: Selection, selection: Selection): Selection {
  return { rows: take(arena, int32Column(rows, count), selection).values, count: selection.count };
}

/** The rows whose bit is set. The result may have none. */
export function filterBatch(arena: Arena, batch: Batch, bits: Address): Batch {
  if (countBits(arena, bits, batch.length) === batch.length) return batch;
  return takeBatch(arena, batch, selectBits(arena, bits, batch.length));
}

/** The codes of a dictionary column, as a selection of its dictionary's entries. */
export function codesOf(column: Column): Selection {
  return { rows: column.values, count: column.length };
}

/** The result for each row of a dictionary column, given that for each entry. Byte strings keep the codes. */
export function takeByCodes(arena: Arena, results: Column, column: Column): Column {
  if (results.storage === StorageType.Bytes) return makeEncoded(column.length, column.validity, column.values, results);
  return withValidity(take(arena, results, codesOf(column)), column.validity);
}

/** The same values without a dictionary. */
export function flatten(arena: Arena, column: Column): Column {
  if (!column.dictionary) return column;
  return withValidity(take(arena, column.dictionary, codesOf(column)), column.validity);
}

function sliceBits(arena: Arena, bits: Address, start: number, length: number): Address {
  if (bits === 0 || start % 8 === 0) return bits && bits + start / 8;
  const target = arena.allocate(bitmapBytes(length));
  arena.kernels.copyBits(target, 0, bits, start, length);
  return target;
}

/** A run of a column's rows. Only bitmaps are copied. */
export function slice(arena: Arena, column: Column, start: number, length: number): Column {
  const { storage, values, offsets, children } = column;
  const validity = sliceBits(arena, column.validity, start, length);
  if (storage === StorageType.Bit)
    return makeColumn(storage, length, validity, sliceBits(arena, values, start, length));
  if (storage === StorageType.Struct) {
    const fields = children.map((field) => slice(arena, field, start, length));
    return makeStruct(length, validity, fields);
  }
  if (offsets !== 0) return makeColumn(storage, length, validity, values, offsets + 4 * start, undefined, children);
  return makeColumn(storage, length, validity, values + start * widthOf(storage), 0, column.dictionary);
}

/** A copy of some u32, such as offsets or codes, with `delta` added to each. */
export function shifted(arena: Arena, values: Address, delta: number, count: number): Address {
  const target = arena.allocate(4 * count);
  arena.kernels.shift(target, values, delta, count);
  return target;
}

/** The same lists, with offsets that start at 0 and no items beyond their own. */
export function trimList(arena: Arena, column: Column): Column {
  const { length, validity } = column;
  const items = column.children[0]!;
  const [first, end] = [arena.heap.u32(column.offsets), arena.heap.u32(column.offsets + 4 * length)];
  if (first === 0 && end === items.length) return column;
  const offsets = shifted(arena, column.offsets, -first, length + 1);
  return makeList(length, validity, offsets, slice(arena, items, first, end - first));
}

export function sliceBatch(arena: Arena, batch: Batch, start: number, length: number): Batch {
  if (length === batch.length) return batch;
  return { length, columns: batch.columns.map((column) => slice(arena, column, start, length)) };
}

/** Moves integers to another storage type; a narrower one must be known to hold them. Bits widen to 0 and 1. */
export function toStorage(arena: Arena, column: Column, storage: StorageType): Column {
  if (column.storage === storage) return column;
  const { length, validity } = column;
  if (column.storage === StorageType.Bit) {
    const integers = arena.allocate(4 * length);
    arena.kernels.bitsToIntegers(integers, column.values, length);
    return toStorage(arena, makeColumn(StorageType.I32, length, validity, integers), storage);
  }
  const values = arena.allocate(length * widthOf(storage));
  arena.kernels.resize(column.storage, storage, values, column.values, length);
  return makeColumn(storage, length, validity, values);
}
