// Reads the tables of Arrow's Message.fbs and File.fbs. Numbers are as the bytes claim them, and yet to be checked.
import { Flatbuffer } from '../arrow/format/flatbuffer.js';
import { BATCH, FOOTER, MESSAGE, MessageHeader, MetadataVersion } from '../arrow/format/tables.js';
import { corrupt, unsupported } from './faults.js';
import { type IpcField, readFields } from './fields.js';

const DICTIONARY = { id: 0, data: 1, isDelta: 2 };
const COMPRESSION = { codec: 0, method: 1 };
const BLOCK_BYTES = 24;
const CODECS = ['lz4', 'zstd'] as const;

export type IpcCodec = (typeof CODECS)[number];

/** The arrays and buffers in a message's body, in the order of a depth-first walk over the fields. */
export interface BatchHeader {
  readonly length: number;
  readonly bodyLength: number;
  readonly nodes: readonly { readonly length: number; readonly nullCount: number }[];
  readonly buffers: readonly { readonly offset: number; readonly length: number }[];
  readonly variadicCounts: readonly number[];
  readonly codec: IpcCodec | undefined;
}

export type Message =
  | { readonly kind: 'schema'; readonly fields: readonly IpcField[] }
  | { readonly kind: 'rows'; readonly batch: BatchHeader }
  | { readonly kind: 'dictionary'; readonly batch: BatchHeader; readonly id: number; readonly isDelta: boolean };

export interface Footer {
  readonly fields: readonly IpcField[];
  /** Where each message starts. */
  readonly dictionaries: readonly number[];
  readonly batches: readonly number[];
}

export function parseMessage(bytes: Buffer): Message {
  return parse(bytes, (buffer, message) => {
    const version = checkVersion(buffer.integer(message, MESSAGE.version, 2));
    const header = buffer.required(message, MESSAGE.header);
    const bodyLength = buffer.long(message, MESSAGE.bodyLength);
    switch (buffer.integer(message, MESSAGE.headerType, 1)) {
      case MessageHeader.Schema:
        return { kind: 'schema', fields: readFields(buffer, header, version === MetadataVersion.V4) };
      case MessageHeader.RecordBatch:
        return { kind: 'rows', batch: readBatch(buffer, header, bodyLength) };
      case MessageHeader.DictionaryBatch:
        return {
          kind: 'dictionary',
          batch: readBatch(buffer, buffer.required(header, DICTIONARY.data), bodyLength),
          id: buffer.long(header, DICTIONARY.id),
          isDelta: buffer.integer(header, DICTIONARY.isDelta, 1) !== 0,
        };
      default:
        throw corrupt('A message holds neither a schema, a dictionary nor rows');
    }
  });
}

export function parseFooter(bytes: Buffer): Footer {
  return parse(bytes, (buffer, footer) => {
    const version = buffer.integer(footer, FOOTER.version, 2);
    const offsets = (field: number): number[] =>
      buffer.structs(footer, field, BLOCK_BYTES).map((block) => buffer.longAt(block));
    return {
      fields: readFields(buffer, buffer.required(footer, FOOTER.schema), version < MetadataVersion.V5),
      dictionaries: offsets(FOOTER.dictionaries),
      batches: offsets(FOOTER.batches),
    };
  });
}

function parse<Result>(bytes: Buffer, read: (buffer: Flatbuffer, root: number) => Result): Result {
  try {
    const buffer = new Flatbuffer(bytes);
    return read(buffer, buffer.follow(0));
  } catch (cause) {
    throw cause instanceof RangeError ? corrupt('Its Arrow metadata is malformed', { cause }) : cause;
  }
}

function checkVersion(version: number): MetadataVersion {
  if (version === MetadataVersion.V4 || version === MetadataVersion.V5) return version;
  throw unsupported(`Version ${version + 1} of Arrow's metadata cannot be read, only versions 4 and 5`);
}

function readBatch(buffer: Flatbuffer, batch: number, bodyLength: number): BatchHeader {
  const count = (value: number): number => {
    if (value >= 0 && Number.isSafeInteger(value)) return value;
    throw new RangeError(`${value} is not a count.`);
  };
  const countAt = (at: number): number => count(buffer.longAt(at));
  return {
    length: count(buffer.long(batch, BATCH.length)),
    bodyLength: count(bodyLength),
    nodes: buffer.structs(batch, BATCH.nodes, 16).map((at) => ({ length: countAt(at), nullCount: countAt(at + 8) })),
    buffers: buffer.structs(batch, BATCH.buffers, 16).map((at) => ({ offset: countAt(at), length: countAt(at + 8) })),
    variadicCounts: buffer.structs(batch, BATCH.variadicCounts, 8).map(countAt),
    codec: readCodec(buffer, buffer.child(batch, BATCH.compression)),
  };
}

function readCodec(buffer: Flatbuffer, compression: number): IpcCodec | undefined {
  if (compression === 0) return undefined;
  const codec = CODECS[buffer.integer(compression, COMPRESSION.codec, 1)];
  if (codec && buffer.integer(compression, COMPRESSION.method, 1) === 0) return codec;
  throw unsupported('A batch is compressed with neither LZ4 nor zstd');
}
