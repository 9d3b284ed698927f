// Writes the tables of Arrow's Schema.fbs, Message.fbs and File.fbs. A flatbuffer's offsets are relative and point
// forward, so parts are made apart and then joined, each at a multiple of 8 bytes.
import { UUID_BYTES } from '../../compute/column/column.js';
import { childFields, type DataType, type Field, type Schema } from '../../types/data-type.js';
import { metadataOf } from '../arrow/extensions.js';
import { BATCH, FIELD, FOOTER, MESSAGE, MessageHeader, MetadataVersion, SCHEMA } from '../arrow/format/tables.js';
import { ArrowType, FLOAT_BITS, VARIANT_STORAGE } from '../arrow/layout.js';
import { padded } from './framing.js';
import type { BatchHeader } from './metadata.js';

/** Every field gets this many bytes. Numbers are little-endian, so a narrower one is at the start of its slot. */
const SLOT = 8;

/** A table or a vector with all that it refers to. An offset to it must lead to `start`. */
interface Part {
  readonly bytes: Uint8Array;
  readonly start: number;
}

/** `| vtable: its size, the table's, and each field's place, as u16 | distance back to that | slots | parts |` */
function table(fields: Readonly<Record<number, number | Part>>): Part {
  const count = Math.max(-1, ...Object.keys(fields).map(Number)) + 1;
  const vtableSize = 4 + 2 * count;
  const start = padded(vtableSize);
  const head = Buffer.alloc(start + SLOT * (1 + count));
  head.writeUInt16LE(vtableSize, 0);
  head.writeUInt16LE(head.length - start, 2);
  head.writeInt32LE(start, start);
  const pieces = [head];
  let size = head.length;
  for (const [field, value] of Object.entries(fields)) {
    const slot = start + SLOT * (1 + Number(field));
    head.writeUInt16LE(slot - start, 4 + 2 * Number(field));
    head.writeBigInt64LE(BigInt(typeof value === 'number' ? value : size + value.start - slot), slot);
    if (typeof value === 'number') continue;
    pieces.push(Buffer.concat([value.bytes], padded(value.bytes.length)));
    size += padded(value.bytes.length);
  }
  return { bytes: Buffer.concat(pieces), start };
}

/** A vector of `count` structs, given as the i64 of all their fields. */
function structs(count: number, fields: ArrayLike<number>): Part {
  const bytes = Buffer.concat([Buffer.alloc(SLOT), new Uint8Array(BigInt64Array.from(fields, BigInt).buffer)]);
  bytes.writeUInt32LE(count, SLOT - 4);
  return { bytes, start: SLOT - 4 };
}

function withRoot({ bytes, start }: Part): Buffer {
  const root = Buffer.alloc(SLOT);
  root.writeUInt32LE(SLOT + start);
  return Buffer.concat([root, bytes]);
}

/** A vector of tables. */
function tables(items: readonly Part[]): Part {
  const head = Buffer.alloc(padded(4 + 4 * items.length));
  head.writeUInt32LE(items.length);
  let size = head.length;
  for (const [index, { bytes, start }] of items.entries()) {
    const slot = 4 + 4 * index;
    head.writeUInt32LE(size + start - slot, slot);
    size += bytes.length;
  }
  return { bytes: Buffer.concat([head, ...items.map(({ bytes }) => bytes)]), start: 0 };
}

/** `| its length, as u32 | UTF-8 | 0 |` */
function text(value: string): Part {
  const bytes = Buffer.alloc(4 + Buffer.byteLength(value) + 1);
  bytes.writeUInt32LE(bytes.write(value, 4));
  return { bytes, start: 0 };
}

const TIME_UNITS = { ms: 1, us: 2, ns: 3 };
const DAYS = 0;
const MONTHS_DAYS_NANOSECONDS = 2;

/** The id of a type, and then the fields of its table in their order. */
function describe(type: DataType): [ArrowType, ...(number | Part)[]] {
  switch (type.kind) {
    case 'null':
      return [ArrowType.Null];
    case 'bool':
      return [ArrowType.Bool];
    case 'int':
      return [ArrowType.Int, type.bits, Number(type.signed)];
    case 'integer':
      return [ArrowType.Int, 64, 1];
    case 'float':
      return [ArrowType.Float, FLOAT_BITS.indexOf(type.bits)];
    case 'decimal':
      return [ArrowType.Decimal, type.precision, type.scale, 128];
    case 'string':
      return [ArrowType.Utf8];
    case 'binary':
      return [ArrowType.Binary];
    case 'uuid':
      return [ArrowType.FixedSizeBinary, UUID_BYTES];
    case 'date':
      return [ArrowType.Date, DAYS];
    case 'time':
      return [ArrowType.Time, TIME_UNITS[type.unit], type.unit === 'ms' ? 32 : 64];
    case 'timestamp':
      return [ArrowType.Timestamp, TIME_UNITS[type.unit], ...(type.zone ? [text(type.zone)] : [])];
    case 'interval':
      return [ArrowType.Interval, MONTHS_DAYS_NANOSECONDS];
    case 'list':
      return [ArrowType.List];
    case 'map':
      return [ArrowType.Map];
    case 'struct':
    case 'variant':
      return [ArrowType.Struct];
  }
}

function fieldTable(field: Field): Part {
  const { name, type, nullable } = field;
  const [typeId, ...parameters] = describe(type);
  const metadata = [...metadataOf(field)].map((pair) => table(pair.map(text)));
  return table({
    [FIELD.name]: text(name),
    [FIELD.nullable]: Number(nullable || type.kind === 'null'),
    [FIELD.typeId]: typeId,
    [FIELD.type]: table(parameters),
    [FIELD.children]: tables(childFields(type.kind === 'variant' ? VARIANT_STORAGE : type).map(fieldTable)),
    ...(metadata.length > 0 && { [FIELD.metadata]: tables(metadata) }),
  });
}

function schemaTable(schema: Schema): Part {
  return table({ [SCHEMA.fields]: tables(schema.map(fieldTable)) });
}

export function encodeSchema(schema: Schema): Buffer {
  return withRoot(
    table({
      [MESSAGE.version]: MetadataVersion.V5,
      [MESSAGE.headerType]: MessageHeader.Schema,
      [MESSAGE.header]: schemaTable(schema),
    }),
  );
}

export function encodeBatch(batch: Omit<BatchHeader, 'variadicCounts' | 'codec'>): Buffer {
  const nodes = batch.nodes.flatMap(({ length, nullCount }) => [length, nullCount]);
  const buffers = batch.buffers.flatMap(({ offset, length }) => [offset, length]);
  return withRoot(
    table({
      [MESSAGE.version]: MetadataVersion.V5,
      [MESSAGE.headerType]: MessageHeader.RecordBatch,
      [MESSAGE.header]: table({
        [BATCH.length]: batch.length,
        [BATCH.nodes]: structs(batch.nodes.length, nodes),
        [BATCH.buffers]: structs(batch.buffers.length, buffers),
      }),
      [MESSAGE.bodyLength]: batch.bodyLength,
    }),
  );
}

/** `blocks` has each batch's offset, the size of its metadata and that of its body. */
export function encodeFooter(schema: Schema, blocks: Float64Array): Buffer {
  return withRoot(
    table({
      [FOOTER.version]: MetadataVersion.V5,
      [FOOTER.schema]: schemaTable(schema),
      [FOOTER.dictionaries]: structs(0, []),
      [FOOTER.batches]: structs(blocks.length / 3, blocks),
    }),
  );
}
