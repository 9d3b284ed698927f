// Writes the tables of Arrow's Message.fbs and File.fbs that apache-arrow has no public encoder for. A flatbuffer's
// offsets are relative and point forward, so parts are made apart and then joined, each at a multiple of 8 bytes.
import { Message, MessageHeader, MetadataVersion, type Schema } from 'apache-arrow';
import { Flatbuffer } from '../arrow/flatbuffer.js';
import { padded } from './framing.js';
import { BATCH, type BatchHeader, FOOTER, MESSAGE } from './metadata.js';

/** Every field gets this many bytes. Numbers are little-endian, so a narrower one is at the start of its slot. */
const SLOT = 8;

/** A table or a vector with all that it refers to. An offset to it must lead to `start`. */
interface Part {
  readonly bytes: Uint8Array;
  readonly start: number;
}

/** `| vtable: its size, the table's, and each field's place, as u16 | distance back to that | slots | parts |` */
function table(fields: Readonly<Record<number, number | Part>>): Part {
  const count = Math.max(...Object.keys(fields).map(Number)) + 1;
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

export function encodeSchema(schema: Schema): Uint8Array {
  return Message.encode(Message.from(schema));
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

/** `schema` is from `encodeSchema`. `blocks` has each batch's offset, the size of its metadata and that of its body. */
export function encodeFooter(schema: Uint8Array, blocks: Float64Array): Buffer {
  const message = new Flatbuffer(Buffer.from(schema));
  return withRoot(
    table({
      [FOOTER.version]: MetadataVersion.V5,
      [FOOTER.schema]: { bytes: schema, start: message.required(message.follow(0), MESSAGE.header) },
      [FOOTER.dictionaries]: structs(0, []),
      [FOOTER.batches]: structs(blocks.length / 3, blocks),
    }),
  );
}
