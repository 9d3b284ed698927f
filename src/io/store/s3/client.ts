import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3';
import { SpillwayError } from '../../../errors.js';

/** How to reach S3. With neither option, the SDK's usual environment applies. */
export interface StoreOptions {
  /** A client, which is used as it is and never destroyed, or the config for one that lasts as long as the run. */
  readonly s3?: S3Client | S3ClientConfig;
  /** Sends requests unsigned, to read a public bucket without credentials. */
  readonly anonymous?: boolean;
}

/** The SDK's module. It is slow to load and large, so it is imported only when a run first needs S3. */
export type Sdk = typeof import('@aws-sdk/client-s3');

/** A client for the length of one run. */
export interface ClientLease {
  readonly sdk: Sdk;
  readonly client: S3Client;
  /** Destroys the client if it was made for this lease. */
  release(): void;
}

const UNSIGNED: S3ClientConfig = {
  signer: { sign: async (request) => request },
  // Never sent. Without them the SDK would search the environment for credentials before it called the signer.
  credentials: { accessKeyId: 'anonymous', secretAccessKey: 'anonymous' },
};

/** Borrows the caller's client, or makes one. */
export async function leaseClient({ s3 = {}, anonymous }: StoreOptions): Promise<ClientLease> {
  const sdk = await import('@aws-sdk/client-s3');
  if (isClient(s3)) {
    if (!anonymous) return { sdk, client: s3, release() {} };
    throw new SpillwayError(
      'INVALID_PLAN',
      '"anonymous" cannot change how your S3Client signs. Pass a config as "s3".',
    );
  }
  const client = new sdk.S3Client({
    // Every read is of a range, and a server that sends the whole object's checksum with one would fail it.
    responseChecksumValidation: 'WHEN_REQUIRED',
    ...s3,
    ...(anonymous ? UNSIGNED : {}),
  });
  return { sdk, client, release: () => client.destroy() };
}

/** Not `instanceof`: the caller may have another copy of the SDK. */
function isClient(s3: S3Client | S3ClientConfig): s3 is S3Client {
  return 'send' in s3;
}
