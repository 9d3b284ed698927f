import { type BinaryLike, createHash, createHmac, type Hash, type Hmac } from 'node:crypto';
import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3';
import { ClientLease } from '../../store/s3/client.js';
import type { CatalogAuthorizer } from './http.js';
import type { IcebergSigV4Options } from './options.js';

/** node:crypto's hash in the form that the signer takes. The signer passes only strings and byte arrays. */
class Sha256 {
  readonly #hash: Hash | Hmac;

  constructor(key?: unknown) {
    this.#hash = key === undefined ? createHash('sha256') : createHmac('sha256', key as BinaryLike);
  }

  update(data: unknown): void {
    this.#hash.update(data as BinaryLike);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}

export function sigv4Authorizer(
  { service, region, credentials: given }: IcebergSigV4Options,
  s3: S3Client | S3ClientConfig = { region },
): CatalogAuthorizer {
  // This client only finds credentials. It sends nothing, so there is nothing to release.
  const lease = new ClientLease({ s3 }, 1);
  const credentials = given ?? (async () => (await lease.open()).client.config.credentials());
  return {
    async headersFor({ url, headers, body }) {
      const { SignatureV4 } = await import('@smithy/signature-v4');
      const { protocol, host, hostname, pathname, searchParams } = url;
      const signed = await new SignatureV4({ service, region, credentials, sha256: Sha256 }).sign({
        method: body === undefined ? 'GET' : 'POST',
        protocol,
        hostname,
        // The path is passed as it is sent. The signer encodes it once more, as every service but S3 expects.
        path: pathname,
        query: Object.fromEntries([...searchParams.keys()].map((name) => [name, searchParams.getAll(name)])),
        // AWS requires its own headers to be signed. Others are left out, since a proxy may change them.
        headers: { host, ...amazonHeaders(headers) },
        body,
      });
      return { ...amazonHeaders(signed.headers), authorization: signed.headers.authorization! };
    },
  };
}

function amazonHeaders(headers: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith('x-amz-')));
}
