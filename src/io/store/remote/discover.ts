import type { Attempt } from './attempt.js';
import type { Download, Downloads } from './downloads.js';
import { badReply, failureOf } from './failure.js';
import { canPin, extentOf, isWhole, type Reply, tellsSize, type Version } from './replies.js';
import { type Resource, Transfer } from './transfer.js';

/** A version of an object, with its last bytes if they came with the news that it exists. */
export interface Discovery extends Version {
  readonly contentType?: string | undefined;
  readonly tail?: Uint8Array;
}

/** An error document is shorter than this. */
const LONGEST_ERROR = 4096;

/**
 * Learns an object's size and version from a single GET, which also brings its last `tailLength` bytes. Never HEAD.
 * If the server does not tell both, the object is downloaded.
 */
export async function discover(
  resource: Resource,
  tailLength: number,
  downloads: Downloads,
): Promise<Discovery | Download> {
  const inMemory = Math.max(tailLength, LONGEST_ERROR);

  /** Makes do with a reply that is not a tail which later reads can add to. */
  async function measure(attempt: Attempt, first: Reply): Promise<Discovery | Download> {
    let reply = first;
    try {
      const isShort = isWhole(reply) && extentOf(reply).size <= inMemory;
      if (isRepeatable(reply) && !isShort) return versionIn(reply);
      if (!holdsAll(reply)) {
        reply.body.destroy();
        reply = await resource.get(attempt, undefined);
        if (!holdsAll(reply)) throw badReply('sent part of the object when asked for all of it');
      }
      return await downloads.take(resource.name, attempt, reply, inMemory);
    } finally {
      reply.body.destroy();
    }
  }

  let begun: { discovery: Discovery; transfer: Transfer } | undefined;
  async function fetchTail(attempt: Attempt): Promise<Discovery | Download> {
    if (!begun) {
      const reply = await resource.get(attempt, `bytes=-${tailLength}`);
      if (isWhole(reply) || !isRepeatable(reply)) return measure(attempt, reply);
      const version = versionIn(reply);
      const tail = new Uint8Array(Math.min(version.size, tailLength));
      const range = { start: version.size - tail.length, end: version.size };
      const receive = (bytes: Uint8Array, position: number) => tail.set(bytes, position - range.start);
      begun = { discovery: { ...version, tail }, transfer: new Transfer(resource, version, range, receive) };
      await begun.transfer.take(attempt, reply);
    }
    await begun.transfer.resume(attempt);
    return begun.discovery;
  }

  const statusOf = (error: unknown) => failureOf(error)?.status;
  try {
    return await resource.request(fetchTail);
  } catch (error) {
    // Either the object is empty, or the server takes no ranges that count from the end.
    if (statusOf(error) !== 416 && statusOf(error) !== 501) throw error;
  }
  try {
    return await resource.request(async (attempt) => measure(attempt, await resource.get(attempt, 'bytes=0-0')));
  } catch (error) {
    if (statusOf(error) === 416) return { size: 0 };
    throw error;
  }
}

/** Whether the object can be asked for again, range by range. */
function isRepeatable(reply: Reply): boolean {
  return tellsSize(reply) && canPin(reply);
}

function versionIn(reply: Reply): Discovery {
  const { etag, lastModified, contentType } = reply;
  return { size: extentOf(reply).size, etag, lastModified, contentType };
}

function holdsAll(reply: Reply): boolean {
  const { start, end, size } = extentOf(reply);
  return isWhole(reply) || (tellsSize(reply) && start === 0 && end === size);
}
