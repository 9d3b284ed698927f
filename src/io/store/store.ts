import type { BudgetShare } from '../../memory/budget.js';
import type { FileList } from './file-list.js';

/** Bytes from `start` up to, but not including, `end`. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** What a run lends to its stores. */
export interface StoreContext {
  /** Aborted when the run ends for any reason. A request then rejects with the signal's reason. */
  readonly signal: AbortSignal;
  /** How many of an object's last bytes to fetch in learning its size. They then serve the first read of its end. */
  readonly tailLength: number;
  /** The stores add to these as they work. */
  readonly counters: RequestCounters;
  /** The list of files is charged to it. */
  readonly budget?: BudgetShare;
  /** Lets a remote listing pass over folders. */
  readonly filter?: FolderFilter | undefined;
}

/** Where a file is, or with a name that ends in a slash, a folder. */
export type FilePath = Pick<StoredFile, 'name' | 'folders' | 'remote'>;

/** Files in order. An array will do. */
export interface Files<File extends FilePath = StoredFile> extends Iterable<File> {
  readonly length: number;
  at(index: number): File | undefined;
}

/**
 * Whether a folder may hold wanted rows. An `'untyped'` one holds none, but the values of the keys below it could still
 * change the types that those keys are inferred to have.
 */
export type FolderVerdict = 'wanted' | 'untyped' | 'skipped';

/** Tells which folders hold no rows that are wanted. */
export interface FolderFilter {
  /** Whether a folder of this name could be ruled out. */
  concerns(folder: string): boolean;
  /** A verdict on each folder. `files` are other paths of the table, which help to type its keys. */
  judge(folders: Files<FilePath>, files: Files<FilePath>): Promise<FolderVerdict[]>;
}

/** What a location holds. */
export interface Found {
  readonly files: FileList;
  /** The folders that the filter ruled out, of whose files only some may be among `files`. */
  readonly skipped: FileList<FilePath>;
}

/** All that a list keeps of a file. */
export interface FileRecord {
  readonly name: string;
  /** The length of its `folders`. */
  readonly depth: number;
  readonly size: number;
  readonly version: string | undefined;
  readonly details?: unknown;
}

/** A file on this machine as it was when listed. Plain data, so that any thread can read the file by itself. */
export interface LocalFile {
  readonly path: string;
  readonly size: number;
  /** Differs once the file is replaced or rewritten. */
  readonly version: string;
}

/**
 * One version of one file. Reads fill the caller's memory, which may be shared, and never touch it after they settle.
 * They give all the bytes asked for or reject; a file that changes between reads is `OBJECT_CHANGED`.
 */
export interface StoredFile {
  /** The path or URL, for messages. It holds no secret. */
  readonly name: string;
  /** The names of the folders between the location that the user gave (its fixed part, for a glob) and the file. */
  readonly folders: readonly string[];
  readonly size: number;
  /** Whether each read is a slow request that is worth merging and starting early. */
  readonly remote: boolean;
  readonly local?: LocalFile;
  /** Whether a short read is done at once, on this thread, so that nothing is gained by starting it early. */
  readonly isQuick?: boolean;
  /** Whether it is a stream's copy on disk, which is as quick to read as a local file, but only by this thread. */
  readonly spooled?: boolean;
  /** Text that differs once the file does, if its store has any: for a remote object, the ETag. */
  readonly version?: string | undefined;
  /** Makes the file again, if its record is all that this takes. */
  readonly reopen?: ((record: FileRecord) => StoredFile) | undefined;
  /** What a web server says that it is. */
  readonly contentType?: string | undefined;
  /** Set if only a table's log has given its size. It gives the file as its store has it. See `withTrueSize`. */
  lookUp?(): Promise<StoredFile>;
  /** Fills `target` with the bytes from `start` on. */
  read(start: number, target: Uint8Array): Promise<void>;
}

/** What requests add to a run's stats. */
export interface RequestCounters {
  requests: number;
  retries: number;
  bytesRead: number;
}

/** A file that lies directly in a folder. */
export interface FolderEntry {
  readonly name: string;
  readonly size: number;
  /** In milliseconds since 1970. */
  readonly modified: number;
}

/** Reaches files by their exact names, as a table's log gives them. No name is a glob. */
export interface ObjectStore {
  /** As in a `StoredFile`. */
  readonly isQuick: boolean;
  /** A file that is not there is `NOT_FOUND`. */
  lookUp(name: string): Promise<StoredFile>;
  /** Reads a file that is said to have `size` bytes. */
  read(name: string, size: number, start: number, target: Uint8Array): Promise<void>;
  /** The files in a folder whose names sort after `after`, in any order. There are none if it does not exist. */
  entries(folder: string, after: string): AsyncIterable<FolderEntry>;
}
