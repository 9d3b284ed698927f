import { setImmediate } from 'node:timers/promises';

/** Lets everything run that is not waiting for the test itself. */
export const settle = (): Promise<void> => setImmediate();

/** The numbers from 0, recording how far they were pulled and whether they were closed. */
export function trackedSource(length: number, failure?: Error) {
  const state = { pulled: 0, closed: false };
  async function* numbers() {
    try {
      while (state.pulled < length) yield state.pulled++;
      if (failure) throw failure;
    } finally {
      state.closed = true;
    }
  }
  return { source: numbers(), state };
}

/** A promise that the test settles. */
export function deferred<Value = void>() {
  let resolve!: (value: Value) => void;
  let reject!: (reason: unknown) => void;
  const promise = new Promise<Value>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  return { promise, resolve, reject };
}

/** Drains `source` into `items`, which keeps what came before a failure. */
export async function collect<Item>(source: AsyncIterable<Item>, items: Item[] = []): Promise<Item[]> {
  for await (const item of source) items.push(item);
  return items;
}
