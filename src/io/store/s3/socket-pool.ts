import type { Agent } from 'node:http';
import type { S3Client } from '@aws-sdk/client-s3';
import { RequestSlots } from '../remote/request-slots.js';

/** The SDK's own pool size, assumed for a request handler that does not show its agents. */
const DEFAULT_SOCKETS = 50;

/** The rest of the pool stays free for whatever else the client's owner does with it. */
const SHARE_OF_POOL = 0.8;

interface HandlerWithAgents {
  httpHandlerConfigs?(): { httpAgent?: Agent; httpsAgent?: Agent };
}

/** The size of pool that allows so many requests at once. */
export function poolFor(concurrency: number): number {
  return Math.max(DEFAULT_SOCKETS, Math.ceil(concurrency / SHARE_OF_POOL));
}

/** Keeps the requests of all runs on one client below the size of its socket pool. */
export class SocketPool {
  static readonly #byHandler = new WeakMap<object, SocketPool>();
  /** The SDK sets up its pool as it sends its first request. The others wait for that, but not for the reply. */
  readonly slots = new RequestSlots(1);
  readonly #handler: HandlerWithAgents;
  #measured = false;

  private constructor(handler: HandlerWithAgents) {
    this.#handler = handler;
  }

  static of(client: S3Client): SocketPool {
    const handler = client.config.requestHandler as HandlerWithAgents;
    const pool = SocketPool.#byHandler.get(handler) ?? new SocketPool(handler);
    SocketPool.#byHandler.set(handler, pool);
    return pool;
  }

  /** Fits the slots to the pool, as soon as a request that has been handed to the SDK's handler shows it. */
  measure(protocol: string, reply: Promise<unknown>): void {
    if (this.#measured) return;
    const agent = () => this.#handler.httpHandlerConfigs?.()[protocol === 'http:' ? 'httpAgent' : 'httpsAgent'];
    const fit = (): void => {
      clearInterval(watch);
      this.#measured = true;
      this.slots.resize((agent()?.maxSockets ?? DEFAULT_SOCKETS) * SHARE_OF_POOL);
    };
    const watch = setInterval(() => agent() && fit(), 1);
    reply.then(fit, fit);
  }
}
