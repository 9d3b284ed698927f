// The places of fields in the tables of Arrow's Schema.fbs, Message.fbs and File.fbs, and the values of their enums.

export const MESSAGE = { version: 0, headerType: 1, header: 2, bodyLength: 3 };
export const BATCH = { length: 0, nodes: 1, buffers: 2, compression: 3, variadicCounts: 4 };
export const FOOTER = { version: 0, schema: 1, dictionaries: 2, batches: 3 };
export const SCHEMA = { endianness: 0, fields: 1 };
export const FIELD = { name: 0, nullable: 1, typeId: 2, type: 3, dictionary: 4, children: 5, metadata: 6 };

export enum MessageHeader {
  Schema = 1,
  DictionaryBatch,
  RecordBatch,
}

export enum MetadataVersion {
  V4 = 3,
  V5,
}
