import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { StoredObject } from './bucket.js';
import type { Fault, S3Request } from './requests.js';
import { sendError } from './xml.js';

/** Answers GetObject, soundly or with a fault. */
export async function getObject(
  object: StoredObject | undefined,
  request: S3Request,
  response: ServerResponse,
  fault: Fault | undefined,
): Promise<void> {
  if (!object) return sendError(response, 404);
  const { size, etag } = object;
  if ((request.ifMatch ?? etag) !== etag && fault?.type !== 'ignore-if-match') return sendError(response, 412);
  const range = fault?.type === 'ignore-range' ? undefined : resolveRange(request.range, size);
  if (range && range.start >= range.end) return sendError(response, 416);

  const { start, end } = range ?? { start: 0, end: size };
  const headers = {
    etag,
    'content-length': end - start,
    'content-range': range && `bytes ${start}-${end - 1}/${size}`,
    ...(fault?.type === 'headers' ? fault.headers : {}),
  };
  response.writeHead(
    range ? 206 : 200,
    Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined)),
  );
  if (fault?.type !== 'cut' && fault?.type !== 'stall') return pipeline(object.open(start, end), response);

  response.flushHeaders();
  await pipeline(object.open(start, Math.min(end, start + (fault.afterBytes ?? 0))), response, { end: false });
  if (fault.type === 'cut') response.write('', () => response.destroy());
}

/** The bytes that a `Range` header asks for, or `undefined` for a reply that is the whole object. */
function resolveRange(header: string | undefined, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? [];
  if (first) return { start: Number(first), end: last ? Math.min(size, Number(last) + 1) : size };
  // AWS answers a suffix of an empty object with 200.
  return last && size > 0 ? { start: Math.max(0, size - Number(last)), end: size } : undefined;
}
