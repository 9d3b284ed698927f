import { countBits } from '../../compute/column/bitmap.js';
import { bitmapBytes, bytesOf, type Column, UUID_BYTES } from '../../compute/column/column.js';
import { toStorage } from '../../compute/column/take.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Span } from '../../memory/heap.js';
import { childFields, type DataType, isNested } from '../../types/data-type.js';
import { packingOf, VARIANT_STORAGE } from './layout.js';

/** A column as Arrow's buffers, in the heap. A buffer that its type does not have is left out. */
export interface ArrowBuffers {
  readonly length: number;
  readonly nullCount: number;
  /** Empty if there are no nulls. */
  readonly validity?: Span;
  readonly offsets?: Span;
  readonly values?: Span;
  readonly children: readonly ArrowBuffers[];
}

/** Takes a column that has been through `normalize`. With `required`, its nulls are left unmarked, as zero or empty. */
export function arrowBuffersOf(arena: Arena, column: Column, type: DataType, required = false): ArrowBuffers {
  const { length } = column;
  if (type.kind === 'null') return { length, nullCount: length, children: [] };
  if (type.kind === 'variant') return arrowBuffersOf(arena, column, VARIANT_STORAGE, required);
  const nullCount = required ? 0 : countNulls(arena, column);
  const children = childFields(type).map((field, index) => {
    const child = column.children[index]!;
    // A field that cannot be null has still been made so under each null struct. A null of its own is never hidden.
    const onlyInherits = type.kind === 'struct' && countNulls(arena, child) === countNulls(arena, column);
    return arrowBuffersOf(arena, child, field.type, !field.nullable && onlyInherits);
  });
  const hasOffsets = column.offsets !== 0 && type.kind !== 'uuid';
  return {
    length,
    nullCount,
    validity: { address: column.validity, length: nullCount === 0 ? 0 : bitmapBytes(length) },
    ...(hasOffsets && { offsets: { address: column.offsets, length: 4 * (length + 1) } }),
    ...(!isNested(type) && { values: arrowValues(arena, column, type) }),
    children,
  };
}

function countNulls(arena: Arena, { validity, length }: Column): number {
  return length - countBits(arena, validity, length);
}

/** Where the column's values lie, or have now been put, in Arrow's own format. */
function arrowValues(arena: Arena, column: Column, type: DataType): Span {
  const { heap, kernels } = arena;
  const { storage, length, validity, values } = column;
  if (storage === StorageType.Bytes) {
    const bytes = heap.u32(column.offsets + 4 * length);
    if (type.kind !== 'uuid' || validity === 0) return { address: values, length: bytes };
    // Arrow gives a null UUID its 16 bytes too.
    const slots = arena.allocate(UUID_BYTES * length);
    kernels.copy(slots, values, bytes);
    kernels.spread(UUID_BYTES, slots, validity, length, bytes / UUID_BYTES);
    return { address: slots, length: UUID_BYTES * length };
  }
  if (type.kind === 'decimal')
    return { address: toStorage(arena, column, StorageType.I128).values, length: bytesOf(StorageType.I128, length) };
  const packing = packingOf(type);
  if (!packing) return { address: values, length: bytesOf(storage, length) };
  const packed = arena.allocate(packing.width * length);
  kernels.pack(packing.format, packed, values, length);
  return { address: packed, length: packing.width * length };
}
