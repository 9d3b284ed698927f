import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import type { SpillwayError } from '../../errors/spillway-error.js';
import type { Folder } from '../store/folder.js';
import type { FolderSink, Sink, SinkControl } from '../store/sinks/sink.js';

/** Small files are mostly waiting, for a request or for the disk, so this many may be completing at once. */
const COMMITS_AT_ONCE = 8;

/** Our files are named `part-<id of the write>-<number>`. Spark's also start with 36 hex digits and dashes. */
const PART = /part-([\da-f-]{36})/.source;
const OUR_FILE = new RegExp(`(?:^|/)${PART}-\\d{8,}\\.[^/]*$`);

/** The path of a file in a folder that we or Spark wrote. */
export const PART_FILE = new RegExp(`[\\\\/]${PART}[^\\\\/]*$`);

/** The id of the write that made a file, if it was one of ours. */
export function writeIdOf(path: string): string | undefined {
  return OUR_FILE.exec(path)?.[1];
}

/** How the files of one write are named. */
export interface FileNaming {
  readonly id: string;
  /** At least 8 digits, which ascend with `count`, the number of files before this one. */
  numberOf(count: number): string;
}

/** The new files of one write to a folder, made in turn. Either `commit` succeeds, or `discard` must follow. */
export class FileSet {
  /** In every name, so that no other write's file is ever taken for one of these. */
  readonly id: string;
  readonly #numberOf: FileNaming['numberOf'];
  readonly #folder: Pick<Folder, 'open' | 'delete'>;
  readonly #extension: string;
  readonly #control: SinkControl;
  readonly #paths = new Set<string>();
  readonly #commits = new Set<Promise<void>>();
  /** The failures that name a temporary file or an upload which could not be removed. */
  readonly undiscarded: SpillwayError[] = [];
  /** Every file's path, in the order of writing. */
  readonly begun: string[] = [];
  #current: { readonly path: string; readonly sink: FolderSink; readonly permitted: Promise<void> } | undefined;

  constructor(folder: Pick<Folder, 'open' | 'delete'>, extension: string, control: SinkControl, naming?: FileNaming) {
    this.id = naming?.id ?? randomUUID();
    this.#numberOf = naming?.numberOf ?? ((count) => String(count).padStart(8, '0'));
    this.#folder = folder;
    this.#extension = extension;
    this.#control = control;
  }

  /**
   * Ends the current file, and starts one in `subfolder`, which may be empty. Names sort in the order of writing.
   * It does not appear before `permitted` has resolved.
   */
  async next(subfolder: string, permitted = Promise.resolve()): Promise<void> {
    this.#endFile();
    if (this.#commits.size >= COMMITS_AT_ONCE) await Promise.race(this.#commits);
    this.#control.signal.throwIfAborted();
    const number = this.#numberOf(this.begun.length);
    const path = posix.join(subfolder, `part-${this.id}-${number}${this.#extension}`);
    this.begun.push(path);
    const sink = await this.#folder.open(path, this.#control);
    this.#current = { path, sink, permitted };
  }

  write(chunk: Uint8Array): Promise<void> {
    return this.#current!.sink.write(chunk);
  }

  /** Resolves when every file is complete. */
  async commit(): Promise<void> {
    this.#endFile();
    await Promise.all(this.#commits);
    this.#control.signal.throwIfAborted();
  }

  /** The files that are in place, or may be. */
  get paths(): Iterable<string> {
    return this.#paths;
  }

  /** Removes every file that it has begun, and rejects as the folder's `delete` does. */
  async discard(reason: unknown): Promise<void> {
    await Promise.all([this.#discardFile(this.#current?.sink, reason), ...this.#commits]);
    await this.#folder.delete([...this.#paths]);
  }

  async #discardFile(sink: Sink | undefined, reason: unknown): Promise<void> {
    await sink?.discard(reason).catch((failure: SpillwayError) => this.undiscarded.push(failure));
  }

  #endFile(): void {
    if (!this.#current) return;
    const { path, sink, permitted } = this.#current;
    this.#current = undefined;
    const commit = async (): Promise<void> => {
      try {
        await sink.commit(permitted.then(() => void this.#paths.add(path)));
      } catch (error) {
        this.#control.fail(error);
        await this.#discardFile(sink, error);
      }
    };
    const committed = commit().finally(() => this.#commits.delete(committed));
    this.#commits.add(committed);
  }
}
