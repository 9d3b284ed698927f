// Chooses the tasks that read partitioned rows, from the sizes of the partitions.

import type { PartitionRange } from '../../compute/spill/ordered-blocks.js';
import type { FilePart } from '../../io/table/pinned.js';
import type { BoundPlan } from '../../plan/bound/plan.js';
import { mergeTasks, packNeighbours, sum } from './division.js';
import type { PartitionSlice, StageTask } from './stage.js';
import { MOST_PARTITIONS } from './stage.js';

/** Rows in partitions: the output of a stage, or a table in buckets. */
export interface PartitionedRows {
  readonly plan: BoundPlan;
  readonly bytes: readonly number[];
  /** Into how many parts a partition may be split, each of which is then given all the rows of any other input. */
  mostParts(partition: number): number;
  slices(slice: PartitionSlice): StageTask['slices'];
}

export const WHOLE: FilePart = [0, 1];

/** A task for each run of small partitions, and several for each that is skewed, in the order of the partitions. */
export function partitionTasks(
  inputs: readonly PartitionedRows[],
  taskSize: number,
): { tasks: StageTask[]; isSplit: boolean } {
  const sizes = inputs[0]!.bytes.map((_, partition) => sum(inputs.map(({ bytes }) => bytes[partition]!)));
  const target = Math.max(taskSize, sum(sizes) / MOST_PARTITIONS);

  function task(range: PartitionRange, split?: PartitionedRows, part = WHOLE): StageTask {
    const reads = inputs.map((input) => {
      const own = input === split ? part : WHOLE;
      return {
        slices: input.slices({ ...range, part: own }),
        bytes: sum(input.bytes.slice(range.first, range.end)) / own[1],
      };
    });
    return mergeTasks(reads);
  }

  /** A part is no smaller than what is repeated for it, so splitting at most doubles the work. */
  function splitTasks(partition: number): StageTask[] | undefined {
    const largest = inputs.reduce((one, other) => (other.bytes[partition]! > one.bytes[partition]! ? other : one));
    const bytes = largest.bytes[partition]!;
    const count = Math.min(
      largest.mostParts(partition),
      Math.floor(bytes / Math.max(target, sizes[partition]! - bytes)),
    );
    const range = { first: partition, end: partition + 1 };
    return count < 2 ? undefined : Array.from({ length: count }, (_, part) => task(range, largest, [part, count]));
  }

  const tasks: StageTask[] = [];
  let [start, isSplit] = [0, false];
  function packUpTo(end: number): void {
    const small = sizes.slice(start, end);
    for (const run of sum(small) > 0 ? packNeighbours(small, taskSize) : [])
      tasks.push(task({ first: start + run.first, end: start + run.end }));
    start = end + 1;
  }
  for (const partition of sizes.keys()) {
    const parts = splitTasks(partition);
    if (!parts) continue;
    packUpTo(partition);
    tasks.push(...parts);
    isSplit = true;
  }
  packUpTo(sizes.length);
  return { tasks: tasks.length > 0 ? tasks : [task({ first: 0, end: sizes.length })], isSplit };
}

export const SPLIT_NOTE = 'splits skewed partitions';
