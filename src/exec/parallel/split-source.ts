import { type Batches, releaseBatch, retainBatch } from '../../compute/column/column.js';
import { joinPiles, type Pile } from '../../compute/spill/spillable-batches.js';
import type { Address } from '../../memory/heap.js';
import type { Run } from '../run/run.js';

/** A piece of a fragment's input that one thread takes. It is plain data, and its `index` is its place in the order. */
export interface Unit {
  readonly index: number;
}

/** A unit, and what is needed to schedule it. */
export interface Work {
  readonly unit: Unit;
  /** About how many bytes it decodes, or the equal of that in other work. */
  readonly cost: number;
  /** About how much memory a thread needs for it. */
  readonly footprint: number;
  /** How much of the input lies behind once it is done, from 0 to 1. */
  readonly progress?: number;
  /** Settles when it can be started. */
  readonly arrived?: Promise<unknown>;
}

/** The calling thread's side of a fragment's input. It owns whatever its units refer to. */
export interface Feed {
  work(): AsyncIterable<Work> | Iterable<Work>;
  /** The most units that may be ahead of the consumer. */
  readonly depth: number;
  /** Whether more may be ahead than the lanes can take at once. */
  readonly hasRoom: boolean;
  /** Fetches bytes that a lane has found it needs. */
  read?(file: number, start: number, length: number, target: Address): Promise<void>;
  /** Hears that a unit has given rows. */
  countAsRead?(unit: number): void;
  finish?(unit: number): void;
  /** Ends waits for input. */
  cancel?(): void;
  /** Called once no lane is at work. */
  close?(): void | Promise<void>;
}

/** However little room a lane has, it holds this many blocks of its piles: two that it reads, and their copies. */
const LEAST_BLOCKS = 5;

/**
 * A feed of units that are all known, and made of piles, such as partitions. Each byte of those takes `weight` times as
 * long as decoding one. `finish` hears of each unit that is done.
 */
export function pileFeed<Item extends object>(
  items: readonly Item[],
  pilesOf: (item: Item) => readonly Pile[],
  weight: number,
  finish?: (item: Item) => void,
): Feed {
  // A block has at least one row, so very wide rows leave room for fewer lanes.
  const footprint = LEAST_BLOCKS * joinPiles(items.flatMap(pilesOf)).largest;
  const costOf = (item: Item): number => pilesOf(item).reduce((sum, { bytes }) => sum + weight * bytes, 0);
  return {
    work: () => items.map((item, index) => ({ unit: { ...item, index }, cost: costOf(item), footprint })),
    depth: Infinity,
    hasRoom: true,
    finish: (unit) => finish?.(items[unit]!),
  };
}

/** What a row costs to process beyond its bytes. */
const ROW_COST = 16;

/** A feed of batches that the calling thread makes, so that the steps after them can run on any thread. */
export function batchFeed({ allocator }: Run, batches: Batches): Feed {
  const held = new Map<number, Parameters<typeof releaseBatch>[1]>();
  const finish = (unit: number): void => {
    releaseBatch(allocator, held.get(unit)!);
    held.delete(unit);
  };
  return {
    async *work() {
      let index = 0;
      for await (const batch of batches) {
        held.set(index, batch);
        const cost = retainBatch(allocator, batch) + ROW_COST * batch.length;
        yield { unit: { index: index++, batch }, cost, footprint: 0 };
      }
    },
    depth: Infinity,
    hasRoom: false,
    finish,
    close() {
      for (const unit of held.keys()) finish(unit);
    },
  };
}
