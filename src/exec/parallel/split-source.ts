import { type Batch, type Batches, releaseBatch, retainBatch } from '../../compute/column/column.js';
import { concatSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import type { Address } from '../../memory/heap.js';
import type { Run } from '../run/run.js';

/** A piece of a fragment's input that one thread takes. It is plain data, and its `index` is its place in the order. */
export interface Split {
  readonly index: number;
}

/** A split, and what is needed to schedule it. */
export interface ScheduledSplit {
  readonly split: Split;
  /** About how many bytes it decodes, or the equal of that in other work. */
  readonly cost: number;
  /** About how much memory a thread needs for it. */
  readonly footprint: number;
  /** How much of the input lies behind once it is done, from 0 to 1. */
  readonly progress?: number;
  /** Settles when it can be started. */
  readonly arrived?: Promise<unknown>;
}

/** The calling thread's side of a fragment's input. It owns whatever its splits refer to. */
export interface SplitSource {
  work(): AsyncIterable<ScheduledSplit> | Iterable<ScheduledSplit>;
  /** The most splits that may be ahead of the consumer, if there is a limit. */
  readonly depth?: number;
  /**
   * Set if making splits is work for the calling thread. It then takes none itself until there are so many free ones for
   * each worker, or no more can be made.
   */
  readonly backlog?: number;
  /** Whether more may be ahead than the drivers can take at once. */
  readonly hasRoom: boolean;
  /** Fetches bytes that a driver has found it needs. */
  read?(file: number, start: number, length: number, target: Address): Promise<void>;
  /** Hears that a split has given rows. */
  countAsRead?(split: number): void;
  /** Hears what a driver has to tell of its split, in the order of the rows. The consumer waits for it. */
  receive?(notice: unknown): Promise<void> | void;
  finish?(split: number): void;
  /** Ends waits for input. */
  cancel?(): void;
  /** Called once no driver is at work. */
  close?(): void | Promise<void>;
}

/** However little room a driver has, it holds this many spilled blocks: two that it reads, and their copies. */
const LEAST_BLOCKS = 5;

/**
 * Splits of materialized rows, such as partitions. Each of their bytes takes `weight` times as long as decoding one.
 * `finish` hears of each split that is done.
 */
export function spillableSplits<Item extends object>(
  items: readonly Item[],
  spillablesOf: (item: Item) => readonly SpillableBatches[],
  weight: number,
  finish?: (item: Item) => void,
): SplitSource {
  // A block has at least one row, so very wide rows leave room for fewer drivers.
  const footprint = LEAST_BLOCKS * concatSpillable(items.flatMap(spillablesOf)).largest;
  const costOf = (item: Item): number => spillablesOf(item).reduce((sum, { bytes }) => sum + weight * bytes, 0);
  return {
    work: () => items.map((item, index) => ({ split: { ...item, index }, cost: costOf(item), footprint })),
    hasRoom: true,
    finish: (split) => finish?.(items[split]!),
  };
}

/** What a row costs to process beyond its bytes. */
const ROW_COST = 16;

/** Makes a split of each batch that the calling thread makes, so that the next operators can run on any thread. */
export function batchSplits({ allocator }: Run, batches: Batches): SplitSource {
  const held = new Map<number, Batch>();
  const finish = (split: number): void => {
    releaseBatch(allocator, held.get(split)!);
    held.delete(split);
  };
  return {
    async *work() {
      let index = 0;
      for await (const batch of batches) {
        held.set(index, batch);
        const cost = retainBatch(allocator, batch) + ROW_COST * batch.length;
        yield { split: { index: index++, batch }, cost, footprint: 0 };
      }
    },
    hasRoom: false,
    finish,
    close() {
      for (const split of held.keys()) finish(split);
    },
  };
}
