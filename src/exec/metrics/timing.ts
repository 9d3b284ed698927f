// A step's own time is the time that it takes to give its batches, less the time that it waits for those of its input.
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';

type Clock = Pick<Context, 'counters'>;

export const NANOSECONDS_PER_MILLISECOND = 1e6;

/** Adds the time since `start`, a reading of `performance.now()`, to a step's. A `sign` of -1 takes it off. */
export function addTime({ counters }: Clock, start: number, sign = 1): void {
  counters.add('nanoseconds', sign * Math.round((performance.now() - start) * NANOSECONDS_PER_MILLISECOND));
}

/** Counts the time that each item takes to come as the step's own. `onItem` sees each before it is passed on. */
export function timed<Item>(
  items: AsyncIterable<Item>,
  clock: Clock,
  sign = 1,
  onItem?: (item: Item) => void,
): AsyncIterable<Item> {
  // Two of these lie between any two operators, and a generator would cost each batch several promises.
  return {
    [Symbol.asyncIterator](): AsyncIterator<Item> {
      const iterator = items[Symbol.asyncIterator]();
      let start = 0;
      const arrived = (result: IteratorResult<Item>): IteratorResult<Item> => {
        addTime(clock, start, sign);
        if (!result.done) onItem?.(result.value);
        return result;
      };
      return {
        next() {
          start = performance.now();
          return iterator.next().then(arrived);
        },
        return: async () => (await iterator.return?.()) ?? { done: true, value: undefined },
      };
    },
  };
}

/** The input of a timed step, whose time is not the step's own. */
export function waitedFor<Item>(items: AsyncIterable<Item>, clock: Clock): AsyncIterable<Item> {
  return timed(items, clock, -1);
}

/** Counts work that puts out no batches as the step's own. */
export async function timeOf<Result>(clock: Clock, work: () => Promise<Result>): Promise<Result> {
  const start = performance.now();
  const result = await work();
  addTime(clock, start);
  return result;
}

/** Counts the rows that a step puts out, and the time that they take. Its input should be `waitedFor`. */
export function measured(input: Batches, clock: Clock): Batches {
  return timed(input, clock, 1, (batch) => clock.counters.add('rows', batch.length));
}
