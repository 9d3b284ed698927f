import type { Readable } from 'node:stream';
import type { S3Client, ServiceInputTypes, ServiceOutputTypes } from '@aws-sdk/client-s3';
import { unlessAborted } from '../../../streams/abortable.js';
import { type S3Address, s3Url } from '../address.js';
import type { Attempt } from '../remote/attempt.js';
import { type Action, RequestFailure } from '../remote/failure.js';
import { strongEtag } from '../remote/replies.js';
import { type RequestContext, request } from '../remote/request.js';
import type { Resource } from '../remote/transfer.js';
import type { BucketTraits, ClientLease, Sdk } from './client.js';
import { hasExpired, type RequestSignature, rightRegion, s3Failure, signatureOf, wantsChecksum } from './s3-errors.js';
import { SocketPool } from './socket-pool.js';
import { type Command, sendOnce } from './wire.js';

/** Sends a command once, as part of an attempt. `onSent` hears when it leaves, after which the server may act on it. */
export type Send = <Input extends ServiceInputTypes, Output extends ServiceOutputTypes>(
  command: (sdk: Sdk) => Command<Input, Output>,
  onSent?: () => void,
) => Promise<Output>;

/** A connection to S3 on someone's behalf. Its requests are limited, timed, retried, counted and cancelled. */
export class S3Connection {
  readonly context: RequestContext;
  readonly #lease: ClientLease;

  constructor(lease: ClientLease, context: RequestContext) {
    this.#lease = lease;
    this.context = context;
  }

  /** The same connection, whose requests also end with `signal`. */
  until(signal: AbortSignal): S3Connection {
    const { settings, counters } = this.context;
    const either = AbortSignal.any([this.context.signal, signal]);
    return new S3Connection(this.#lease, { settings, counters, signal: either });
  }

  /** Runs `exchange` until it succeeds or is given up. It may throw a `badReply` to be run again. */
  async request<Result>(
    action: Action,
    address: S3Address,
    exchange: (send: Send, attempt: Attempt) => Promise<Result>,
  ): Promise<Result> {
    const { client } = await this.#lease.open();
    const tryOnce = (attempt: Attempt) => exchange(this.#sender(attempt, action, address), attempt);
    return request(this.context, SocketPool.of(client).slots, action, s3Url(address), tryOnce);
  }

  /** An object, to be read. */
  resource(address: S3Address): Resource {
    return {
      name: s3Url(address),
      request: (exchange) => this.request('read', address, (_, attempt) => exchange(attempt)),
      get: async (attempt, range, pin, asStored) => {
        const input = { Bucket: address.bucket, Key: address.key, Range: range, IfMatch: strongEtag(pin) };
        const send = this.#sender(attempt, 'read', address);
        const reply = await send((sdk) => {
          const command = new sdk.GetObjectCommand(input);
          // After signing, since Google Cloud Storage changes this header before it checks a signature.
          if (asStored) command.middlewareStack.add(acceptGzip, { step: 'deserialize' });
          return command;
        });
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

  #sender(attempt: Attempt, action: Action, { bucket }: S3Address): Send {
    return async (command, onSent) => {
      const { sdk, client } = await this.#lease.open();
      const { buckets } = this.#lease;
      const traits = buckets.get(bucket) ?? {};
      const learn = (more: BucketTraits) => buckets.set(bucket, { ...buckets.get(bucket), ...more });
      const { objectOptions } = this.context.settings;
      let signature: RequestSignature | undefined;
      const onSigned = (headers: Readonly<Record<string, string>>): void => {
        signature = signatureOf(headers);
        onSent?.();
      };
      const options = { ...traits, objectOptions, changes: action === 'write', onSigned };
      try {
        return await sendOnce(sdk, client, command(sdk), attempt, options);
      } catch (error) {
        attempt.signal.throwIfAborted();
        const failure = s3Failure(error, signature);
        const right = rightRegion(error);
        const moved = right !== undefined && right !== (signature?.region ?? traits.region);
        if (moved) learn({ region: right });
        const lackedChecksum = !traits.wantsChecksum && wantsChecksum(failure);
        if (lackedChecksum) learn({ wantsChecksum: true });
        const corrected =
          moved || lackedChecksum || (hasExpired(failure) && signature && (await renew(client, signature, attempt)));
        throw corrected ? new RequestFailure(failure.message, 'corrected', failure) : failure;
      }
    };
  }
}

function acceptGzip<Args extends { request: unknown }, Result>(next: (args: Args) => Result): (args: Args) => Result {
  return (args) => {
    (args.request as { headers: Record<string, string> }).headers['accept-encoding'] = 'gzip';
    return next(args);
  };
}

/** Whether the client has other credentials than those that expired, once its provider has been asked if need be. */
async function renew(client: S3Client, expired: RequestSignature, attempt: Attempt): Promise<boolean> {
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
