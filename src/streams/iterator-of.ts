import type { Readable } from 'node:stream';

/**
 * An iterator over any iterable or stream. A stream's own answers `return` only after the `next` in progress, so a
 * stalled stream would keep its socket for good; this one ends the stream at once.
 */
export function iteratorOf<Item>(source: Iterable<Item> | AsyncIterable<Item>): Iterator<Item> | AsyncIterator<Item> {
  if ('getReader' in source) {
    const reader = (source as unknown as ReadableStream<Item>).getReader();
    return {
      next: () => reader.read() as Promise<IteratorResult<Item>>,
      return: () => reader.cancel().then(() => ({ done: true, value: undefined })),
    };
  }
  if (!(Symbol.asyncIterator in source)) return source[Symbol.iterator]();
  const iterator = source[Symbol.asyncIterator]();
  if (!isNodeStream(source)) return iterator;
  return {
    next: () => iterator.next(),
    async return() {
      const returned = iterator.return?.();
      // As in Node's own iterator, a server's request leaves its socket open for the response.
      if (typeof Reflect.get(source, 'method') === 'string') Reflect.set(source, 'socket', null);
      source.destroy();
      await returned;
      return { done: true, value: undefined };
    },
  };
}

export function isNodeStream(value: unknown): value is Readable {
  return isIterable(value) && 'readable' in value && 'destroy' in value && 'on' in value;
}

/** Whether `iteratorOf` takes the value. Text does not count. */
export function isIterable(value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && (Symbol.asyncIterator in value || Symbol.iterator in value);
}
