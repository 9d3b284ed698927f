// The enumerations of parquet.thrift.

export const MAGIC = 'PAR1';
/** A file whose footer is encrypted starts and ends with this instead. */
export const ENCRYPTED_MAGIC = 'PARE';

export enum Physical {
  BOOLEAN,
  INT32,
  INT64,
  INT96,
  FLOAT,
  DOUBLE,
  BYTE_ARRAY,
  FIXED_LEN_BYTE_ARRAY,
}

export enum Repetition {
  REQUIRED,
  OPTIONAL,
  REPEATED,
}

export enum ConvertedType {
  UTF8,
  MAP,
  MAP_KEY_VALUE,
  LIST,
  ENUM,
  DECIMAL,
  DATE,
  TIME_MILLIS,
  TIME_MICROS,
  TIMESTAMP_MILLIS,
  TIMESTAMP_MICROS,
  UINT_8,
  UINT_16,
  UINT_32,
  UINT_64,
  INT_8,
  INT_16,
  INT_32,
  INT_64,
  JSON,
  BSON,
  INTERVAL,
}

export enum Logical {
  STRING = 1,
  MAP,
  LIST,
  ENUM,
  DECIMAL,
  DATE,
  TIME,
  TIMESTAMP,
  INTEGER = 10,
  UNKNOWN,
  JSON,
  BSON,
  UUID,
  FLOAT16,
  VARIANT,
  GEOMETRY,
  GEOGRAPHY,
}

export enum Encoding {
  PLAIN = 0,
  PLAIN_DICTIONARY = 2,
  RLE,
  BIT_PACKED,
  DELTA_BINARY_PACKED,
  DELTA_LENGTH_BYTE_ARRAY,
  DELTA_BYTE_ARRAY,
  RLE_DICTIONARY,
  BYTE_STREAM_SPLIT,
  ALP,
}

export const DICTIONARY_ENCODINGS: readonly (Encoding | undefined)[] = [
  Encoding.PLAIN_DICTIONARY,
  Encoding.RLE_DICTIONARY,
];

export enum Codec {
  UNCOMPRESSED,
  SNAPPY,
  GZIP,
  LZO,
  BROTLI,
  LZ4,
  ZSTD,
  LZ4_RAW,
}

export enum PageType {
  DATA_PAGE,
  INDEX_PAGE,
  DICTIONARY_PAGE,
  DATA_PAGE_V2,
}

export enum EncryptionAlgorithm {
  AES_GCM_V1 = 1,
  AES_GCM_CTR_V1,
}

export enum ColumnOrder {
  TYPE_ORDER = 1,
  IEEE_754_TOTAL_ORDER,
  INT96_TIMESTAMP_ORDER,
}
