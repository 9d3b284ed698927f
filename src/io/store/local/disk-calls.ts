/** A local disk answers a small request far sooner than this, and a network file system seldom does. */
const SLOW_MS = 0.5;
/** So much time beyond that is taken for chance, such as the system running another process meanwhile. */
const TOLERANCE_MS = 50;

/**
 * Chooses how to make the small system calls of one location. A trip through Node's thread pool costs several times
 * what such a call does on a local disk, so calls block until the disk has shown itself slow. From then on they go
 * through the pool, where they overlap. Whoever makes many calls must let the event loop turn between them.
 */
export class DiskCalls {
  /** The time by which recent calls have been slow. */
  #excessMs = 0;

  get isQuick(): boolean {
    return this.#excessMs <= TOLERANCE_MS;
  }

  /** Makes one of two calls that do the same. */
  make<Result>(blocking: () => Result, pooled: () => Promise<Result>): Result | Promise<Result> {
    if (!this.isQuick) return pooled();
    const start = performance.now();
    const result = blocking();
    this.#excessMs = Math.max(0, this.#excessMs + performance.now() - start - SLOW_MS);
    return result;
  }
}
