import type { Readable } from 'node:stream';
import type { S3Client, ServiceInputTypes, ServiceOutputTypes } from '@aws-sdk/client-s3';
import { unlessAborted } from '../../../streams/abortable.js';
import { type S3Address, s3Url } from '../address.js';
import type { Attempt } from '../remote/attempt.js';
import { type Action, RequestFailure } from '../remote/failure.js';
import { type RequestContext, request } from '../remote/request.js';
import type { Resource } from '../remote/transfer.js';
import type { ClientLease, Sdk } from './client.js';
import { hasExpired, rightRegion, type Signature, s3Failure, signatureOf } from './s3-errors.js';
import { SocketPool } from './socket-pool.js';
import { type Command, sendOnce } from './wire.js';

/** Sends a command once, as part of an attempt. `onSent` hears when it leaves, after which the server may act on it. */
export type Send = <Input extends ServiceInputTypes, Output extends ServiceOutputTypes>(
  command: (sdk: Sdk) => Command<Input, Output>,
  onSent?: () => void,
) => Promise<Output>;

/** A line to S3 on someone's behalf. Its requests are limited, timed, retried, counted and cancelled. */
export class S3Connection {
  readonly #lease: ClientLease;
  readonly #context: RequestContext;

  constructor(lease: ClientLease, context: RequestContext) {
    this.#lease = lease;
    this.#context = context;
  }

  /** Runs `exchange` until it succeeds or is given up. It may throw a `badReply` to be run again. */
  request<Result>(action: Action, address: S3Address, exchange: (send: Send) => Promise<Result>): Promise<Result> {
    return this.#request(action, address, (attempt) => exchange(this.#sender(attempt, action, address)));
  }

  /** An object, to be read. */
  resource(address: S3Address): Resource {
    return {
      name: s3Url(address),
      request: (exchange) => this.#request('read', address, exchange),
      get: async (attempt, range, pin) => {
        const input = { Bucket: address.bucket, Key: address.key, Range: range, IfMatch: pin?.etag };
        const reply = await this.#sender(attempt, 'read', address)((sdk) => new sdk.GetObjectCommand(input));
        return {
          status: reply.$metadata.httpStatusCode ?? 0,
          contentRange: reply.ContentRange,
          contentLength: reply.ContentLength,
          etag: reply.ETag,
          body: reply.Body as Readable,
        };
      },
    };
  }

  async #request<Result>(
    action: Action,
    address: S3Address,
    exchange: (attempt: Attempt) => Promise<Result>,
  ): Promise<Result> {
    const { client } = await this.#lease.open();
    return request(this.#context, SocketPool.of(client).slots, action, s3Url(address), exchange);
  }

  #sender(attempt: Attempt, action: Action, { bucket }: S3Address): Send {
    return async (command, onSent) => {
      const { sdk, client } = await this.#lease.open();
      const { regions } = this.#lease;
      const region = regions.get(bucket);
      let signature: Signature | undefined;
      const onSigned = (headers: Readonly<Record<string, string>>): void => {
        signature = signatureOf(headers);
        onSent?.();
      };
      try {
        return await sendOnce(client, command(sdk), attempt, { region, changes: action === 'write', onSigned });
      } catch (error) {
        attempt.signal.throwIfAborted();
        const failure = s3Failure(error, signature);
        const right = rightRegion(error);
        const moved = right !== undefined && right !== (signature?.region ?? region);
        if (moved) regions.set(bucket, right);
        const corrected = moved || (hasExpired(failure) && signature && (await renew(client, signature, attempt)));
        throw corrected ? new RequestFailure(failure.message, 'corrected', failure) : failure;
      }
    };
  }
}

/** Whether the client has other credentials than those that expired, once its provider has been asked if need be. */
async function renew(client: S3Client, expired: Signature, attempt: Attempt): Promise<boolean> {
  attempt.preparing();
  async function differ(forceRefresh: boolean): Promise<boolean> {
    const asking = client.config.credentials({ forceRefresh });
    const { accessKeyId, sessionToken } = await unlessAborted(asking, attempt.signal).catch((error: unknown) => {
      throw s3Failure(error, expired);
    });
    return accessKeyId !== expired.accessKeyId || sessionToken !== expired.sessionToken;
  }
  // Another request may have renewed them already.
  return (await differ(false)) || differ(true);
}
