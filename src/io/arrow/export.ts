// Makes apache-arrow's objects. That library is slow to load, so this file is imported only once a run needs it.
import * as arrow from 'apache-arrow';
import { type Batch, bitmapBytes, UUID_BYTES } from '../../compute/column/column.js';
import type { Arena } from '../../memory/arena.js';
import type { Heap, Span } from '../../memory/heap.js';
import { childFields, type DataType, type Field, type Schema } from '../../types/data-type.js';
import { type ArrowBuffers, arrowBuffersOf } from './arrow-buffers.js';
import { metadataOf } from './extensions.js';
import { VARIANT_STORAGE } from './layout.js';

const NO_COLUMNS = new arrow.Schema();

// These are the classes that users compare with; Arrow does not find a plain `Int` of 32 bits equal to an `Int32`.
const SIGNED = { 8: arrow.Int8, 16: arrow.Int16, 32: arrow.Int32, 64: arrow.Int64 };
const UNSIGNED = { 8: arrow.Uint8, 16: arrow.Uint16, 32: arrow.Uint32, 64: arrow.Uint64 };
const FLOATS = { 16: arrow.Float16, 32: arrow.Float32, 64: arrow.Float64 };
const TIMES = { ms: arrow.TimeMillisecond, us: arrow.TimeMicrosecond, ns: arrow.TimeNanosecond };
const TIMESTAMPS = { ms: arrow.TimestampMillisecond, us: arrow.TimestampMicrosecond, ns: arrow.TimestampNanosecond };

/** The schema of the record batches that a caller receives. */
export function toArrowSchema(schema: Schema): arrow.Schema {
  return new arrow.Schema(schema.map(toArrowField));
}

function toArrowField(field: Field): arrow.Field {
  const { name, type, nullable } = field;
  return new arrow.Field(name, toArrowType(type), nullable || type.kind === 'null', metadataOf(field));
}

function toArrowType(type: DataType): arrow.DataType {
  switch (type.kind) {
    case 'null':
      return new arrow.Null();
    case 'bool':
      return new arrow.Bool();
    case 'int':
      return new (type.signed ? SIGNED : UNSIGNED)[type.bits]();
    case 'integer':
      return new arrow.Int64();
    case 'float':
      return new FLOATS[type.bits]();
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, 128);
    case 'string':
      return new arrow.Utf8();
    case 'binary':
      return new arrow.Binary();
    case 'uuid':
      return new arrow.FixedSizeBinary(UUID_BYTES);
    case 'date':
      return new arrow.DateDay();
    case 'time':
      return new TIMES[type.unit]();
    case 'timestamp':
      return new TIMESTAMPS[type.unit](type.zone);
    case 'interval':
      return new arrow.IntervalMonthDayNano();
    case 'variant':
      return toArrowType(VARIANT_STORAGE);
    case 'list':
      return new arrow.List(toArrowField(childFields(type)[0]!));
    case 'map':
      return new arrow.Map_(toArrowField(childFields(type)[0]!));
    case 'struct':
      return new arrow.Struct(type.fields.map(toArrowField));
  }
}

export function emptyRecordBatch(schema: Schema): arrow.RecordBatch {
  return new arrow.RecordBatch(toArrowSchema(schema), undefined);
}

/** A table of record batches, of which there may be none. */
export function tableOf(schema: Schema, batches: arrow.RecordBatch[]): arrow.Table {
  return new arrow.Table(batches[0]?.schema ?? toArrowSchema(schema), batches);
}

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
