/** Stops producers whose consumer has dropped them without calling `return`. */
const dropped = new FinalizationRegistry<() => void>((stop) => stop());

class Producer<Item> {
  readonly #controller = new AbortController();
  readonly #generator: AsyncGenerator<Item, void>;
  readonly #signal: AbortSignal | undefined;
  readonly #onAbort = (): void => void this.stop(this.#signal?.reason);
  #state: 'new' | 'running' | 'over' = 'new';

  constructor(start: (signal: AbortSignal) => AsyncGenerator<Item, void>, signal: AbortSignal | undefined) {
    this.#generator = start(this.#controller.signal);
    this.#signal = signal;
  }

  async next(): Promise<IteratorResult<Item, void>> {
    const signal = this.#signal;
    if (this.#state === 'new') {
      this.#state = 'running';
      if (signal?.aborted) this.#onAbort();
      else signal?.addEventListener('abort', this.#onAbort);
    }
    const outcome = await this.#generator.next().then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
    if (this.#state === 'over') return { done: true, value: undefined };
    if ('result' in outcome && !outcome.result.done && !signal?.aborted) return outcome.result;
    await this.return();
    signal?.throwIfAborted();
    if ('error' in outcome) throw outcome.error;
    return outcome.result;
  }

  async return(): Promise<IteratorResult<Item, void>> {
    this.#state = 'over';
    await this.stop();
    return { done: true, value: undefined };
  }

  /** The abort comes first, since a generator answers `return` only after the `next` in progress. */
  async stop(reason?: unknown): Promise<void> {
    this.#signal?.removeEventListener('abort', this.#onAbort);
    this.#controller.abort(reason);
    await this.#generator.return().catch(() => {});
  }
}

/**
 * Runs a generator that stops at once when its consumer leaves or `signal` aborts, even if nobody pulls again. After an
 * abort, the next pull rejects with the signal's reason, once the generator has cleaned up.
 */
export function cancellable<Item>(
  start: (signal: AbortSignal) => AsyncGenerator<Item, void>,
  signal?: AbortSignal,
): AsyncIterableIterator<Item> {
  const producer = new Producer(start, signal);
  const iterator: AsyncIterableIterator<Item> = {
    // Each pull holds on to the iterator, so that it does not count as dropped while its consumer waits.
    next: () => producer.next().finally(() => iterator),
    return: () => producer.return(),
    [Symbol.asyncIterator]: () => iterator,
  };
  dropped.register(iterator, producer.stop.bind(producer));
  return iterator;
}
