import { yieldIfDue } from './time-slice.js';

/**
 * The same items, each asked for from an empty call stack. A pull goes down a chain of async generators by plain calls,
 * so a long chain needs one of these every so often.
 */
export async function* onFreshStack<Item>(start: () => AsyncIterable<Item>): AsyncGenerator<Item, void> {
  await yieldIfDue();
  for await (const item of start()) {
    yield item;
    await yieldIfDue();
  }
}
