import { SpillwayError } from '../../../errors.js';
import { type S3Address, s3Url } from '../address.js';
import { copyBytes } from '../copy-bytes.js';
import { changedError, SizedFile } from '../sized-file.js';
import type { StoreContext } from '../store.js';
import type { S3Connection } from './connection.js';
import { drainInto, extentOf } from './replies.js';
import { statusOf } from './s3-errors.js';

/** One version of an object, as a listing or a first GET showed it. */
export interface ObjectVersion extends S3Address {
  readonly size: number;
  readonly etag: string | undefined;
  /** Its last bytes, if they came with the news that it exists. */
  readonly tail?: Uint8Array;
}

const NO_BYTES: Uint8Array = new Uint8Array(0);

/** Learns an object's size and ETag from a single GET, which also brings its last `tailLength` bytes. */
export async function fetchTail(connection: S3Connection, address: S3Address, tailLength: number) {
  const { bucket, key } = address;
  const url = s3Url(address);
  try {
    const input = { Bucket: bucket, Key: key, Range: `bytes=-${tailLength}` };
    return await connection.get(url, input, async (reply, body): Promise<ObjectVersion> => {
      const extent = extentOf(url, reply);
      const tail = new Uint8Array(Math.min(extent.size, tailLength));
      await drainInto(url, body, extent, extent.size - tail.length, tail);
      return { bucket, key, size: extent.size, etag: reply.ETag, tail };
    });
  } catch (error) {
    // Only an empty object has no suffix to give, and some servers say so with 416.
    if (error instanceof SpillwayError && statusOf(error.cause) === 416)
      return { bucket, key, size: 0, etag: undefined };
    throw error;
  }
}

/** An object whose reads are all pinned to one ETag. */
export class S3Object extends SizedFile {
  readonly remote = true;
  readonly #connection: S3Connection;
  readonly #request: { Bucket: string; Key: string; IfMatch: string | undefined };
  #tail: Uint8Array;

  constructor(version: ObjectVersion, folders: readonly string[], connection: S3Connection, context: StoreContext) {
    super({ name: s3Url(version), folders, size: version.size }, context);
    this.#connection = connection;
    this.#request = { Bucket: version.bucket, Key: version.key, IfMatch: version.etag };
    this.#tail = version.tail ?? NO_BYTES;
  }

  protected async fill(start: number, target: Uint8Array): Promise<void> {
    const missing = start + target.length === this.size ? this.#handOverTail(target) : target;
    if (missing.length > 0) await this.#fetch(start, missing);
  }

  /** Moves the tail, which no budget counts, to the end of `target`, and returns the part that is still to be filled. */
  #handOverTail(target: Uint8Array): Uint8Array {
    const tail = this.#tail.subarray(-target.length);
    this.#tail = NO_BYTES;
    copyBytes(tail, target, target.length - tail.length);
    return target.subarray(0, target.length - tail.length);
  }

  #fetch(start: number, target: Uint8Array): Promise<void> {
    const input = { ...this.#request, Range: `bytes=${start}-${start + target.length - 1}` };
    return this.#connection.get(this.name, input, async (reply, body) => {
      const extent = extentOf(this.name, reply, this.size);
      // Not every server honours `If-Match`.
      if (extent.size !== this.size || etagsDiffer(input.IfMatch, reply.ETag)) throw changedError(this.name);
      await drainInto(this.name, body, extent, start, target);
    });
  }
}

/** Some servers quote an ETag in a header but not in a listing. */
function etagsDiffer(pinned: string | undefined, received: string | undefined): boolean {
  return pinned !== undefined && received !== undefined && pinned.replaceAll('"', '') !== received.replaceAll('"', '');
}
