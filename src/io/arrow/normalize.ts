// This runs on workers, which do not load apache-arrow.
import { countBits } from '../../compute/column/bitmap.js';
import {
  type Batch,
  bitmapBytes,
  type Column,
  makeList,
  makeStruct,
  storageOf,
  withValidity,
} from '../../compute/column/column.js';
import { clearNulls, compactList, maskedFields } from '../../compute/column/nulls.js';
import { nullColumn } from '../../compute/column/operand.js';
import { compactStrings } from '../../compute/column/strings.js';
import { toStorage } from '../../compute/column/take.js';
import { checkBeforeEndOfDay } from '../../compute/column/value-ranges.js';
import { splitVariant } from '../../compute/variant/parts.js';
import { locating } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { childFields, type DataType, type Schema } from '../../types/data-type.js';
import { VARIANT_STORAGE } from './layout.js';

/**
 * The same rows, with buffers that can be copied out as they are: each column in `storageOf` its type, no dictionaries,
 * offsets from 0, and validity only where there are nulls. Null rows and the ends of bitmaps are zero or empty, so that
 * nothing which the heap held before can leave with them. All of this holds at any depth, and the fields of a null
 * struct are null. A variant becomes a struct of its two parts. The result may share buffers with `batch`.
 */
export function normalize(arena: Arena, batch: Batch, schema: Schema): Batch {
  return {
    ...batch,
    columns: batch.columns.map((column, index) => {
      const { name, type } = schema[index]!;
      return locating('Column', name, () => normalizeColumn(arena, column, type));
    }),
  };
}

function normalizeColumn(arena: Arena, source: Column, type: DataType): Column {
  const { length } = source;
  if (type.kind === 'null') return nullColumn(arena, type, length);
  if (type.kind === 'variant') return normalizeColumn(arena, splitVariant(arena, source), VARIANT_STORAGE);
  const hasNulls = countBits(arena, source.validity, length) < length;
  const column = withValidity(source, hasNulls ? clearBits(arena, source.validity, 0, length) : 0);
  if (column.storage === StorageType.List) {
    const { offsets, children } = compactList(arena, column);
    return makeList(length, column.validity, offsets, normalizeColumn(arena, children[0]!, childFields(type)[0]!.type));
  }
  if (type.kind === 'struct') {
    const fields = maskedFields(arena, column).map((field, index) =>
      normalizeColumn(arena, field, type.fields[index]!.type),
    );
    return makeStruct(length, column.validity, fields);
  }
  if (column.storage === StorageType.Bytes) return compactStrings(arena, column);
  if (column.storage === StorageType.Bit)
    return { ...column, values: clearBits(arena, column.values, column.validity, length) };
  const values = toStorage(arena, clearNulls(arena, column), storageOf(type));
  if (type.kind === 'time') checkBeforeEndOfDay(arena, values, type);
  return values;
}

function clearBits(arena: Arena, bits: Address, validity: Address, length: number): Address {
  const target = arena.allocate(bitmapBytes(length));
  arena.kernels.clearNullBits(target, bits, validity, length);
  return target;
}
