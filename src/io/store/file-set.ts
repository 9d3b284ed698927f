import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import type { Folder } from './folder.js';
import type { Sink, SinkControl } from './sinks/sink.js';

/** Small files are mostly waiting, for a request or for the disk, so this many may be completing at once. */
const COMMITS_AT_ONCE = 8;

/** The new files of one write to a folder, made one after another. Either `commit` succeeds, or `discard` must follow. */
export class FileSet {
  readonly #folder: Folder;
  readonly #extension: string;
  readonly #control: SinkControl;
  /** In every name, so that no other write's file is ever replaced or removed. */
  readonly #id = randomUUID();
  readonly #paths: string[] = [];
  readonly #commits = new Set<Promise<void>>();
  #sink: Sink | undefined;

  constructor(folder: Folder, extension: string, control: SinkControl) {
    this.#folder = folder;
    this.#extension = extension;
    this.#control = control;
  }

  /** Ends the current file, and starts one in `subfolder`, which may be empty. Names sort in the order of writing. */
  async next(subfolder: string): Promise<void> {
    this.#endFile();
    if (this.#commits.size >= COMMITS_AT_ONCE) await Promise.race(this.#commits);
    this.#control.signal.throwIfAborted();
    const number = String(this.#paths.length).padStart(8, '0');
    const path = posix.join(subfolder, `part-${this.#id}-${number}${this.#extension}`);
    this.#sink = await this.#folder.open(path, this.#control);
    this.#paths.push(path);
  }

  write(chunk: Uint8Array): Promise<void> {
    return this.#sink!.write(chunk);
  }

  /** Resolves when every file is complete. */
  async commit(): Promise<void> {
    this.#endFile();
    await Promise.all(this.#commits);
    this.#control.signal.throwIfAborted();
  }

  /** Removes every file that it has begun. The failure that led here is the one to report, so it never rejects. */
  async discard(reason: unknown): Promise<void> {
    await Promise.all([this.#sink?.discard(reason), ...this.#commits]);
    await this.#folder.delete(this.#paths).catch(() => {});
  }

  #endFile(): void {
    const sink = this.#sink;
    if (!sink) return;
    this.#sink = undefined;
    const committed = sink
      .commit()
      .catch((error: unknown) => {
        this.#control.fail(error);
        return sink.discard(error);
      })
      .finally(() => this.#commits.delete(committed));
    this.#commits.add(committed);
  }
}
