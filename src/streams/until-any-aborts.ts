import { cancellable } from './cancellable.js';
import { onAbort } from './on-abort.js';

/**
 * The items of `start`, which gets a signal that aborts when any of the given ones does. Unlike `AbortSignal.any` on
 * Node 20, this leaves nothing on a long-lived signal once the iteration is over.
 */
export function untilAnyAborts<Item>(
  signals: readonly (AbortSignal | undefined)[],
  start: (signal: AbortSignal | undefined) => AsyncIterable<Item>,
): AsyncIterable<Item> {
  const given = [...new Set(signals)].filter((signal) => signal !== undefined);
  if (given.length < 2) return start(given[0]);
  const controller = new AbortController();
  const iterator = start(controller.signal)[Symbol.asyncIterator]();

  async function* pull(stopped: AbortSignal): AsyncGenerator<Item, void> {
    const removers = [...given, stopped].map((signal) => onAbort(signal, () => controller.abort(signal.reason)));
    try {
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      for (const remove of removers) remove();
    }
  }
  // An iterator that was never pulled from has streams to close too.
  return cancellable(pull, undefined, () => void iterator.return?.().catch(() => {}));
}
