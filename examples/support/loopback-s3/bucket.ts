import { createReadStream, statSync } from 'node:fs';
import { Readable } from 'node:stream';

/** One version of an object. */
export interface StoredObject {
  readonly size: number;
  readonly etag: string;
  readonly modified: Date;
  /** Its `x-amz-meta-` headers. */
  readonly metadata?: Readonly<Record<string, string>>;
  /** The bytes from `start` up to, but not including, `end`. */
  open(start: number, end: number): Readable;
}

/** Objects by key. */
export type Bucket = Map<string, StoredObject>;

/** Reading a file in the default 64 KiB pieces would make the server the bottleneck of a benchmark. */
const FILE_CHUNK_SIZE = 2 ** 20;

let versions = 0;

/** An object that serves `bytes`, without a copy. */
export function objectInMemory(bytes: Uint8Array, metadata: Readonly<Record<string, string>> = {}): StoredObject {
  return {
    metadata,
    size: bytes.length,
    etag: `"version-${++versions}"`,
    modified: new Date(),
    open: (start, end) => Readable.from([bytes.subarray(start, end)]),
  };
}

/** An object that streams from a file, which must not change while it is served. */
export function objectOnDisk(path: string): StoredObject {
  return {
    size: statSync(path).size,
    etag: `"version-${++versions}"`,
    modified: new Date(),
    open: (start, end) =>
      start === end
        ? Readable.from([])
        : createReadStream(path, { start, end: end - 1, highWaterMark: FILE_CHUNK_SIZE }),
  };
}
