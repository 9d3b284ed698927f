import type { Readable } from 'node:stream';
import type {
  GetObjectCommandInput,
  GetObjectCommandOutput,
  ListObjectsV2CommandInput,
  ListObjectsV2CommandOutput,
} from '@aws-sdk/client-s3';
import { SpillwayError } from '../../../errors.js';
import type { StoreContext } from '../store.js';
import { type ClientLease, leaseClient, type StoreOptions } from './client.js';
import { RequestSlots } from './request-slots.js';
import { retriesOf, s3Error } from './s3-errors.js';

/** One run's line to S3. Every request goes through `#send`, which limits, counts and cancels it. */
export class S3Connection {
  readonly #options: StoreOptions;
  readonly #context: StoreContext;
  readonly #closed = new AbortController();
  #lease: Promise<ClientLease> | undefined;
  #release: (() => void) | undefined;

  constructor(options: StoreOptions, context: StoreContext) {
    this.#options = options;
    this.#context = context;
  }

  /** Sends a GET. `drain` must read the body at once: it runs in the request's slot, and holds a socket. */
  get<Result>(
    url: string,
    input: GetObjectCommandInput,
    drain: (reply: GetObjectCommandOutput, body: AsyncIterable<Uint8Array>) => Promise<Result>,
  ): Promise<Result> {
    return this.#send('read', url, async ({ sdk, client }, abortSignal) => {
      const reply = await client.send(new sdk.GetObjectCommand(input), { abortSignal });
      this.#countRetries(reply);
      const body = reply.Body as Readable;
      try {
        return await drain(reply, this.#countBytes(body));
      } finally {
        body.destroy(); // Frees the socket if bytes are left, and leaves it in the pool if none are.
      }
    });
  }

  /** Fetches one page of a listing. */
  list(url: string, input: ListObjectsV2CommandInput): Promise<ListObjectsV2CommandOutput> {
    return this.#send('list', url, async ({ sdk, client }, abortSignal) => {
      const page = await client.send(new sdk.ListObjectsV2Command(input), { abortSignal });
      this.#countRetries(page);
      return page;
    });
  }

  /** Cancels what is in flight, which the SDK would otherwise retry on new sockets, and lets go of the client. */
  close(): void {
    this.#closed.abort(new SpillwayError('IO', 'The location has been closed.'));
    this.#release?.();
  }

  async #send<Result>(
    action: 'read' | 'list',
    url: string,
    exchange: (lease: ClientLease, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    // A signal for each request, so that their listeners do not pile up on the run's.
    const signal = AbortSignal.any([this.#context.signal, this.#closed.signal]);
    try {
      this.#lease ??= leaseClient(this.#options);
      const lease = await this.#lease;
      // A client has no sockets before its first request, so a `close` that came earlier had nothing to release.
      this.#release = lease.release;
      return await RequestSlots.of(lease.client).run(() => {
        this.#context.counters.requests++;
        return exchange(lease, signal);
      }, signal);
    } catch (error) {
      this.#countRetries(error);
      signal.throwIfAborted(); // In the middle of a body, an abort looks like a reset connection.
      throw s3Error(error, action, url);
    }
  }

  #countRetries(outcome: unknown): void {
    const retries = retriesOf(outcome);
    this.#context.counters.requests += retries;
    this.#context.counters.retries += retries;
  }

  async *#countBytes(body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    for await (const chunk of body) {
      this.#context.counters.bytesRead += chunk.length;
      yield chunk;
    }
  }
}
