/** What one step of a run did. */
export interface OperatorStats {
  readonly name: string;
  /** The rows that it put out, or for a sort's first phase and a join's build, took in. */
  readonly rows: number;
  /** The time in the step itself, summed over threads. That of a source includes waiting for its data. */
  readonly elapsedMs: number;
  /** The most bytes that it held at once, on all threads together. */
  readonly peakMemory: number;
  readonly spilledBytes: number;
  /** How often it had to go over spilled rows again: to partition them further, join a block, or merge some runs. */
  readonly extraPasses: number;
}

/** A file or an object that a write has made. */
export interface WrittenFile {
  /** Its path or its `s3://` URL. */
  readonly path: string;
  readonly bytes: number;
  readonly rows: number;
}

/** What a run has done so far. */
export interface RunStats {
  readonly done: boolean;
  /** How much of the input has been read, from 0 to 1, where that is known. */
  readonly fraction: number | undefined;
  /** The rows of the result. */
  readonly rows: number;
  readonly bytesRead: number;
  /** Requests sent to S3, listings included. */
  readonly requests: number;
  readonly retries: number;
  readonly filesRead: number;
  readonly filesSkipped: number;
  readonly rowGroupsRead: number;
  readonly rowGroupsSkipped: number;
  readonly pagesSkipped: number;
  /** The rows of CSV files that were left out because all their cells are empty. */
  readonly emptyRowsSkipped: number;
  /** The rows of text that could not be read, and that `onInvalid` had left out. */
  readonly rowsRejected: number;
  /** The cells of CSV output that got a leading `'`, so that a spreadsheet does not evaluate them. */
  readonly formulasEscaped: number;
  /** The most bytes of its budget that the run held or had reserved at once. */
  readonly peakMemory: number;
  readonly spilledBytes: number;
  readonly elapsedMs: number;
  /** Once a write is done, the files that it has made, in the order of its outputs. A writable is not among them. */
  readonly files: readonly WrittenFile[];
  /** The steps in the order of the plan, from the sources on. */
  readonly operators: readonly OperatorStats[];
}
