// A scan of many small row groups joins several in each split, which saves messages between threads.
import { MIB } from '../../../memory/sizes.js';
import type { ScheduledRowGroup } from './prefetched-ranges.js';

/**
 * Row groups are joined up to this cost, which is about a millisecond of decoding, or this number. A split has one more
 * for each so many splits before it, so that a short scan still has some for every thread.
 */
const JOINED = { cost: MIB, most: 16, splitsPerStep: 16 };

/** Some small row groups as one split. */
export function joined(works: readonly ScheduledRowGroup[]): ScheduledRowGroup {
  const [first, ...rest] = works as [ScheduledRowGroup, ...ScheduledRowGroup[]];
  if (rest.length === 0) return first;
  const { origins } = first.split;
  const followers = rest.map(({ split }) => (split.origins === origins ? { ...split, origins: undefined } : split));
  return {
    split: { ...first.split, followers },
    cost: works.reduce((sum, { cost }) => sum + cost, 0),
    footprint: Math.max(...works.map(({ footprint }) => footprint)),
    progress: rest.at(-1)!.progress,
    arrived: rest.at(-1)!.arrived,
  };
}

/** Whether the row groups that are to be split number `index` leave room for another. */
export function hasRoomToJoin(works: readonly ScheduledRowGroup[], index: number, batchRows: number): boolean {
  // Tests make batches tiny, to reach with little data what much data does.
  const step = Math.min(JOINED.splitsPerStep, batchRows / 4);
  const { split, arrived } = works.at(-1)!;
  if (split.isPart || arrived || works.length >= Math.min(JOINED.most, index / step)) return false;
  return works.reduce((sum, { cost }) => sum + cost, 0) < JOINED.cost;
}
