import type { Readable } from 'node:stream';
import { changedError } from '../sized-file.js';
import type { ByteRange } from '../store.js';
import { badReply } from './failure.js';

/** What tells the versions of an object apart, as far as its server says. */
export interface Validators {
  readonly etag?: string | undefined;
  readonly lastModified?: string | undefined;
}

/** One version of an object. */
export interface Version extends Validators {
  readonly size: number;
}

/** A successful reply to a GET. Its body holds a socket until it is drained or destroyed. */
export interface Reply extends Validators {
  readonly status: number;
  readonly contentRange: string | undefined;
  readonly contentLength: number | undefined;
  /** The server's clock, as its `Date` header gave it. */
  readonly date?: string | undefined;
  readonly contentType?: string | undefined;
  readonly body: Readable;
}

/** Which bytes a reply's body holds, of an object of which size. */
export interface Extent extends ByteRange {
  readonly size: number;
}

/** Whether the server ignored `Range`, which the SDK reports as success. */
export function isWhole({ status, contentRange }: Reply): boolean {
  return status === 200 && contentRange === undefined;
}

/** Whether the headers say how large the whole object is. */
export function tellsSize(reply: Reply): boolean {
  return isWhole(reply) ? reply.contentLength !== undefined : !reply.contentRange?.endsWith('/*');
}

/** The ETag for `If-Match`, which a weak one never satisfies. A weak one is still compared with each reply's. */
export function strongEtag({ etag }: Validators = {}): string | undefined {
  return etag?.startsWith('W/') ? undefined : etag;
}

/** A time in whole seconds tells versions apart only once its second is over. The second one allows for rounding. */
const SETTLED_MS = 2000;

/**
 * Whether a later reply from another version could be told from this one. A server that ignores `Range` may be making
 * the object afresh for each request, under a weak ETag or a date that never changes, so neither is enough from it.
 */
export function canPin(reply: Reply): boolean {
  const { etag, lastModified = '', date } = reply;
  if (isWhole(reply)) return strongEtag(reply) !== undefined;
  if (etag !== undefined) return true;
  return (date === undefined ? Date.now() : Date.parse(date)) - Date.parse(lastModified) >= SETTLED_MS;
}

/** Reads the extent from a reply's headers. `knownSize` stands in for a size that they do not give. */
export function extentOf(reply: Reply, knownSize = 0): Extent {
  const { status, contentRange = '', contentLength } = reply;
  if (status !== 200 && status !== 206) throw badReply(`answered with status ${status}`);
  if (isWhole(reply)) return { start: 0, end: contentLength ?? knownSize, size: contentLength ?? knownSize };
  // MinIO gives the tail of an empty object as `bytes 0--1/0`.
  const match = /^bytes (\d+)-(-1|\d+)\/(?:(\d+)|\*)$/.exec(contentRange);
  if (!match) throw badReply('sent part of the object without a valid Content-Range');
  const extent = { start: Number(match[1]), end: Number(match[2]) + 1, size: Number(match[3] ?? knownSize) };
  if (contentLength !== undefined) checkLength(extent, contentLength);
  return extent;
}

export function checkLength({ start, end }: Extent, length: number): void {
  if (length !== end - start) throw badReply(`sent ${length} bytes after announcing ${end - start}`);
}

/** Not every server honours conditions, so each reply is compared with the version that was asked for. */
export function checkVersion(url: string, pinned: Version, reply: Reply, { size }: Extent): void {
  const name = pinned.etag === undefined ? 'lastModified' : 'etag';
  const [wanted, received] = [pinned[name], reply[name]].map(bare);
  if (wanted !== undefined && received !== undefined && wanted !== received) throw changedError(url);
  // Such as a gateway's error page under status 200.
  if (wanted !== undefined && isWhole(reply) && (received === undefined || size !== pinned.size)) {
    throw badReply('sent something other than the object');
  }
  if (size !== pinned.size) throw changedError(url);
}

/** Google Cloud Storage lists the size of a gzipped object as it is stored, but sends it inflated under a weak ETag. */
export function isTranscoded(reply: Reply, listed: Version): boolean {
  const isWeakened = strongEtag(listed) !== undefined && reply.etag !== undefined && strongEtag(reply) === undefined;
  return isWhole(reply) && isWeakened && reply.contentLength !== listed.size;
}

/** Some servers quote an ETag in a header but not in a listing, and caches weaken them. */
function bare(validator: string | undefined): string | undefined {
  return validator?.replace(/^W\/|"/g, '');
}

/** The code of one of S3's error documents, if `body` is one. */
export function errorCodeIn(body: Buffer): string | undefined {
  return /^\s*(?:<\?xml[^>]*>)?\s*<Error[\s>].*?<Code>([\w.]{1,64})<\/Code>/s.exec(body.toString('latin1'))?.[1];
}
