import { onAbort } from './on-abort.js';

/** Makes the generator. Its `signal` aborts when it must stop; `fail` stops it from outside, as an abort does. */
export type StartGenerator<Item> = (signal: AbortSignal, fail: (reason: unknown) => void) => AsyncGenerator<Item, void>;

/** Stops producers whose consumer has dropped them without calling `return`. */
const dropped = new FinalizationRegistry<() => void>((stop) => stop());

class Producer<Item> {
  readonly #controller = new AbortController();
  readonly #generator: AsyncGenerator<Item, void>;
  readonly #signal: AbortSignal | undefined;
  readonly #onEnd: (() => void) | undefined;
  #stopListening: (() => void) | undefined;
  #state: 'new' | 'running' | 'over' = 'new';
  #failure: { reason: unknown } | undefined;

  constructor(start: StartGenerator<Item>, signal: AbortSignal | undefined, onEnd: (() => void) | undefined) {
    this.#generator = start(this.#controller.signal, (reason) => this.#fail(reason));
    this.#signal = signal;
    this.#onEnd = onEnd;
  }

  async next(): Promise<IteratorResult<Item, void>> {
    if (this.#state === 'new') {
      this.#state = 'running';
      this.#stopListening = onAbort(this.#signal, () => this.#fail(this.#signal?.reason));
    }
    const outcome = await this.#generator.next().then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
    if (this.#state === 'over') return { done: true, value: undefined };
    if ('result' in outcome && !outcome.result.done && !this.#failure) return outcome.result;
    await this.return();
    if (this.#failure) throw this.#failure.reason;
    if ('error' in outcome) throw outcome.error;
    return outcome.result;
  }

  async return(): Promise<IteratorResult<Item, void>> {
    this.#state = 'over';
    await this.stop();
    this.#onEnd?.();
    return { done: true, value: undefined };
  }

  /** The abort comes first, since a generator answers `return` only after the `next` in progress. */
  async stop(reason?: unknown): Promise<void> {
    // The stack trace of an abort's reason can hold the iterator, which the registry would then keep alive for ever.
    dropped.unregister(this);
    this.#stopListening?.();
    this.#controller.abort(reason);
    await this.#generator.return().catch(() => {});
  }

  #fail(reason: unknown): void {
    if (this.#controller.signal.aborted) return;
    this.#failure = { reason };
    void this.stop(reason);
  }
}

/**
 * Runs a generator that stops at once when its consumer leaves or `signal` aborts, even if nobody pulls again. After an
 * abort, the next pull rejects with the signal's reason, once the generator has cleaned up. `onEnd` is called after
 * that clean-up, however it ends, even if the generator never started.
 */
export function cancellable<Item>(
  start: StartGenerator<Item>,
  signal?: AbortSignal,
  onEnd?: () => void,
): AsyncIterableIterator<Item> {
  const producer = new Producer(start, signal, onEnd);
  const iterator: AsyncIterableIterator<Item> = {
    // Each pull holds on to the iterator, so that it does not count as dropped while its consumer waits.
    next: () => producer.next().finally(() => iterator),
    return: () => producer.return(),
    [Symbol.asyncIterator]: () => iterator,
  };
  dropped.register(iterator, producer.stop.bind(producer), producer);
  return iterator;
}
