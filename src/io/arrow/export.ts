import * as arrow from 'apache-arrow';
import { type Batch, bitmapBytes } from '../../compute/column/column.js';
import type { Arena } from '../../memory/arena.js';
import type { Heap, Span } from '../../memory/heap.js';
import type { Schema } from '../../types/data-type.js';
import { type ArrowBuffers, arrowBuffersOf } from './arrow-buffers.js';
import { toArrowSchema } from './schema.js';

const NO_COLUMNS = new arrow.Schema();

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
      copyOut(arena.heap, arrowBuffersOf(arena, column, schema[index]!.type), fields[index]!.type),
    );
    const data = arrow.makeData({ type: struct, length, nullCount: 0, children });
    // Given the columns, the constructor would copy the schema for each batch, in time quadratic in their number.
    return Object.assign(new arrow.RecordBatch(NO_COLUMNS, undefined), { schema: arrowSchema, data });
  };
}

function copyOut(heap: Heap, array: ArrowBuffers, type: arrow.DataType): arrow.Data {
  const { length, nullCount, validity, offsets, values } = array;
  const copy = (span: Span): ArrayBufferLike => heap.read(span.address, span.length).buffer;
  const buffers = {
    // The null type needs no bitmap, but without one Arrow loses count of the nulls in a slice, and writes invalid IPC.
    [arrow.BufferType.VALIDITY]: validity?.length
      ? new Uint8Array(copy(validity))
      : new Uint8Array(validity ? 0 : bitmapBytes(length)),
    [arrow.BufferType.OFFSET]: offsets && new Int32Array(copy(offsets)),
    [arrow.BufferType.DATA]: values && new type.ArrayType(copy(values)),
  };
  const children = array.children.map((child, index) => copyOut(heap, child, type.children[index]!.type));
  return new arrow.Data(type, 0, length, nullCount, buffers, children);
}
