import type { GetObjectCommandOutput } from '@aws-sdk/client-s3';
import { copyBytes } from '../copy-bytes.js';
import type { ByteRange } from '../store.js';
import { badReplyError, statusOf } from './s3-errors.js';

/** Which bytes a reply's body holds, of an object of which size. */
export interface Extent extends ByteRange {
  readonly size: number;
  /** The server ignored `Range`, which the SDK reports as success. */
  readonly whole: boolean;
}

/** Reads the extent from a reply's headers. `knownSize` stands in for a missing `Content-Length`. */
export function extentOf(url: string, reply: GetObjectCommandOutput, knownSize?: number): Extent {
  const status = statusOf(reply);
  if (status !== 200 && status !== 206) throw badReplyError(url, `answered with status ${status}`);
  if (status === 200 && reply.ContentRange === undefined) {
    const size = reply.ContentLength ?? knownSize;
    if (size === undefined) throw badReplyError(url, 'sent neither a range nor a length');
    return { start: 0, end: size, size, whole: true };
  }
  // MinIO gives the tail of an empty object as `bytes 0--1/0`.
  const match = /^bytes (\d+)-(-1|\d+)\/(\d+)$/.exec(reply.ContentRange ?? '');
  if (!match) throw badReplyError(url, 'sent part of the object without a valid Content-Range');
  return { start: Number(match[1]), end: Number(match[2]) + 1, size: Number(match[3]), whole: false };
}

/** Fills `target` with the object's bytes from `start` on, out of a body that holds `extent`. */
export async function drainInto(
  url: string,
  body: AsyncIterable<Uint8Array>,
  extent: Extent,
  start: number,
  target: Uint8Array,
): Promise<void> {
  const end = start + target.length;
  if (!extent.whole && (extent.start !== start || extent.end !== end)) {
    throw badReplyError(url, `sent bytes ${extent.start} to ${extent.end} when asked for ${start} to ${end}`);
  }
  let position = extent.start;
  for await (const chunk of body) {
    const from = Math.max(position, start);
    const to = Math.min(position + chunk.length, end);
    if (from < to) copyBytes(chunk.subarray(from - position, to - position), target, from - start);
    position += chunk.length;
    if (position >= end && end < extent.end) return; // The rest of a whole object is not worth a socket.
    if (position > extent.end) break;
  }
  if (position !== extent.end) {
    throw badReplyError(url, `sent ${position - extent.start} bytes after announcing ${extent.end - extent.start}`);
  }
}
