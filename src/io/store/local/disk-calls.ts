import type { MaybePromise } from '../../../streams/maybe-promise.js';

/** A local disk answers a small request far sooner than this, and a network file system seldom does. */
const SLOW_MS = 0.5;
/** A call is also slow if the system runs another process meanwhile, so it takes this many to show a slow disk. */
const SLOW_CALLS = 8;
/** So many quick calls make up for a slow one. */
const QUICK_PER_SLOW = 4;

/**
 * Chooses how to make the small system calls of one location. A trip through Node's thread pool costs several times
 * what such a call does on a local disk, so calls block until the disk has shown itself slow. From then on they go
 * through the pool, where they overlap. Whoever makes many calls must let the event loop turn between them.
 */
export class DiskCalls {
  /** The slow calls that quick ones have not made up for. */
  #slowCalls = 0;

  get isQuick(): boolean {
    return this.#slowCalls < SLOW_CALLS;
  }

  /** Makes one of two calls that do the same. */
  make<Result>(blocking: () => Result, pooled: () => Promise<Result>): MaybePromise<Result> {
    if (!this.isQuick) return pooled();
    const start = performance.now();
    const result = blocking();
    const isSlow = performance.now() - start > SLOW_MS;
    this.#slowCalls = Math.max(0, this.#slowCalls + (isSlow ? 1 : -1 / QUICK_PER_SLOW));
    return result;
  }
}
