import * as arrow from 'apache-arrow';
import { countBits } from '../../compute/bitmap.js';
import { type Batch, bitmapBytes, bytesOf, type Column } from '../../compute/column.js';
import { toLane } from '../../compute/take.js';
import { Lane } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { childFields, type DataType, isNested, type Schema } from '../../plan/types.js';
import { packingOf, UUID_BYTES, VARIANT_STORAGE } from './layout.js';
import { toArrowSchema } from './schema.js';

const NO_COLUMNS = new arrow.Schema();
const NO_BYTES = new Uint8Array(0);

/**
 * Copies batches that have been through `normalize` into record batches that are the caller's for good. They share one
 * `Schema`, and no memory: keeping one column keeps no other.
 */
export function recordBatchExporter(schema: Schema): (arena: Arena, batch: Batch) => arrow.RecordBatch {
  const arrowSchema = toArrowSchema(schema);
  const { fields } = arrowSchema;
  const struct = new arrow.Struct(fields);
  return (arena, { length, columns }) => {
    const children = columns.map((column, index) =>
      exportColumn(arena, column, schema[index]!.type, fields[index]!.type),
    );
    const data = arrow.makeData({ type: struct, length, nullCount: 0, children });
    // Given the columns, the constructor would copy the schema for each batch, in time quadratic in their number.
    return Object.assign(new arrow.RecordBatch(NO_COLUMNS, undefined), { schema: arrowSchema, data });
  };
}

/** With `required`, the column's nulls are left unmarked, as zero or empty values. */
function exportColumn(
  arena: Arena,
  column: Column,
  type: DataType,
  arrowType: arrow.DataType,
  required = false,
): arrow.Data {
  const { length } = column;
  if (type.kind === 'null') return exportNulls(arrowType, length);
  if (type.kind === 'variant') return exportColumn(arena, column, VARIANT_STORAGE, arrowType, required);
  const copy = (at: Address, bytes: number): ArrayBufferLike => arena.heap.read(at, bytes).buffer;
  const validity = required ? 0 : column.validity;
  const hasOffsets = column.offsets !== 0 && type.kind !== 'uuid';
  const buffers = {
    [arrow.BufferType.VALIDITY]: validity === 0 ? NO_BYTES : new Uint8Array(copy(validity, bitmapBytes(length))),
    [arrow.BufferType.OFFSET]: hasOffsets ? new Int32Array(copy(column.offsets, 4 * (length + 1))) : undefined,
    [arrow.BufferType.DATA]: isNested(type)
      ? undefined
      : new arrowType.ArrayType(copy(...arrowValues(arena, column, type))),
  };
  const children = childFields(type).map((field, index) => {
    const child = column.children[index]!;
    // A field that cannot be null has still been made so under each null struct. A null of its own is never hidden.
    const onlyInherits = type.kind === 'struct' && countNulls(arena, child) === countNulls(arena, column);
    return exportColumn(arena, child, field.type, arrowType.children[index]!.type, !field.nullable && onlyInherits);
  });
  return new arrow.Data(arrowType, 0, length, required ? 0 : countNulls(arena, column), buffers, children);
}

/** Arrow needs no bitmap here, but without one it loses count of the nulls in a slice, and then writes invalid IPC. */
function exportNulls(arrowType: arrow.DataType, length: number): arrow.Data {
  return new arrow.Data(arrowType, 0, length, length, {
    [arrow.BufferType.VALIDITY]: new Uint8Array(bitmapBytes(length)),
  });
}

function countNulls(arena: Arena, { validity, length }: Column): number {
  return length - countBits(arena, validity, length);
}

/** Where the column's values lie, or have now been put, in Arrow's own format. */
function arrowValues(arena: Arena, column: Column, type: DataType): [at: Address, bytes: number] {
  const { heap, kernels } = arena;
  const { lane, length, validity, values } = column;
  if (lane === Lane.Bytes) {
    const bytes = heap.u32(column.offsets + 4 * length);
    if (type.kind !== 'uuid' || validity === 0) return [values, bytes];
    // Arrow gives a null UUID its 16 bytes too.
    const slots = arena.allocate(UUID_BYTES * length);
    kernels.copy(slots, values, bytes);
    kernels.spread(UUID_BYTES, slots, validity, length, bytes / UUID_BYTES);
    return [slots, UUID_BYTES * length];
  }
  if (type.kind === 'decimal') return [toLane(arena, column, Lane.I128).values, bytesOf(Lane.I128, length)];
  const packing = packingOf(type);
  if (!packing) return [values, bytesOf(lane, length)];
  const packed = arena.allocate(packing.width * length);
  kernels.pack(packing.format, packed, values, length);
  return [packed, packing.width * length];
}
