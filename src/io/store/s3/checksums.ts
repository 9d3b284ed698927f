import { createHash } from 'node:crypto';

/** The parts of a request that a checksum concerns. */
export interface ChecksummedRequest {
  readonly headers: Record<string, string>;
  body?: unknown;
}

/** The signer would compute this itself, but that of an older SDK refuses a body in shared memory. */
export function addSha256({ headers, body }: ChecksummedRequest): void {
  if (body instanceof Uint8Array) headers['x-amz-content-sha256'] ??= createHash('sha256').update(body).digest('hex');
}

export function addMd5({ headers, body }: ChecksummedRequest): void {
  if (typeof body === 'string' || body instanceof Uint8Array) {
    headers['content-md5'] = createHash('md5').update(body).digest('base64');
  }
}

/** Where S3 requires a checksum, the SDK sends a CRC. Some stores refuse that, and some insist on the MD5. */
export function replaceChecksumByMd5(message: ChecksummedRequest): void {
  const { headers } = message;
  for (const name of Object.keys(headers)) if (/^x-amz-(sdk-)?checksum-/.test(name)) delete headers[name];
  addMd5(message);
}
