import type { StoredObject } from './bucket.js';
import type { Reply } from './reply.js';
import type { Fault, S3Request } from './requests.js';
import { errorReply } from './xml.js';

/** Answers GetObject, soundly or with a fault. */
export function getObject(object: StoredObject | undefined, request: S3Request, fault: Fault | undefined): Reply {
  if (!object) return errorReply(404);
  const { size, etag, metadata } = object;
  if ((request.ifMatch ?? etag) !== etag && fault?.type !== 'ignore-if-match') return errorReply(412);
  const range = fault?.type === 'ignore-range' ? undefined : resolveRange(request.range, size);
  if (range && range.start >= range.end) return errorReply(416);
  if (range && fault?.type === 'wrong-range') range.start++;

  const { start, end } = range ?? { start: 0, end: size };
  const headers = {
    ...metadata,
    etag,
    'content-length': end - start,
    'content-range': range && `bytes ${start}-${end - 1}/${size}`,
    ...(fault?.type === 'headers' ? fault.headers : {}),
  };
  return { status: range ? 206 : 200, headers, body: object.open(start, end) };
}

/** The bytes that a `Range` header asks for, or `undefined` for a reply that is the whole object. */
function resolveRange(header: string | undefined, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? [];
  if (first) return { start: Number(first), end: last ? Math.min(size, Number(last) + 1) : size };
  // AWS answers a suffix of an empty object with 200.
  return last && size > 0 ? { start: Math.max(0, size - Number(last)), end: size } : undefined;
}
