import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3';
import { describeValue, invalidPlan } from '../../../errors/messages.js';
import { poolFor } from './socket-pool.js';

/** How to reach S3. With neither option, the SDK's usual environment applies. */
export interface StoreOptions {
  /** A client, which is used as it is and never destroyed, or the config for one that lasts as long as the run. */
  readonly s3?: S3Client | S3ClientConfig;
  /** Sends requests unsigned, to read a public bucket without credentials. */
  readonly anonymous?: boolean;
}

/** The SDK's module. It is slow to load and large, so it is imported only when a run first needs S3. */
export type Sdk = typeof import('@aws-sdk/client-s3');

const UNSIGNED: S3ClientConfig = {
  signer: { sign: async (request) => request },
  // Never sent. Without them the SDK would search the environment for credentials before it called the signer.
  credentials: { accessKeyId: 'anonymous', secretAccessKey: 'anonymous' },
};

const ENVIRONMENT: S3ClientConfig = {};

/** What a bucket's refusals have shown of it. */
export interface BucketTraits {
  /** Its region, if that is not the client's. */
  region?: string;
  /** Whether it takes an upload only with a checksum. */
  wantsChecksum?: boolean;
}

/** By the `s3` option and the bucket's name. */
const knownBuckets = new WeakMap<object, Map<string, BucketTraits>>();

/** The caller's client, or one that is made for a run. It costs nothing until it is first asked for. */
export class ClientLease {
  readonly #options: StoreOptions;
  readonly #concurrency: number;
  #opening: Promise<{ sdk: Sdk; client: S3Client }> | undefined;
  #own: S3Client | undefined;

  constructor(options: StoreOptions, concurrency: number) {
    this.#options = options;
    this.#concurrency = concurrency;
  }

  /** By the bucket's name, and shared by all the runs that are given the same client or config. */
  get buckets(): Map<string, BucketTraits> {
    const { s3 = ENVIRONMENT } = this.#options;
    const buckets = knownBuckets.get(s3) ?? new Map<string, BucketTraits>();
    knownBuckets.set(s3, buckets);
    return buckets;
  }

  open(): Promise<{ sdk: Sdk; client: S3Client }> {
    this.#opening ??= import('@aws-sdk/client-s3').then((sdk) => ({ sdk, client: this.#clientOf(sdk) }));
    return this.#opening;
  }

  /** Destroys the client if it was made for this lease. One that is made later sends nothing, and so has no sockets. */
  release(): void {
    this.#own?.destroy();
  }

  #clientOf(sdk: Sdk): S3Client {
    const { s3 = ENVIRONMENT, anonymous } = this.#options;
    if (typeof s3 !== 'object' || s3 === null) {
      throw invalidPlan(
        `s3 must be an S3Client or the config for one, not ${s3 ? `a ${typeof s3}` : describeValue(s3)}.`,
      );
    }
    if (isClient(s3)) {
      if (!anonymous) return s3;
      throw invalidPlan('"anonymous" cannot change how your S3Client signs. Pass a config as "s3".');
    }
    const agent = { maxSockets: poolFor(this.#concurrency) };
    this.#own = new sdk.S3Client({
      requestHandler: { httpAgent: agent, httpsAgent: agent },
      // Not every other store knows AWS's newer checksums. The signature still covers each body's SHA-256.
      ...(s3.endpoint ? { requestChecksumCalculation: 'WHEN_REQUIRED' } : {}),
      ...s3,
      ...(anonymous ? UNSIGNED : {}),
    });
    return this.#own;
  }
}

/** Not `instanceof`: the caller may have another copy of the SDK. */
function isClient(s3: S3Client | S3ClientConfig): s3 is S3Client {
  return 'send' in s3;
}
