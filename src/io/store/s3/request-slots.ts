import type { Agent } from 'node:http';
import type { S3Client } from '@aws-sdk/client-s3';
import pLimit from 'p-limit';

/** The SDK's own pool size, assumed for a request handler that does not show its agents. */
const DEFAULT_SOCKETS = 50;

/** The rest of the pool stays free for whatever else the client's owner does with it. */
const SHARE_OF_POOL = 0.8;

/** For a pool without a limit. This many requests fill a 100 Gbit/s link. */
const MOST_SLOTS = 256;

interface HandlerWithAgents {
  httpHandlerConfigs?(): { httpAgent?: Agent; httpsAgent?: Agent };
}

/** Keeps the requests of all runs on one client below the size of its socket pool. */
export class RequestSlots {
  static readonly #byClient = new WeakMap<S3Client, RequestSlots>();
  readonly #handler: HandlerWithAgents;
  /** The SDK sets up its pool during the first request, which therefore goes alone. */
  readonly #limit = pLimit(1);

  private constructor(client: S3Client) {
    this.#handler = client.config.requestHandler as HandlerWithAgents;
  }

  /** The slots that every user of `client` shares. */
  static of(client: S3Client): RequestSlots {
    const slots = RequestSlots.#byClient.get(client) ?? new RequestSlots(client);
    RequestSlots.#byClient.set(client, slots);
    return slots;
  }

  /** Runs `task` in a slot. An abort ends the wait for one at once; a task that has started is always waited for. */
  run<Result>(task: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leaveQueue = () => reject(signal.reason);
      signal.addEventListener('abort', leaveQueue, { once: true });
      this.#limit(() => {
        signal.removeEventListener('abort', leaveQueue);
        signal.throwIfAborted();
        return task().finally(() => this.#fitToPool());
      }).then(resolve, reject);
    });
  }

  #fitToPool(): void {
    const { httpAgent, httpsAgent } = this.#handler.httpHandlerConfigs?.() ?? {};
    // The plain agent exists only if the endpoint is plain HTTP.
    const sockets = (httpAgent ?? httpsAgent)?.maxSockets ?? DEFAULT_SOCKETS;
    this.#limit.concurrency = Math.max(1, Math.min(MOST_SLOTS, Math.floor(sockets * SHARE_OF_POOL)));
  }
}
