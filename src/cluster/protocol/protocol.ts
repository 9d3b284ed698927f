// What passes between the coordinator of a job and its workers. All of it is small JSON, and holds no row and no secret.
// This folder imports nothing else, since Temporal's workflow runs it in a sandbox.

/** What every operation on a run is given. */
export interface RunName {
  /** A UUID, which names the run's folder in scratch and its output files. */
  readonly run: string;
  readonly version: string;
}

export interface JobRequest extends RunName {
  readonly job: string;
  readonly args: unknown;
  readonly taskSize: number;
  readonly broadcastSize: number;
}

/** A file in a run's scratch folder. It never changes, so an attempt that comes late can spoil nothing. */
export interface ScratchFile {
  readonly name: string;
  readonly size: number;
}

/** What some operations have done. */
export interface WorkCounts {
  /** The rows of the outputs. */
  readonly rows: number;
  /** The files of the outputs. */
  readonly files: number;
  /** From sources and from scratch. */
  readonly bytesRead: number;
  /** Requests sent to S3 and to catalogs. */
  readonly requests: number;
  /** Written to scratch, for later stages to read. */
  readonly shuffledBytes: number;
  readonly spilledBytes: number;
  /** The rows of text that `onInvalid` has left out. */
  readonly rowsRejected: number;
  /** The most bytes of a worker's budget that one task has held. */
  readonly peakMemory: number;
}

/** A stage that is ready for its tasks to run. */
export interface PlannedStage {
  /** In the names of its files. */
  readonly id: string;
  readonly name: string;
  /** How its rows were divided, where that was a choice, or why they could not be. */
  readonly notes: readonly string[];
  readonly tasks: number;
}

/** Where a run stands between two stages. */
export interface RunPosition {
  readonly state: ScratchFile;
  /** Unset once only the commits are left. */
  readonly next?: PlannedStage | undefined;
  readonly outputs: number;
}

/** The result of an operation. */
export type Counted<Result = unknown> = Result & {
  readonly counts: WorkCounts;
  /** How many attempts came before this one. */
  readonly retries: number;
};

export interface TaskOrder extends RunName {
  readonly stage: string;
  readonly index: number;
}

export interface SealOrder {
  readonly request: JobRequest;
  readonly state: ScratchFile;
  /** That of the winning attempt of each task, in order. */
  readonly receipts: readonly string[];
}

export interface CommitOrder {
  readonly request: JobRequest;
  readonly state: ScratchFile;
  readonly output: number;
}

/** What became of a commit. After `undone`, it is certain that nothing refers to the output's files. */
export type CommitResult = 'committed' | 'undone' | 'unknown';

export interface CleanUpOrder {
  readonly request: JobRequest;
  readonly state: ScratchFile | undefined;
  /** For each output whose commit was begun. */
  readonly commits: readonly CommitResult[];
}

export interface CleanUpResult extends Pick<CleanUpOrder, 'commits'> {
  readonly isClean: boolean;
}

/** The operations that make up a run. Each may be attempted again, even while an earlier attempt goes on. */
export interface JobOperations {
  /** Opens the sources, and plans the first stage. */
  plan(request: JobRequest): Promise<Counted<RunPosition>>;
  runTask(order: TaskOrder): Promise<Counted<{ readonly receipt: string }>>;
  /** Records what the winning attempts of a stage have written, and plans the next stage from their sizes. */
  seal(order: SealOrder): Promise<Counted<RunPosition>>;
  /** Publishes one output. */
  commit(order: CommitOrder): Promise<Counted<{ readonly result: CommitResult }>>;
  /** Removes the run's scratch files, and the output files that were not committed. */
  cleanUp(order: CleanUpOrder): Promise<Counted<CleanUpResult>>;
}
