import type { Run } from '../run/run.js';

/**
 * Ties an iterator to its run, for a consumer that may abandon it, or leave while a pull is under way. Leaving then
 * does not wait. The run does, once it has aborted every wait, and before it frees anything that the iterator may be
 * using.
 */
export function closeWithRun<Item>(run: Run, source: AsyncIterable<Item>): AsyncIterableIterator<Item> {
  const iterator = source[Symbol.asyncIterator]();
  let pulls = 0;
  let closing: Promise<unknown> | undefined;
  function close(): Promise<unknown> {
    closing ??= Promise.resolve(iterator.return?.());
    return closing;
  }
  run.deferFirst(async () => void (await close()));

  const tied: AsyncIterableIterator<Item> = {
    async next() {
      run.signal.throwIfAborted();
      pulls++;
      try {
        const next = await iterator.next();
        // The run may have closed the iterator, and that must not look like its end.
        run.signal.throwIfAborted();
        return next;
      } catch (error) {
        // The consumer could swallow the error, or wrap it.
        throw closing ? error : run.interrupt(error);
      } finally {
        pulls--;
      }
    },
    async return() {
      if (pulls === 0) await close();
      else close().catch(() => {}); // The run reports it.
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]: () => tied,
  };
  return tied;
}
