import type { Attempt } from './attempt.js';
import { badReply, failureOf } from './failure.js';
import { errorCodeIn, extentOf, isWhole, type Reply, type Version } from './replies.js';
import { type Resource, Transfer } from './transfer.js';

/** A version of an object, with its last bytes if they came with the news that it exists. */
export interface Discovery extends Version {
  readonly tail?: Uint8Array;
}

/** An error document is shorter than this. */
const LONGEST_ERROR = 4096;

/** Learns an object's size and version from a single GET, which also brings its last `tailLength` bytes. Never HEAD. */
export async function discover(resource: Resource, tailLength: number): Promise<Discovery> {
  const statusOf = (error: unknown) => failureOf(error)?.status;
  try {
    return await fetchTail(resource, tailLength);
  } catch (error) {
    // Either the object is empty, or the server takes no ranges that count from the end.
    if (statusOf(error) !== 416 && statusOf(error) !== 501) throw error;
  }
  try {
    return await resource.request(async (attempt) => measure(attempt, await resource.get(attempt, 'bytes=0-0'), 0));
  } catch (error) {
    if (statusOf(error) === 416) return { size: 0 };
    throw error;
  }
}

function fetchTail(resource: Resource, tailLength: number): Promise<Discovery> {
  let begun: { discovery: Discovery; transfer: Transfer } | undefined;
  return resource.request(async (attempt) => {
    if (!begun) {
      const reply = await resource.get(attempt, `bytes=-${tailLength}`);
      if (isWhole(reply)) return measure(attempt, reply, tailLength);
      const { size } = extentOf(reply);
      const tail = new Uint8Array(Math.min(size, tailLength));
      const start = size - tail.length;
      const discovery = { size, etag: reply.etag, lastModified: reply.lastModified, tail };
      const receive = (bytes: Uint8Array, position: number) => tail.set(bytes, position - start);
      begun = { discovery, transfer: new Transfer(resource, discovery, { start, end: size }, receive) };
      await begun.transfer.take(attempt, reply);
    }
    await begun.transfer.resume(attempt);
    return begun.discovery;
  });
}

/** Learns the size from a reply that is not the tail. Its body is read only if it is short, or has to be counted. */
async function measure(attempt: Attempt, reply: Reply, tailLength: number): Promise<Discovery> {
  const { etag, lastModified, contentLength, body } = reply;
  const kept = Math.max(tailLength, LONGEST_ERROR);
  try {
    if (!isWhole(reply) || (contentLength ?? 0) > kept) return { size: extentOf(reply).size, etag, lastModified };
    let size = 0;
    let tail = Buffer.alloc(0);
    for await (const chunk of body as AsyncIterable<Uint8Array>) {
      attempt.received(chunk.length);
      size += chunk.length;
      tail = Buffer.concat([tail, chunk]).subarray(-kept);
    }
    const code = (etag ?? lastModified) === undefined && errorCodeIn(tail);
    if (code) throw badReply(`sent the error ${code} under status 200`);
    return { size, etag, lastModified, tail };
  } finally {
    body.destroy();
  }
}
