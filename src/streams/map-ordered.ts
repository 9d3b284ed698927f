import { setMaxListeners } from 'node:events';
import { prefetch } from './prefetch.js';

/** How many calls {@link mapOrdered} overlaps, and what becomes of results that nobody takes. */
export interface MapOrderedOptions<Result> {
  /**
   * The most calls that are running, waiting their turn or in the consumer's hands; at 1, nothing runs ahead.
   * A function is asked again before each call, and the call that the consumer waits for always starts.
   */
  readonly concurrency: number | (() => number);
  /** Gets each result that was made but never handed out. */
  readonly release?: (result: Result) => void;
}

/**
 * Maps items concurrently and yields the results, and any failure, in the order of the source. `map` is called before
 * the source is pulled again, so it can retain a borrowed item.
 *
 * A failed call or an early exit aborts the signal, waits for the pending calls to settle and closes the source.
 */
export async function* mapOrdered<Item, Result>(
  source: Iterable<Item> | AsyncIterable<Item>,
  map: (item: Item, signal: AbortSignal) => Result | PromiseLike<Result>,
  { concurrency, release }: MapOrderedOptions<Result>,
): AsyncGenerator<Result, void, undefined> {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal); // Every pending call may listen.
  const unclaimed = new Set<Promise<Result>>();
  let stopping = false;

  async function* startCalls() {
    for await (const item of source) {
      if (stopping) return;
      const call = new Promise<Result>((resolve) => resolve(map(item, controller.signal)));
      call.catch(() => {
        stopping = true;
      });
      unclaimed.add(call);
      yield { call }; // Boxed, or `yield` would wait for it.
    }
  }

  async function cancel(): Promise<void> {
    stopping = true;
    controller.abort();
    for (const outcome of await Promise.allSettled(unclaimed)) {
      if (outcome.status === 'fulfilled') release?.(outcome.value);
    }
  }

  const capacity = () => (typeof concurrency === 'number' ? concurrency : concurrency()) - 1;
  for await (const { call } of prefetch(startCalls(), { capacity })) {
    let leaving = true;
    try {
      const result = await call;
      unclaimed.delete(call);
      yield result;
      leaving = false;
    } finally {
      // Inside the loop, so that the calls are over before the source, whose resources they may use, is closed.
      if (leaving) await cancel();
    }
  }
}
