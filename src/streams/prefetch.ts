import { Notify } from './notify.js';

/** How far {@link prefetch} runs ahead, and how it keeps borrowed items alive. */
export interface PrefetchOptions<Item> {
  /**
   * The source is pulled while the waiting items weigh less than this, so the last of them may go over it. At zero, it
   * is pulled only on demand. A function is asked again whenever an item arrives or leaves.
   */
  readonly capacity: number | (() => number);
  /** By default every item weighs 1. */
  readonly weigh?: (item: Item) => number;
  /** Called as an item arrives, before the source is pulled again. */
  readonly retain?: (item: Item) => void;
  /** Called once for each retained item: when the consumer moves past it, or when it is dropped unseen. */
  readonly release?: (item: Item) => void;
}

/**
 * Pulls from `source` while the consumer is busy. A failure of the source comes after the items that preceded it.
 *
 * Leaving early waits for a pull in progress and then closes the source, so a source that can stall needs a signal.
 */
export async function* prefetch<Item>(
  source: Iterable<Item> | AsyncIterable<Item>,
  { capacity, weigh = () => 1, retain, release }: PrefetchOptions<Item>,
): AsyncGenerator<Item, void, undefined> {
  const queue: { item: Item; weight: number }[] = [];
  let queuedWeight = 0;
  let consumer: 'waiting' | 'busy' | 'gone' = 'waiting';
  let producer: 'running' | 'closing' | 'done' = 'running';
  let failure: { error: unknown } | undefined;
  const arrival = new Notify();
  const demand = new Notify();

  const isGone = () => consumer === 'gone';
  const isWanted = () =>
    (consumer === 'waiting' && queue.length === 0) ||
    queuedWeight < (typeof capacity === 'number' ? capacity : capacity());

  async function produce(): Promise<void> {
    try {
      for await (const item of source) {
        const weight = weigh(item);
        retain?.(item);
        queue.push({ item, weight });
        queuedWeight += weight;
        arrival.notify();
        while (!isGone() && !isWanted()) await demand.wait();
        if (isGone()) {
          producer = 'closing';
          break;
        }
      }
    } catch (error) {
      // As in a plain loop, a failure to close is reported, and a failure that lay beyond the exit is not.
      if (producer === 'closing') throw error;
      failure = { error };
    } finally {
      producer = 'done';
      arrival.notify();
    }
  }

  async function take(): Promise<{ item: Item } | undefined> {
    consumer = 'waiting';
    demand.notify();
    while (queue.length === 0 && producer !== 'done') await arrival.wait();
    consumer = 'busy';
    const head = queue.shift();
    queuedWeight -= head?.weight ?? 0;
    demand.notify();
    return head;
  }

  const producing = produce();
  try {
    for (let head = await take(); head; head = await take()) {
      try {
        yield head.item;
      } finally {
        release?.(head.item);
      }
    }
    if (failure) throw failure.error;
  } finally {
    consumer = 'gone';
    demand.notify();
    await producing.finally(() => {
      for (const { item } of queue) release?.(item);
    });
  }
}
