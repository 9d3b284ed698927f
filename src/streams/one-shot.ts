import { invalidPlan } from '../errors/messages.js';
import { iteratorOf } from './iterator-of.js';

export type AnyIterator = Iterator<unknown> | AsyncIterator<unknown>;

/** An iterable that hands out the same iterator again is one-shot too, though nothing about it says so. */
const iterators = new WeakSet<object>();

/** Inputs that a run has started, and streams that one has closed without starting them. */
const states = new WeakMap<object, 'started' | 'closed'>();

function usedUp(): Error {
  return invalidPlan(
    'This stream has been read by an earlier run. Make a new stream for each run, keep its rows with cache(), or ' +
      'write all the outputs in one run with writeAll().',
  );
}

/** Remembers the inputs that can be read only once and have been, or their start if only that was looked at. */
export class OneShots<Started extends object> {
  readonly #inputs = new WeakMap<object, Started | 'used'>();

  /** Starts reading an input. If it is `kept`, the next run takes over the start, and this one must not close it. */
  claim(
    input: Iterable<unknown> | AsyncIterable<unknown>,
    inspecting: boolean,
    start: (iterator: AnyIterator) => Started,
  ): { readonly started: Started; readonly kept: boolean } {
    const earlier = this.#inputs.get(input);
    if (earlier === 'used' || states.get(input) === 'closed') throw usedUp();
    states.set(input, 'started');
    const started = earlier ?? start(freshIterator(input));
    const isOneShot = 'next' in input || 'readable' in input || 'getReader' in input;
    if (isOneShot) this.#inputs.set(input, inspecting ? started : 'used');
    return { started, kept: isOneShot && inspecting };
  }
}

function freshIterator(input: Iterable<unknown> | AsyncIterable<unknown>): AnyIterator {
  const iterator = iteratorOf(input);
  if (iterators.has(iterator)) throw usedUp();
  iterators.add(iterator);
  return iterator;
}

/** Closes an input once its run has an outcome, when a failure to close is of no interest. */
export async function leave(iterator: AnyIterator): Promise<void> {
  try {
    await iterator.return?.();
  } catch {}
}

/** Closes a stream that no run has started. */
export function leaveUnread(stream: AsyncIterable<unknown>): void {
  if (states.has(stream) || Reflect.get(stream, 'locked')) return;
  states.set(stream, 'closed');
  void leave(iteratorOf(stream));
}
