/**
 * Passes items through until `signal` aborts, then throws its reason, even while the source is stuck in `next()`.
 * The source is always told to close, but a stuck one is not waited for: a generator answers only after that `next()`.
 */
export async function* abortable<Item>(
  source: Iterable<Item> | AsyncIterable<Item>,
  signal: AbortSignal,
): AsyncGenerator<Item, void, undefined> {
  const iterator = Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
  const close = async () => iterator.return?.();
  let suspended = true;
  try {
    while (true) {
      signal.throwIfAborted();
      suspended = false;
      const next = await unlessAborted(Promise.resolve(iterator.next()), signal);
      if (next.done) return;
      suspended = true;
      yield next.value;
    }
  } finally {
    if (signal.aborted) {
      const closing = close().catch(() => {}); // The abort is the failure to report.
      if (suspended) await closing;
    } else if (suspended) {
      await close();
    }
  }
}

/** Settles as `work` does, or rejects with the signal's reason if that comes first. The work itself is not stopped. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const interrupt = () => reject(signal.reason);
    if (signal.aborted) interrupt();
    else signal.addEventListener('abort', interrupt, { once: true });
    work.finally(() => signal.removeEventListener('abort', interrupt)).then(resolve, reject);
  });
}
