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
export async function* timed<Item>(
  items: AsyncIterable<Item>,
  clock: Clock,
  sign = 1,
  onItem?: (item: Item) => void,
): AsyncIterable<Item> {
  let start = performance.now();
  for await (const item of items) {
    addTime(clock, start, sign);
    onItem?.(item);
    yield item;
    start = performance.now();
  }
  addTime(clock, start, sign);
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
