import { createHash, randomUUID } from 'node:crypto';
import { type Bucket, objectInMemory } from './bucket.js';
import type { Reply } from './reply.js';
import type { S3Request } from './requests.js';
import { element, errorReply, textsOf, xmlReply } from './xml.js';

/** A multipart upload that is neither completed nor aborted. */
export interface Upload {
  readonly bucket: string;
  readonly key: string;
  readonly initiated: Date;
  readonly metadata: Readonly<Record<string, string>>;
  /** By part number. */
  readonly parts: Map<number, { etag: string; bytes: Buffer }>;
}

const LEAST_PART = 5 * 2 ** 20;

/** The headers that an object is served with again. */
export function metadataOf({ headers }: S3Request): Record<string, string> {
  const names = Object.keys(headers).filter((name) => name.startsWith('x-amz-meta-'));
  return Object.fromEntries(names.map((name) => [name, String(headers[name])]));
}

/** Whether a body is the one that was signed, and has the MD5 that was sent with it. */
export function isIntact({ headers }: S3Request, body: Buffer): boolean {
  const md5 = headers['content-md5'];
  if (md5 !== undefined && md5 !== createHash('md5').update(body).digest('base64')) return false;
  const signed = String(headers['x-amz-content-sha256']);
  return !/^[\da-f]{64}$/.test(signed) || signed === createHash('sha256').update(body).digest('hex');
}

/** Answers the requests of multipart uploads, which `uploads` holds by id. */
export function answerUpload(uploads: Map<string, Upload>, objects: Bucket, request: S3Request, body: Buffer): Reply {
  const { operation, bucket, key, query } = request;
  if (operation === 'CREATE') {
    const id = randomUUID();
    uploads.set(id, { bucket, key, initiated: new Date(), metadata: metadataOf(request), parts: new Map() });
    return xmlReply('InitiateMultipartUploadResult', [element('UploadId', id)]);
  }
  if (operation === 'UPLOADS') {
    const listed = [...uploads].filter(([, upload]) => upload.bucket === bucket && upload.key.startsWith(key));
    const describe = ([id, { key, initiated }]: [string, Upload]) =>
      element('Upload', [element('Key', key), element('UploadId', id), element('Initiated', initiated.toISOString())]);
    return xmlReply('ListMultipartUploadsResult', listed.map(describe));
  }

  const id = query.get('uploadId') ?? '';
  const upload = uploads.get(id);
  if (!upload) return errorReply(404, 'NoSuchUpload');
  if (operation === 'PART') {
    const etag = `"${randomUUID()}"`;
    upload.parts.set(Number(query.get('partNumber')), { etag, bytes: body });
    return { status: 200, headers: { etag } };
  }
  if (operation === 'PARTS') {
    const parts = [...upload.parts.keys()].map((number) => element('Part', [element('PartNumber', number)]));
    return xmlReply('ListPartsResult', parts);
  }
  const reply = operation === 'COMPLETE' ? complete(upload, objects, body) : { status: 204 };
  if (reply.status < 300) uploads.delete(id);
  return reply;
}

function complete({ key, metadata, parts }: Upload, objects: Bucket, body: Buffer): Reply {
  const numbers = textsOf(body, 'PartNumber').map(Number);
  const etags = textsOf(body, 'ETag');
  if (numbers.some((number, index) => number <= (numbers[index - 1] ?? 0))) return errorReply(400, 'InvalidPartOrder');
  if (numbers.some((number, index) => parts.get(number)?.etag !== etags[index])) return errorReply(400, 'InvalidPart');
  const pieces = numbers.map((number) => parts.get(number)!.bytes);
  if (pieces.slice(0, -1).some(({ length }) => length < LEAST_PART)) return errorReply(400, 'EntityTooSmall');
  const object = objectInMemory(Buffer.concat(pieces), metadata);
  objects.set(key, object);
  return xmlReply('CompleteMultipartUploadResult', [element('ETag', object.etag)]);
}
