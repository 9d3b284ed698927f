/**
 * The items of each array in turn. A generator would spend several promises on every item; this spends one.
 * Once `signal` aborts, the rest of the current array is dropped, so that the source can report it.
 */
export function flatten<Item>(
  arrays: AsyncIterator<readonly Item[]>,
  signal?: AbortSignal,
): AsyncIterableIterator<Item> {
  let items: readonly Item[] = [];
  let position = 0;
  let refill: Promise<boolean> | undefined;

  async function pull(): Promise<boolean> {
    try {
      const result = await arrays.next();
      [items, position] = [result.done ? [] : result.value, 0];
      return !result.done;
    } finally {
      refill = undefined;
    }
  }

  const iterator: AsyncIterableIterator<Item> = {
    next() {
      if (position < items.length && !signal?.aborted)
        return Promise.resolve({ done: false, value: items[position++]! });
      refill ??= pull();
      return refill.then((more) => (more ? iterator.next() : { done: true, value: undefined }));
    },
    async return() {
      items = [];
      await arrays.return?.();
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
}
