import type { FolderSink, Sink, SinkControl } from './sinks/sink.js';

/** After `'lost'`, another writer came first. After `'unknown'`, the commit may have taken effect, or may yet. */
export type CommitOutcome = 'committed' | 'lost' | 'unknown';

/** A folder to write to, on disk or on S3. Paths are relative to it, with `/` between names, and cannot leave it. */
export interface Folder {
  /** Its path or URL, for messages. */
  readonly name: string;
  /** Whether a file has its name, which a scan would read in its place. */
  isFile(): Promise<boolean>;
  /** The data files below it, in byte order: those that a scan of it would read. None if it does not exist. */
  list(signal?: AbortSignal): Promise<string[]>;
  /** Starts a file, which appears when the sink is committed. Local folders are made as needed. */
  open(path: string, control: SinkControl): Promise<FolderSink>;
  /** Makes a whole file appear at once, unless one has its name. If it rejects, it has not done so. */
  create(path: string, bytes: Uint8Array): Promise<CommitOutcome>;
  /** Removes the temporary files of writers that were killed. It never rejects. */
  removeAbandoned(): Promise<void>;
  /** Rejects if files with these paths may not be deleted, as far as that shows without deleting one. */
  checkDeletable(paths: readonly string[]): Promise<void>;
  /** Makes the names of the files in these subfolders survive a crash of the machine. */
  sync(subfolders: readonly string[]): Promise<void>;
  /**
   * Removes files, whether or not they exist, and the local folders below this one that they leave empty.
   * It works after an abort too, so that a write that failed can remove its own. If it rejects, the error's
   * `leftBehind` has the files that may remain.
   */
  delete(paths: readonly string[]): Promise<void>;
}

/** A file that is complete, and has not appeared yet. It is plain data, by which any process can publish it. */
export interface StagedFile {
  readonly path: string;
  readonly ticket: unknown;
}

/** Writes a file that is to be staged. */
export interface StagingSink extends Pick<Sink, 'write' | 'discard'> {
  /** Completes it, and gives its ticket. */
  finish(): Promise<unknown>;
}

/** The files of one write to a folder, where some processes make them and another decides which appear. */
export interface Staging {
  open(path: string, control: SinkControl): Promise<StagingSink>;
  /** Makes a file appear, unless it has already. */
  publish(file: StagedFile): Promise<void>;
  /** Removes files that have not been published. It works after an abort too. */
  abandon(files: readonly StagedFile[]): Promise<void>;
  /** Removes what it can find of the files whose writers were killed. */
  remove(): Promise<void>;
}
