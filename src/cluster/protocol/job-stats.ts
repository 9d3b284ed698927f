import type { Counted, PlannedStage, WorkCounts } from './protocol.js';

/** What one stage of a job has done so far. */
export interface StageStats extends Omit<PlannedStage, 'id'> {
  readonly tasksDone: number;
  readonly shuffledBytes: number;
}

/** What a job has done so far, counting only the attempts that won. */
export interface JobStats extends WorkCounts {
  readonly done: boolean;
  /** The tasks that have finished. */
  readonly tasks: number;
  /** The attempts that failed or were lost before one won. */
  readonly retries: number;
  readonly elapsedMs: number;
  /** The stages so far. The last is the one that runs, and the next is planned from what that gives. */
  readonly stages: readonly StageStats[];
  /** False if some files in scratch, or of attempts that lost, could not be removed. */
  readonly isClean: boolean;
}

/** What some tasks or other operations add to the stats. */
export type Tally = Counted<{ readonly tasks: number }>;

export const NO_COUNTS: WorkCounts = {
  rows: 0,
  files: 0,
  bytesRead: 0,
  requests: 0,
  shuffledBytes: 0,
  spilledBytes: 0,
  rowsRejected: 0,
  peakMemory: 0,
};

export const NO_STATS: JobStats = {
  ...NO_COUNTS,
  done: false,
  tasks: 0,
  retries: 0,
  elapsedMs: 0,
  stages: [],
  isClean: true,
};

function addCounts(left: WorkCounts, right: WorkCounts): WorkCounts {
  const names = Object.keys(NO_COUNTS) as (keyof WorkCounts)[];
  const sums = Object.fromEntries(names.map((name) => [name, left[name] + right[name]]));
  return { ...NO_COUNTS, ...sums, peakMemory: Math.max(left.peakMemory, right.peakMemory) };
}

export function addTallies(left: Tally, right: Tally): Tally {
  const counts = addCounts(left.counts, right.counts);
  return { counts, tasks: left.tasks + right.tasks, retries: left.retries + right.retries };
}

/** The stats after some more work, which belongs to their last stage. */
export function withTally(stats: JobStats, { counts, retries, tasks }: Tally): JobStats {
  const stages = stats.stages.map((stage, place) =>
    place < stats.stages.length - 1
      ? stage
      : { ...stage, tasksDone: stage.tasksDone + tasks, shuffledBytes: stage.shuffledBytes + counts.shuffledBytes },
  );
  return {
    ...stats,
    ...addCounts(stats, counts),
    tasks: stats.tasks + tasks,
    retries: stats.retries + retries,
    stages,
  };
}
