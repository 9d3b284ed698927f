import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { Fault } from './requests.js';

type Body = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** What the server means to answer. */
export interface Reply {
  readonly status: number;
  /** Those that are `undefined` are left out. */
  readonly headers?: Readonly<Record<string, string | number | undefined>>;
  readonly body?: Body;
}

/** A capped connection sends this much at a time. */
const PACED_CHUNK = 256 * 1024;

/** Sends a reply, as far as the fault lets it and no faster than `bytesPerSecond`. */
export async function sendReply(
  response: ServerResponse,
  { status, headers = {}, body = [] }: Reply,
  fault: Fault | undefined,
  bytesPerSecond: number | undefined,
): Promise<void> {
  response.writeHead(status, Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined)));
  if (fault?.type !== 'cut' && fault?.type !== 'stall') {
    return pipeline(bytesPerSecond ? paced(body, bytesPerSecond) : body, response);
  }
  response.flushHeaders();
  await pipeline(firstBytes(body, fault.afterBytes ?? 0), response, { end: false });
  if (fault.type === 'cut') response.write('', () => response.destroy());
}

async function* firstBytes(body: Body, length: number): AsyncGenerator<Uint8Array> {
  for await (const chunk of body) {
    yield chunk.subarray(0, length);
    length -= chunk.length;
    if (length <= 0) return;
  }
}

/** Each piece leaves once a link of that speed would have carried it. */
async function* paced(body: Body, bytesPerSecond: number): AsyncGenerator<Uint8Array> {
  let due = performance.now();
  for await (const chunk of body) {
    for (let start = 0; start < chunk.length; start += PACED_CHUNK) {
      const piece = chunk.subarray(start, start + PACED_CHUNK);
      due += (1000 * piece.length) / bytesPerSecond;
      const wait = due - performance.now();
      if (wait >= 1) await delay(wait);
      yield piece;
    }
  }
}
